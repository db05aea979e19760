#ifndef TAUT_POSE_HISTORY_H_
#define TAUT_POSE_HISTORY_H_

#include <cstdint>
#include <memory>
#include <span>

#include "taut/query.h"
#include "taut/step.h"
#include "taut/world.h"

namespace taut {

struct SampleLog;

// Internal: the poses that some ticks of another world left, for PoseHistory::Splice.
class PoseLog {
 public:
  PoseLog();
  // Call it with the result of every Step, which no Flush may come between.
  void Note(const World& world, const Changes& changes);

 private:
  friend class PoseHistory;
  std::shared_ptr<SampleLog> samples_;
};

// Where a world's bodies were after each recent tick, and what they were, so that a query can ask
// about the past without simulating it again. Its cost follows what changes.
//
// One thread at a time may use it.
class PoseHistory {
 public:
  // The world as it is now stands for how its latest tick left it. Its edits must be flushed.
  explicit PoseHistory(const World& world);
  PoseHistory(PoseHistory&&) noexcept;
  PoseHistory& operator=(PoseHistory&&) noexcept;
  ~PoseHistory();

  // Call it with the result of every Step and Flush. Edits belong to the tick that follows them.
  void Note(const World& world, const Changes& changes);
  void ForgetBefore(uint64_t tick);
  // Forgets all since `tick` ended, or else its oldest tick. The world may then be stepped up to
  // there again, as it was the first time, with or without Notes.
  void Rewind(uint64_t tick);

  // As World::Ask, with each query put to the world as its own tick left it. A tick that it does
  // not hold gives OUT_OF_RANGE, and errors name it "at_tick".
  //
  // At a tick with a fraction, the bodies are those of the tick before. Each is that far along to
  // where its id is at the next, however it got there: its origin in a straight line, and turning
  // steadily by the shorter way.
  void Ask(std::span<const double> ticks, std::span<const Query> queries, Answers& answers) const;

  // Internal: all that follows may change in any release.
  //
  // Takes `log` in the place of what the latest so many ticks did to `bodies`.
  void Splice(std::span<const BodyId> bodies, const PoseLog& log);
  PoseHistory Copy() const;
  // In the place of Note, for a history whose ticks are reports. Returns the tick that it adds.
  uint64_t NoteFrame(const World& world, const Changes& changes);
  // As a tick with a fraction, but between any two ticks that it holds.
  struct Blend {
    uint64_t from = 0, to = 0;
    double fraction = 0;
  };
  void AskBetween(std::span<const Blend> blends, std::span<const Query> queries,
                  Answers& answers) const;

 private:
  struct Impl;
  explicit PoseHistory(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

}  // namespace taut

#endif  // TAUT_POSE_HISTORY_H_
