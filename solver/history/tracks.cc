#include "solver/history/tracks.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace taut {
namespace {

// The signs of zeros count, since they can reach an answer.
bool HaveSameBits(const Sample& a, const Sample& b) {
  using Center = std::array<uint64_t, 3>;
  using Rotation = std::array<uint64_t, 2>;
  return a.past_properties == b.past_properties &&
         std::bit_cast<Center>(a.center) == std::bit_cast<Center>(b.center) &&
         std::bit_cast<Rotation>(a.rotation) == std::bit_cast<Rotation>(b.rotation);
}

template <typename T>
uint32_t ClaimPlace(std::vector<T>& items, std::vector<uint32_t>& free) {
  if (free.empty()) {
    items.emplace_back();
    return items.size() - 1;
  }
  const uint32_t index = free.back();
  free.pop_back();
  return index;
}

// Takes out the marked tracks, of which the list has `count`. Those that were spliced before are at
// its end, so this seldom reads much of it.
void Unlist(const std::vector<uint8_t>& marked, uint32_t count, std::vector<uint32_t>& list) {
  for (size_t i = list.size(); count > 0; --i) {
    TAUT_ASSERT(i > 0);
    if (marked[list[i - 1]] == 0) continue;
    list[i - 1] = list.back();
    list.pop_back();
    --count;
  }
}

bool CanBeFound(const Body& body) {
  return body.geometry != nullptr && body.activity != Activity::kSetAside;
}

// All else in a PastProperties follows from these two.
bool Describes(const PastProperties& past_properties, const auto& body) {
  return past_properties.definition_hash == body.definition_hash &&
         past_properties.geometry == body.geometry;
}

PastProperties PastPropertiesOf(const State& state, uint32_t slot) {
  const Body& body = state.bodies[slot];
  const BodyProperties& properties = state.details[slot].properties;
  const std::shared_ptr<const Shape>& standing = ShapeOf(state, slot);
  const bool crouched = body.geometry != &standing->geometry();
  return {.reach = body.outer_radius + Length(body.local_center),
          .outer_radius = body.outer_radius,
          .local_center = body.local_center,
          .id = body.id,
          .geometry = body.geometry,
          .definition_hash = body.definition_hash,
          .layers = body.layers,
          .tag = properties.tag,
          .no_collide_group = body.no_collide_group,
          .material = properties.material,
          .presence = body.presence,
          .shape = crouched ? state.shapes->at(properties.character->crouch_shape) : standing};
}

}  // namespace

void SampleLog::Note(const State& state, const Changes& changes) {
  std::vector<Entry>& entries = ticks.emplace_back();
  entries.reserve(changes.removed_bodies.size() + changes.bodies.size());
  for (const BodyId id : changes.removed_bodies) entries.push_back({id});
  for (const BodyState& changed : changes.bodies) {
    Sample& sample = entries.emplace_back(Entry{changed.id}).sample;
    const uint32_t slot = state.body_slots.Find(changed.id);
    if (!CanBeFound(state.bodies[slot])) continue;
    uint32_t index = latest_properties.Find(changed.id);
    if (index == kNone || !Describes(past_properties[index], state.bodies[slot])) {
      index = past_properties.size();
      latest_properties.Set(changed.id, index);
      past_properties.push_back(PastPropertiesOf(state, slot));
    }
    sample = {state.motions[slot].center, state.motions[slot].rotation, index};
  }
}

Tracks::Tracks(const State& state) : latest_tick_(state.tick) {
  tracks_.reserve(state.body_slots.size());
  past_properties_.reserve(state.body_slots.size());
  for (uint32_t slot = 0; slot < state.bodies.slots(); ++slot) {
    if (state.bodies[slot].id == 0) continue;
    const uint32_t index = TrackOf(state.bodies[slot].id);
    tracks_[index].latest = Observe(state, tracks_[index]);
    MarkAltered(index);
    Trim(index);
  }
}

