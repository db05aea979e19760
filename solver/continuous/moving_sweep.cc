#include "solver/continuous/moving_sweep.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "solver/broad_phase/bounds.h"
#include "solver/broad_phase/filter.h"
#include "solver/continuous/static_sweep.h"
#include "solver/continuous/stops.h"
#include "solver/core/work_meter.h"
#include "solver/narrow_phase/time_of_impact.h"
#include "solver/state/activity.h"

namespace taut {
namespace {

using Path = MovingSweep::Path;

// A body that is put back may then be in the way of another.
constexpr int kMaxStopRounds = 4;
// Seen from a turning body, a straight path is a curve. It is swept in chords.
constexpr float kChordAngle = 0.1F;  // rad
constexpr float kMaxChords = 32;
// A body this many times as heavy as the other goes on its way.
constexpr float kOverbearing = 8;

Aabb BoundsOf(const State& state, const Path& path) {
  return ToWorld(Swept(Grown({{}, {}}, state.bodies[path.slot].outer_radius), path.shift),
                 path.start);
}

// 1 if they do not meet.
float TimeOfMeeting(const State& state, const Path& mover, const Path& obstacle) {
  const Body& body = state.bodies[mover.slot];
  const Body& other = state.bodies[obstacle.slot];
  // Bodies that fall side by side cross each other's paths, but seldom at the same time.
  if (!PassWithin(obstacle.start - mover.start, obstacle.shift - mover.shift,
                  body.outer_radius + other.outer_radius))
    return 1;
  const float chords = Clamp(std::ceil(Length(obstacle.turn) / kChordAngle), 1, kMaxChords);
  Quat next_frame = Conjugate(obstacle.rotation);
  Vec3 next_pivot = Rotate(next_frame, mover.start - obstacle.start);
  for (int chord = 0; chord < static_cast<int>(chords); ++chord) {
    const float time = static_cast<float>(chord) / chords, end = time + 1 / chords;
    const Quat frame = std::exchange(next_frame, Conjugate(obstacle.RotationAt(end)));
    const Vec3 pivot =
        std::exchange(next_pivot, Rotate(next_frame, mover.CenterAt(end) - obstacle.CenterAt(end)));
    const Sweep sweep = {body.geometry,
                         body.local_center,
                         pivot,
                         frame * mover.RotationAt(time),
                         next_pivot - pivot,
                         Rotate(frame, (1 / chords) * (mover.turn - obstacle.turn))};
    const float share = TimeOfImpact(sweep, {other.geometry, -other.local_center, {}}, 1);
    if (share < 1) return time + share / chords;
  }
  return 1;
}

// Whether the first body is the one to be swept, with the second as the obstacle.
bool IsMover(const Body& body, const Body& other) {
  if (body.dynamic() != other.dynamic()) return body.dynamic();
  return std::pair(body.outer_radius, body.id) < std::pair(other.outer_radius, other.id);
}

bool GivesWay(const State& state, const Path& path, const Path& other) {
  const float inverse_mass = state.bodies[path.slot].inverse_mass;
  const float other_inverse_mass = state.bodies[other.slot].inverse_mass;
  if (inverse_mass > kOverbearing * other_inverse_mass) return true;
  return path.fast && other_inverse_mass <= kOverbearing * inverse_mass;
}

// How far the rest of its path takes a point that is fixed to the carrier at `time`.
Vec3 Carry(const State& state, const Path& carrier, const Position& point, float time) {
  const Vec3 shift = (1 - time) * carrier.shift;
  if (state.bodies[carrier.slot].turn_radius == 0) return shift;  // a ball's spin sweeps nothing
  const Vec3 arm = point - carrier.CenterAt(time);
  return shift + (Rotate(FromRotationVector((1 - time) * carrier.turn), arm) - arm);
}

}  // namespace

Quat Path::RotationAt(float time) const {
  if (time == 0 || turn == Vec3{}) return rotation;
  return Normalized(FromRotationVector(time * turn) * rotation);
}

// The turn of a body that is not being swept itself does not matter.
uint32_t MovingSweep::PathOf(const State& state, uint32_t slot) {
  if (path_of_[slot] == kNone) {
    path_of_[slot] = paths_.size();
    const Vec3& shift = state.proxies[slot].last.shift;
    paths_.push_back({.slot = slot,
                      .start = state.motions[slot].center - shift,
                      .rotation = state.motions[slot].rotation,
                      .shift = shift,
                      .fast = IsFast(state.bodies[slot], Length(shift))});
  }
  return path_of_[slot];
}

// A fast body may have left the bounds that the state's trees have for it, so those that are swept
// get a tree of their own. They are mostly few.
void MovingSweep::FindEncounters(const State& state, TreeQuery query, uint32_t fast_count) {
  const auto is_swept = [&](uint32_t path) {
    return paths_[path].unforeseen || state.bodies[paths_[path].slot].continuous;
  };
  entries_.clear();
  for (uint32_t i = 0; i < fast_count; ++i) {
    if (is_swept(i)) entries_.push_back({BoundsOf(state, paths_[i]), i});
  }
  swept_tree_.Insert(entries_);
  encounters_.clear();
  for (uint32_t i = 0; i < fast_count; ++i) {
    const uint32_t slot = paths_[i].slot;
    const bool swept = is_swept(i);
    const auto meet = [&](uint32_t other) {
      SpendMemory(sizeof(Encounter));
      if (MayBlock(state, slot, other)) encounters_.push_back({i, PathOf(state, other)});
    };
    const Aabb bounds = BoundsOf(state, paths_[i]);
    hits_.clear();
    query(swept_tree_, bounds, hits_);
    SpendWork(hits_.size());
    for (const uint32_t path : hits_) {
      if (!swept || path > i) meet(paths_[path].slot);
    }
    if (!swept && state.feature_counts.continuous == 0) continue;
    hits_.clear();
    query(state.tree(BroadPhaseLayer::kMoving), bounds, hits_);
    query(state.tree(BroadPhaseLayer::kSleeping), bounds, hits_);
    SpendWork(hits_.size());
    for (const uint32_t other : hits_) {
      if (path_of_[other] >= fast_count && (swept || state.bodies[other].continuous)) meet(other);
    }
  }
  for (const BoundsTree::Entry& entry : entries_) swept_tree_.Remove(entry.child);
}

void MovingSweep::Judge(const State& state, Encounter encounter) {
  const auto body_of = [&](uint32_t path) -> const Body& {
    return state.bodies[paths_[path].slot];
  };
  auto [mover, obstacle] = encounter;
  if (!IsMover(body_of(mover), body_of(obstacle))) std::swap(mover, obstacle);
  Path steady = paths_[obstacle];
  if (body_of(obstacle).turn_radius == 0) steady.turn = {};
  const float time = TimeOfMeeting(state, paths_[mover], steady);
  if (!(time < 1)) return;
  for (const auto& [own, other] : {std::pair(mover, obstacle), std::pair(obstacle, mover)}) {
    if (!GivesWay(state, paths_[own], paths_[other])) continue;
    Stop& stop = stops_[own];
    if (stop.other != kNone &&
        std::pair(stop.time, body_of(stop.other).id) < std::pair(time, body_of(other).id))
      continue;
    stop = {time, other};
    if (!GivesWay(state, paths_[other], paths_[own])) {
      stop.carry = Carry(state, paths_[other], paths_[own].CenterAt(time), time);
    }
  }
}

void MovingSweep::Apply(State& state, TreeQuery query, const Stop& stop, Path& path) {
  BodyMotion& motion = state.motions.Edit(path.slot);
  motion.center = path.CenterAt(stop.time);
  motion.rotation = path.RotationAt(stop.time);
  Vec3 carry = state.bodies[path.slot].locks.FreeShift(stop.carry);
  if (carry != Vec3{}) carry = FreeShareOfMotion(state, query, path.slot, carry, {}, hits_) * carry;
  motion.center = motion.center + carry;
  TakeBackFall(state, path.slot, (1 - stop.time) * path.shift - carry);
  path.shift = stop.time * path.shift + carry;
  path.turn = stop.time * path.turn;
  state.proxies.Edit(path.slot).last = {path.shift, kInfinity};
  if (!state.bodies[path.slot].awake()) state.displaced.Insert(path.slot);
  WakeBody(state, path.slot);
}

// Within a round every encounter is judged on the same paths, so their order cannot matter.
void MovingSweep::Run(State& state, TreeQuery query, std::span<const FastBody> fast,
                      std::span<const uint32_t> overflowed, std::vector<uint32_t>& stopped) {
  path_of_.resize(state.bodies.slots(), kNone);
  paths_.clear();
  for (const FastBody& body : fast) {
    Path& path = paths_[PathOf(state, body.slot)];
    path.rotation = body.start_rotation;
    path.turn = body.turn;
    path.fast = true;
    path.unforeseen = body.unforeseen;
  }
  FindEncounters(state, query, fast.size());
  std::erase_if(encounters_, [&](const Encounter& encounter) {
    return std::ranges::binary_search(overflowed, paths_[encounter.second].slot);
  });

  const auto diverted = [&](uint32_t path, uint32_t other) {
    return earlier_stops_[path].other != kNone && earlier_stops_[path].other != other;
  };
  for (int round = 0; round < kMaxStopRounds; ++round) {
    stops_.assign(paths_.size(), {});
    for (const auto [first, second] : encounters_) {
      if (round == 0 || diverted(first, second) || diverted(second, first))
        Judge(state, {first, second});
    }
    const size_t stopped_before = stopped.size();
    for (size_t i = 0; i < paths_.size(); ++i) {
      if (stops_[i].other == kNone) continue;
      Apply(state, query, stops_[i], paths_[i]);
      stopped.push_back(paths_[i].slot);
    }
    if (stopped.size() == stopped_before) break;
    std::swap(stops_, earlier_stops_);
  }
  for (const Path& path : paths_) path_of_[path.slot] = kNone;
}

}  // namespace taut
