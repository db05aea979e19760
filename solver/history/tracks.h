// What each body id was over a window of ticks. A tick adds a sample only to the tracks that it
// changes, and lists those, so that forgetting or undoing it touches no others.
#ifndef TAUT_SOLVER_HISTORY_TRACKS_H_
#define TAUT_SOLVER_HISTORY_TRACKS_H_

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "solver/history/ring.h"
#include "solver/state/state.h"

namespace taut {

// All that a query reads of a body but its pose. A track's samples share one until it changes.
struct PastProperties {
  // No point of the shape is farther from its origin.
  float reach = 0;
  float outer_radius = 0;
  Vec3 local_center;
  BodyId id = 0;
  const Geometry* geometry = nullptr;
  uint64_t definition_hash = 0;
  uint64_t layers = 0, tag = 0;
  uint32_t no_collide_group = 0, material = 0;
  Presence presence = Presence::kSolid;
  std::shared_ptr<const Shape> shape;  // keeps `geometry` alive after the world has dropped it
};

struct Sample {
  bool present() const { return past_properties != kNone; }

  Position center;  // of mass
  Quat rotation;
  uint32_t past_properties = kNone;  // none while no query could find the body
  uint32_t until = 0;                // the low bits of the tick that replaced it
};

inline Position Origin(const PastProperties& past_properties, const Sample& sample) {
  return sample.center - Rotate(sample.rotation, past_properties.local_center);
}

// The samples that some ticks left of the bodies that they changed, to be spliced into Tracks.
struct SampleLog {
  struct Entry {
    BodyId id = 0;
    Sample sample;  // its properties are those of the log
  };

  // Call it with the result of every Step.
  void Note(const State& state, const Changes& changes);

  std::vector<std::vector<Entry>> ticks;
  std::vector<PastProperties> past_properties;
  IdMap latest_properties;  // by body
};

struct Track {
  // Oldest first.
  uint32_t samples() const { return earlier.size() + 1; }
  const Sample& operator[](uint32_t i) const { return i < earlier.size() ? earlier[i] : latest; }

  Sample latest;
  Ring<Sample> earlier;
  BodyId id = 0;                  // 0 if the track is free
  uint32_t slot = 0;              // where the world last had the body
  uint32_t gained = 0;            // samples, since Tracks::TakeAltered
  uint32_t lost = 0;              // likewise
  uint32_t property_changes = 0;  // between its samples
  bool altered = false;
  bool due = false;  // the next tick must look at it
};

class Tracks {
 public:
  explicit Tracks(const State& state);

  uint64_t oldest_tick() const { return latest_tick_ - ticks_.size(); }
  uint64_t latest_tick() const { return latest_tick_; }
  uint32_t size() const { return tracks_.size(); }
  const Track& operator[](uint32_t index) const { return tracks_[index]; }
  const PastProperties& PropertiesOf(const Sample& sample) const {
    return past_properties_[sample.past_properties];
  }

  // A track's samples at a tick in the window, and at the next. They are one if it did not change.
  struct Leg {
    const Sample& from;
    const Sample& to;
  };
  Leg LegAt(uint32_t index, uint64_t tick) const;

  void Note(const State& state, const Changes& changes);
  // The same, but it counts as one tick, whatever the state's is.
  void NoteFrame(const State& state, const Changes& changes);
  void ForgetBefore(uint64_t tick);
  void Rewind(uint64_t tick);
  // Takes `log` in the place of what the latest so many ticks did to `bodies`.
  void Splice(std::span<const BodyId> bodies, const SampleLog& log);

  // Calls visit(index) for each track that has gained or lost samples since the last call.
  void TakeAltered(auto visit) {
    for (const uint32_t index : altered_) {
      visit(index);
      Track& track = tracks_[index];
      track.gained = track.lost = 0;
      track.altered = false;
    }
    altered_.clear();
  }

 private:
  uint32_t TrackOf(BodyId id);
  void MarkDue(uint32_t index);
  void MarkAltered(uint32_t index);
  void MarkDue(const Changes& changes);
  void RecordTick(const State& state);
  bool Append(uint32_t index, const Sample& sample, uint64_t tick);
  void PopLatest(uint32_t index);
  Sample Observe(const State& state, Track& track);
  uint32_t AddPastProperties(PastProperties past_properties);
  void Discard(Track& track, const Sample& sample, const Sample& neighbor);
  void Trim(uint32_t index);

  std::vector<Track> tracks_;
  std::vector<PastProperties> past_properties_;
  std::vector<uint32_t> free_tracks_, free_past_properties_;
  IdMap indices_;
  std::vector<uint32_t> due_, altered_;
  Ring<std::vector<uint32_t>> ticks_;  // for each after the oldest, the tracks that it changed
  uint64_t latest_tick_ = 0;
};

}  // namespace taut

#endif  // TAUT_SOLVER_HISTORY_TRACKS_H_
