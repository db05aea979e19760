#include "taut/client/world_copy.h"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "absl/strings/str_cat.h"

namespace taut::client {
namespace {

constexpr double kRememberedSeconds = 1;
constexpr size_t kMinRememberedSnapshots = 4;

bool IsWellFormed(const v1::BodyStates& states) {
  const int64_t count = states.ids_size();
  return states.activities_size() == count && states.positions_size() == 3 * count &&
         states.rotations_size() == 4 * count && states.linear_velocities_size() == 3 * count &&
         states.angular_velocities_size() == 3 * count;
}

bool IsWellFormed(const v1::ConstraintStates& states) {
  const int64_t count = states.ids_size();
  const auto all_are = [](int64_t size, auto... sizes) { return ((sizes == size) && ...); };
  return all_are(count, states.enabled_size(), states.broken_size(), states.angles_size(),
                 states.swings_size(), states.distances_size(), states.linear_errors_size(),
                 states.angular_errors_size()) &&
         all_are(2 * count, states.swing_vectors_size()) &&
         all_are(3 * count, states.offsets_size(), states.forces_size(), states.torques_size());
}

bool IsWellFormed(const v1::MovingBodies& moving) {
  const int64_t count = moving.id_deltas_size();
  const int64_t bytes = std::ssize(moving.rotations());
  return moving.position_deltas_size() == 3 * count && (bytes == 4 * count || bytes == 5 * count) &&
         moving.rotation_scale() > 0 && moving.step() > 0 && std::isfinite(moving.step());
}

absl::Status Check(const v1::WatchWorldResponse& snapshot) {
  const auto malformed = [](const char* field) {
    return absl::DataLossError(absl::StrCat("the server sent malformed ", field));
  };
  if (snapshot.more()) return malformed("parts");
  if (!IsWellFormed(snapshot.changes().bodies())) return malformed("bodies");
  if (!IsWellFormed(snapshot.changes().constraints())) return malformed("constraints");
  for (const v1::MovingBodies& moving : snapshot.moving_bodies()) {
    if (!IsWellFormed(moving)) return malformed("moving_bodies");
  }
  return absl::OkStatus();
}

template <size_t kCount, typename Number>
std::array<Number, kCount> At(const google::protobuf::RepeatedField<Number>& packed, int index) {
  std::array<Number, kCount> values;
  std::copy_n(packed.begin() + kCount * index, kCount, values.begin());
  return values;
}

BodyCopy BodyAt(const v1::BodyStates& states, int index) {
  return {.pose = {At<3>(states.positions(), index), At<4>(states.rotations(), index)},
          .activity = states.activities(index),
          .linear_velocity = At<3>(states.linear_velocities(), index),
          .angular_velocity = At<3>(states.angular_velocities(), index)};
}

void Set(const std::array<float, 3>& values, v1::Vec3* vector) {
  vector->set_x(values[0]);
  vector->set_y(values[1]);
  vector->set_z(values[2]);
}

void ReadConstraint(const v1::ConstraintStates& states, int index, v1::ConstraintState& state) {
  state.set_id(states.ids(index));
  state.set_enabled(states.enabled(index));
  state.set_broken(states.broken(index));
  state.set_angle(states.angles(index));
  state.set_swing(states.swings(index));
  state.set_swing_y(states.swing_vectors(2 * index));
  state.set_swing_z(states.swing_vectors(2 * index + 1));
  Set(At<3>(states.offsets(), index), state.mutable_offset());
  state.set_distance(states.distances(index));
  state.set_linear_error(states.linear_errors(index));
  state.set_angular_error(states.angular_errors(index));
  Set(At<3>(states.forces(), index), state.mutable_force());
  Set(At<3>(states.torques(), index), state.mutable_torque());
}

std::array<float, 4> RotationAt(const v1::MovingBodies& moving, int index) {
  const size_t bytes = moving.rotations().size() / moving.id_deltas_size();
  uint64_t number = 0;
  for (size_t i = bytes; i-- > 0;) {
    number = number << 8 | static_cast<uint8_t>(moving.rotations()[index * bytes + i]);
  }
  const uint64_t base = 2 * uint64_t{moving.rotation_scale()} + 1;
  std::array<float, 3> p;
  for (float& component : p) {
    component = static_cast<float>(number % base) / moving.rotation_scale() - 1;
    number /= base;
  }
  const float s = 2 / (1 + p[0] * p[0] + p[1] * p[1] + p[2] * p[2]);
  return {s * p[0], s * p[1], s * p[2], s - 1};
}

void ForEachMoving(const v1::MovingBodies& moving, auto visit) {
  uint32_t id = 0;
  std::array<uint64_t, 3> steps{};  // unsigned, so that no sum is undefined
  for (int i = 0; i < moving.id_deltas_size(); ++i) {
    id += moving.id_deltas(i);
    BodyCopy body{.pose = {.rotation = RotationAt(moving, i)}, .step = moving.step()};
    for (int axis = 0; axis < 3; ++axis) {
      steps[axis] += moving.position_deltas(3 * i + axis);
      body.pose.position[axis] = static_cast<int64_t>(steps[axis]) * moving.step();
    }
    visit(id, body);
  }
}

// Along a straight line, and the shorter way round at a steady speed.
Pose Between(const Pose& from, const Pose& to, double share) {
  Pose pose;
  for (int i = 0; i < 3; ++i) pose.position[i] = std::lerp(from.position[i], to.position[i], share);
  double cosine = 0;
  for (int i = 0; i < 4; ++i) cosine += from.rotation[i] * to.rotation[i];
  constexpr double kMinAngle = 1e-6;
  const double angle = std::max(std::acos(std::min(std::abs(cosine), 1.0)), kMinAngle);
  const double of_from = std::sin((1 - share) * angle) / std::sin(angle);
  const double of_to = std::copysign(std::sin(share * angle) / std::sin(angle), cosine);
  for (int i = 0; i < 4; ++i)
    pose.rotation[i] = of_from * from.rotation[i] + of_to * to.rotation[i];
  return pose;
}

}  // namespace

absl::Status WorldCopy::Apply(const v1::WatchWorldResponse& snapshot) {
  if (absl::Status status = Check(snapshot); !status.ok()) return status;
  const v1::Changes& changes = snapshot.changes();
  const uint64_t tick = snapshot.version().tick();
  if (changes.full()) *this = {};
  if (version_ && (version_->epoch() != snapshot.version().epoch() || version_->tick() > tick)) {
    ticks_.clear();
    trails_.clear();
  }
  Drop(snapshot);
  for (int i = 0; i < changes.bodies().ids_size(); ++i) {
    Put(changes.bodies().ids(i), BodyAt(changes.bodies(), i), tick);
    characters_.erase(changes.bodies().ids(i));
    vehicles_.erase(changes.bodies().ids(i));
  }
  for (const v1::MovingBodies& moving : snapshot.moving_bodies()) {
    ForEachMoving(moving, [&](uint32_t id, const BodyCopy& body) { Put(id, body, tick); });
  }
  for (const v1::CharacterState& state : changes.characters()) characters_[state.id()] = state;
  for (const v1::VehicleState& state : changes.vehicles()) vehicles_[state.id()] = state;
  for (int i = 0; i < changes.constraints().ids_size(); ++i) {
    ReadConstraint(changes.constraints(), i, constraints_[changes.constraints().ids(i)]);
  }
  for (const v1::GroupState& state : changes.groups()) groups_[state.id()] = state;
  version_ = snapshot.version();
  ForgetOldSamples(snapshot);
  return absl::OkStatus();
}

std::optional<Pose> WorldCopy::PoseAt(uint32_t id, double tick) const {
  const auto body = bodies_.find(id);
  if (body == bodies_.end()) return std::nullopt;
  const auto trail = trails_.find(id);
  if (trail == trails_.end()) return body->second.pose;
  const std::vector<Sample>& samples = trail->second;
  const auto next = std::ranges::upper_bound(samples, tick, {}, &Sample::tick);
  if (next == samples.begin()) return samples.front().pose;
  if (next == samples.end()) return samples.back().pose;
  const Sample& last = *std::prev(next);
  return Between(last.pose, next->pose, (tick - last.tick) / (next->tick - last.tick));
}

v1::Resume WorldCopy::ToResume(bool filtered) const {
  v1::Resume resume;
  if (version_) *resume.mutable_version() = *version_;
  resume.set_filtered(filtered);
  if (!filtered) return resume;
  for (const auto& [id, body] : bodies_) resume.add_bodies(id);
  for (const auto& [id, state] : constraints_) resume.add_constraints(id);
  return resume;
}

void WorldCopy::Drop(const v1::WatchWorldResponse& snapshot) {
  const v1::Changes& changes = snapshot.changes();
  for (const auto* ids : {&changes.removed_bodies(), &snapshot.left_bodies()}) {
    for (const uint32_t id : *ids) {
      bodies_.erase(id);
      characters_.erase(id);
      vehicles_.erase(id);
      trails_.erase(id);
    }
  }
  for (const uint32_t id : changes.removed_constraints()) constraints_.erase(id);
  for (const uint32_t id : snapshot.left_constraints()) constraints_.erase(id);
  for (const uint32_t id : changes.removed_groups()) groups_.erase(id);
}

void WorldCopy::Put(uint32_t id, const BodyCopy& body, uint64_t tick) {
  const auto [known, is_new] = bodies_.try_emplace(id);
  if (!is_new && !ticks_.empty()) {
    std::vector<Sample>& samples = trails_[id];
    // It stayed where it was through the snapshots that left it out.
    if (samples.empty() || samples.back().tick < ticks_.back()) {
      samples.push_back({ticks_.back(), known->second.pose});
    }
    if (samples.back().tick == tick) samples.pop_back();
    samples.push_back({tick, body.pose});
  }
  known->second = body;
}

// In batches, so that it costs little for each snapshot.
void WorldCopy::ForgetOldSamples(const v1::WatchWorldResponse& snapshot) {
  const uint64_t tick = snapshot.version().tick();
  if (ticks_.empty() || ticks_.back() != tick) ticks_.push_back(tick);
  const double horizon = tick - kRememberedSeconds * snapshot.tick_rate();
  size_t old = 0;
  while (ticks_.size() - old > kMinRememberedSnapshots && ticks_[old + 1] <= horizon) ++old;
  if (2 * old < ticks_.size()) return;
  ticks_.erase(ticks_.begin(), ticks_.begin() + old);
  for (auto& [id, samples] : trails_) {
    std::erase_if(samples, [&](const Sample& sample) { return sample.tick < ticks_.front(); });
  }
  absl::erase_if(trails_, [](const auto& trail) { return trail.second.empty(); });
}

}  // namespace taut::client
