#include "server/simulation/changes/encode_changes.h"
#include "server/simulation/codec/encode.h"

#include <array>
#include <span>

namespace taut::simulation {
namespace {

// States travel as parallel packed arrays, which cost far less than a message for each. This is
// written by hand for speed, so a new member of any of these needs its line here.
static_assert(kMemberCount<BodyState> == 6 && kMemberCount<ConstraintState> == 13);
static_assert(kMemberCount<Changes> == 7 && kMemberCount<Report> == 8);

// The values that a member puts in its array.
auto Values(const Vec3& v) { return std::array{v.x, v.y, v.z}; }
auto Values(const Position& p) { return std::array{p.x, p.y, p.z}; }
auto Values(const Quat& q) { return std::array{q.x, q.y, q.z, q.w}; }
auto Values(Activity activity) { return std::array{Encode(activity)}; }
auto Values(auto number) { return std::array{number}; }

// Fills `array` with the given members of each state.
template <typename State, typename Number, typename... Member>
void Pack(std::span<const State> states, google::protobuf::RepeatedField<Number>* array,
          Member State::*... members) {
  const int size = states.size() * (Values(Member{}).size() + ...);
  array->Reserve(size);
  Number* next = array->AddNAlreadyReserved(size);
  const auto append = [&](const auto& values) {
    for (const Number value : values) *next++ = value;
  };
  for (const State& state : states) (append(Values(state.*members)), ...);
}

void Set(std::span<const BodyState> states, v1::BodyStates* out) {
  Pack(states, out->mutable_ids(), &BodyState::id);
  Pack(states, out->mutable_activities(), &BodyState::activity);
  Pack(states, out->mutable_positions(), &BodyState::position);
  Pack(states, out->mutable_rotations(), &BodyState::rotation);
  Pack(states, out->mutable_linear_velocities(), &BodyState::linear_velocity);
  Pack(states, out->mutable_angular_velocities(), &BodyState::angular_velocity);
}

void Set(std::span<const ConstraintState> states, v1::ConstraintStates* out) {
  Pack(states, out->mutable_ids(), &ConstraintState::id);
  Pack(states, out->mutable_enabled(), &ConstraintState::enabled);
  Pack(states, out->mutable_broken(), &ConstraintState::broken);
  Pack(states, out->mutable_angles(), &ConstraintState::angle);
  Pack(states, out->mutable_swings(), &ConstraintState::swing);
  Pack(states, out->mutable_swing_vectors(), &ConstraintState::swing_y, &ConstraintState::swing_z);
  Pack(states, out->mutable_offsets(), &ConstraintState::offset);
  Pack(states, out->mutable_distances(), &ConstraintState::distance);
  Pack(states, out->mutable_linear_errors(), &ConstraintState::linear_error);
  Pack(states, out->mutable_angular_errors(), &ConstraintState::angular_error);
  Pack(states, out->mutable_forces(), &ConstraintState::force);
  Pack(states, out->mutable_torques(), &ConstraintState::torque);
}

void Set(std::span<const DroppedBatch> drops,
         google::protobuf::RepeatedPtrField<v1::DroppedBatch>* out) {
  for (const DroppedBatch& drop : drops) {
    v1::DroppedBatch& added = *out->Add();
    added.set_tick(drop.tick);
    added.set_source(drop.source);
    added.set_sequence(drop.sequence);
    added.set_request_id(drop.request_id);
    *added.mutable_error() = Encode(drop.error);
  }
}

}  // namespace

ChangeLists ListsOf(const Report& report) {
  ChangeLists lists{
      report.bodies, report.removed_bodies, report.constraints, report.removed_constraints,
      report.groups, report.removed_groups, report.characters,  report.vehicles,
      report.events, report.dropped_batches};
  if (report.correction) {
    lists.corrected_bodies = report.correction->bodies;
    lists.retracted_events = report.correction->retracted_events;
    lists.retracted_drops = report.correction->retracted_drops;
    lists.correction = &*report.correction;
  }
  return lists;
}

v1::Changes Encode(const ChangeLists& lists) {
  v1::Changes changes;
  if (!lists.bodies.empty()) Set(lists.bodies, changes.mutable_bodies());
  changes.mutable_removed_bodies()->Add(lists.removed_bodies.begin(), lists.removed_bodies.end());
  if (!lists.constraints.empty()) Set(lists.constraints, changes.mutable_constraints());
  changes.mutable_removed_constraints()->Add(lists.removed_constraints.begin(),
                                             lists.removed_constraints.end());
  // A world has few groups, so they need no packing.
  for (const GroupState& group : lists.groups) *changes.add_groups() = Encode(group);
  changes.mutable_removed_groups()->Add(lists.removed_groups.begin(), lists.removed_groups.end());
  for (const CharacterState& state : lists.characters) *changes.add_characters() = Encode(state);
  for (const VehicleState& state : lists.vehicles) *changes.add_vehicles() = Encode(state);
  for (const Event& event : lists.events) *changes.add_events() = Encode(event);
  Set(lists.dropped_batches, changes.mutable_dropped_batches());
  if (lists.correction == nullptr) return changes;
  v1::Correction& correction = *changes.mutable_correction();
  correction.set_tick(lists.correction->tick);
  correction.set_rewound(lists.correction->rewound);
  correction.mutable_bodies()->Add(lists.corrected_bodies.begin(), lists.corrected_bodies.end());
  for (const Event& event : lists.retracted_events)
    *correction.add_retracted_events() = Encode(event);
  Set(lists.retracted_drops, correction.mutable_retracted_drops());
  return changes;
}

void AddConfirmedEvents(const Report& report, v1::Changes& changes) {
  for (const Event& event : report.confirmed_events)
    *changes.add_confirmed_events() = Encode(event);
  changes.set_lost_confirmed_events(report.lost_confirmed_events);
}

}  // namespace taut::simulation