Tracks::Leg Tracks::LegAt(uint32_t index, uint64_t tick) const {
  const Track& track = tracks_[index];
  const auto age = static_cast<uint32_t>(latest_tick_ - tick);
  const auto ticks_left = [&](uint32_t i) {
    return static_cast<int32_t>(track.earlier[i].until - static_cast<uint32_t>(tick));
  };
  uint32_t high = track.earlier.size();
  // A tick adds one sample at most, so this first guess is right for a body that keeps moving.
  uint32_t low = high - std::min(high, age);
  for (uint32_t guess = low; low < high; guess = (low + high) / 2) {
    if (ticks_left(guess) > 0) {
      high = guess;
    } else {
      low = guess + 1;
    }
  }
  const bool changes = low < track.earlier.size() && ticks_left(low) == 1;
  return {track[low], track[changes ? low + 1 : low]};
}

void Tracks::Note(const State& state, const Changes& changes) {
  if (state.tick < latest_tick_) return;
  MarkDue(changes);
  while (latest_tick_ < state.tick) RecordTick(state);
}

void Tracks::NoteFrame(const State& state, const Changes& changes) {
  MarkDue(changes);
  RecordTick(state);
}

void Tracks::MarkDue(const Changes& changes) {
  for (const BodyId id : changes.removed_bodies) {
    const uint32_t index = indices_.Find(id);
    if (index == kNone) continue;
    MarkDue(index);
    Trim(index);  // if no tick saw it, so that edits alone cannot pile up tracks
  }
  uint32_t next = 0;  // tracks are mostly in order of id, as these are
  for (const BodyState& body : changes.bodies) {
    const uint32_t index = next < size() && tracks_[next].id == body.id ? next : TrackOf(body.id);
    MarkDue(index);
    tracks_[index].earlier.PrefetchAppend();
    next = index + 1;
  }
}

void Tracks::ForgetBefore(uint64_t tick) {
  for (; !ticks_.empty() && oldest_tick() < tick; ticks_.PopFront()) {
    for (const uint32_t index : ticks_[0]) {
      Track& track = tracks_[index];
      // Old samples are out of the cache, so they are read only if they must be.
      if (track.property_changes > 0) Discard(track, track[0], track[1]);
      track.earlier.PopFront();
      ++track.lost;
      MarkAltered(index);
      if (!track.due) Trim(index);
    }
  }
}

void Tracks::Rewind(uint64_t tick) {
  for (const uint32_t index : due_) {
    tracks_[index].due = false;
    Trim(index);
  }
  due_.clear();
  for (; !ticks_.empty() && latest_tick_ > tick; ticks_.PopBack(), --latest_tick_) {
    for (const uint32_t index : ticks_.back()) {
      PopLatest(index);
      Trim(index);
    }
  }
}

void Tracks::Splice(std::span<const BodyId> bodies, const SampleLog& log) {
  TAUT_ASSERT(log.ticks.size() <= ticks_.size());
  std::vector<uint32_t> indices;
  for (const BodyId id : bodies) indices.push_back(TrackOf(id));
  std::vector<uint8_t> spliced(size());
  for (const uint32_t index : indices) spliced[index] = 1;
  const uint32_t first = ticks_.size() - log.ticks.size();
  for (uint32_t i = ticks_.size(); i > first; --i) {
    uint32_t popped = 0;
    for (const uint32_t index : indices) {
      const Ring<Sample>& earlier = tracks_[index].earlier;
      if (earlier.empty() || earlier.back().until != static_cast<uint32_t>(oldest_tick() + i))
        continue;
      PopLatest(index);
      ++popped;
    }
    Unlist(spliced, popped, ticks_[i - 1]);
  }
  for (uint32_t i = first; i < ticks_.size(); ++i) {
    for (auto [id, sample] : log.ticks[i - first]) {
      const uint32_t index = indices_.Find(id);
      TAUT_ASSERT(spliced[index] != 0);
      if (sample.present()) {
        const PastProperties& logged = log.past_properties[sample.past_properties];
        const Sample& latest = tracks_[index].latest;
        sample.past_properties = latest.present() && Describes(PropertiesOf(latest), logged)
                                     ? latest.past_properties
                                     : AddPastProperties(logged);
      }
      if (Append(index, sample, oldest_tick() + i + 1)) ticks_[i].push_back(index);
    }
  }
  // Edits may have followed the latest tick. The next one also frees the tracks that are not
  // needed.
  for (const uint32_t index : indices) MarkDue(index);
}

void Tracks::PopLatest(uint32_t index) {
  Track& track = tracks_[index];
  Discard(track, track.latest, track.earlier.back());
  track.latest = track.earlier.back();
  track.earlier.PopBack();
  ++track.lost;
  MarkAltered(index);
}

uint32_t Tracks::TrackOf(BodyId id) {
  uint32_t index = indices_.Find(id);
  if (index != kNone) return index;
  index = ClaimPlace(tracks_, free_tracks_);
  tracks_[index].id = id;
  indices_.Set(id, index);
  return index;
}

void Tracks::MarkDue(uint32_t index) {
  if (!std::exchange(tracks_[index].due, true)) due_.push_back(index);
}

void Tracks::MarkAltered(uint32_t index) {
  if (!std::exchange(tracks_[index].altered, true)) altered_.push_back(index);
}

void Tracks::RecordTick(const State& state) {
  ++latest_tick_;
  std::vector<uint32_t>& changed = ticks_.Append();
  changed.clear();
  for (const uint32_t index : due_) {
    Track& track = tracks_[index];
    track.due = false;
    if (track.id == 0) continue;
    Append(index, Observe(state, track), latest_tick_) ? changed.push_back(index) : Trim(index);
  }
  due_.clear();
}

// False if the sample is no news.
bool Tracks::Append(uint32_t index, const Sample& sample, uint64_t tick) {
  Track& track = tracks_[index];
  if (HaveSameBits(sample, track.latest)) return false;
  if (sample.past_properties != track.latest.past_properties) ++track.property_changes;
  track.latest.until = static_cast<uint32_t>(tick);
  track.earlier.Append() = std::exchange(track.latest, sample);
  track.gained = std::min(track.gained + 1, track.samples());
  MarkAltered(index);
  return true;
}

Sample Tracks::Observe(const State& state, Track& track) {
  if (track.slot >= state.bodies.slots() || state.bodies[track.slot].id != track.id) {
    track.slot = state.body_slots.Find(track.id);
    if (track.slot == kNone) return {};
  }
  const Body& body = state.bodies[track.slot];
  if (!CanBeFound(body)) return {};
  uint32_t past_properties = track.latest.past_properties;
  if (past_properties == kNone || !Describes(past_properties_[past_properties], body))
    past_properties = AddPastProperties(PastPropertiesOf(state, track.slot));
  const BodyMotion& motion = state.motions[track.slot];
  return {motion.center, motion.rotation, past_properties};
}

uint32_t Tracks::AddPastProperties(PastProperties past_properties) {
  const uint32_t index = ClaimPlace(past_properties_, free_past_properties_);
  past_properties_[index] = std::move(past_properties);
  return index;
}

// For a sample at either end of its track. Those that share a past properties are side by side.
void Tracks::Discard(Track& track, const Sample& sample, const Sample& neighbor) {
  if (sample.past_properties == neighbor.past_properties) return;
  --track.property_changes;
  if (!sample.present()) return;
  past_properties_[sample.past_properties] = {};
  free_past_properties_.push_back(sample.past_properties);
}

// Frees what a track without a past does not need: the whole of it, if it has no present either.
void Tracks::Trim(uint32_t index) {
  Track& track = tracks_[index];
  if (!track.earlier.empty() || track.id == 0) return;
  track.earlier = {};
  if (track.latest.present()) return;
  indices_.Erase(std::exchange(track.id, 0));
  free_tracks_.push_back(index);
}

}  // namespace taut
