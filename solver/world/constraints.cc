#include "solver/world/constraints.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "solver/joints/coupling.h"
#include "solver/joints/joint_edits.h"
#include "solver/joints/joint_plan.h"
#include "solver/joints/joint_state.h"
#include "solver/state/object_hash.h"
#include "solver/world/ids.h"
#include "solver/world/world_impl.h"
#include "taut/embed/float_environment.h"

namespace taut {
namespace {

absl::StatusOr<uint32_t> FindEnd(const State& state, absl::string_view field, BodyId id) {
  return id == kWorldBody ? kWorldSlot : FindBody(state, field, id);
}

// One end's frame, in the terms of Joint.
struct End {
  Vec3 anchor;
  Quat frame;
  Position world_anchor;
};

End FromLocal(const State& state, uint32_t slot, const Frame& frame) {
  if (slot == kWorldSlot) return {{}, Normalized(frame.rotation), frame.position};
  return {(frame.position - Position{}) - state.bodies[slot].local_center,
          Normalized(frame.rotation)};
}

End FromWorld(const State& state, uint32_t slot, const Frame& frame) {
  const auto& [anchor, rotation] = frame;
  if (slot == kWorldSlot) return {{}, rotation, anchor};
  const BodyMotion& motion = state.motions[slot];
  return {Unrotate(motion.rotation, anchor - motion.center), Conjugate(motion.rotation) * rotation};
}

Joint JointBetween(uint32_t a, const End& end_a, uint32_t b, const End& end_b) {
  return {.anchor_a = end_a.anchor,
          .a = a,
          .anchor_b = end_b.anchor,
          .b = b,
          .frame_a = end_a.frame,
          .frame_b = end_b.frame,
          .world_anchor = a == kWorldSlot ? end_a.world_anchor : end_b.world_anchor};
}

absl::StatusOr<Joint> PlaceJoint(const State& state, uint32_t a, uint32_t b,
                                 const ConstraintDef& def, const JointPlan& plan) {
  const JointPlacement& p = plan.placement;
  const LocalFrames frames = def.local_frames
                                 ? *def.local_frames
                                 : FramesAt(p, state.motions[b != kWorldSlot ? b : a].center);
  const auto place = def.local_frames ? FromLocal : FromWorld;
  const End end_a = place(state, a, frames.a);
  const End end_b = place(state, b, frames.b);
  const bool far_a = Length(end_a.anchor) > limits::kMaxLength;
  if (p.anchor || def.local_frames) {
    if (far_a || Length(end_b.anchor) > limits::kMaxLength) {
      const std::string field =
          def.local_frames
              ? absl::StrCat("local_frames.", far_a ? "a" : "b", ".position")
              : absl::StrCat(plan.kind, !far_a && p.anchor_b ? ".anchor_b" : ".anchor");
      return FieldError(field,
                        absl::StrCat("must be within ", limits::kMaxLength, " m of its body"));
    }
  }
  return JointBetween(a, end_a, b, end_b);
}

// With the lengths that it leaves to the present distance.
ConstraintDef Completed(const State& state, const Joint& joint, ConstraintDef def) {
  FillInDistance(def.joint, Length(GapOf(state, joint)));
  if (auto* pulley = std::get_if<PulleyDef>(&def.joint); pulley != nullptr && !pulley->max_length)
    pulley->max_length = RopeLengthOf(state, joint, *pulley);
  return def;
}

// An atom that the joint had before keeps its force.
void ReplaceAtoms(State& state, Joint& joint, const JointPlan& plan) {
  const uint32_t old_atoms = std::exchange(joint.first_atom, kNone);
  joint.signature = 0;
  joint.rigid_atoms = 0;
  for (size_t i = plan.atoms.size(); i > 0; --i) {
    Atom atom = plan.atoms[i - 1];
    for (uint32_t old = old_atoms; old != kNone; old = state.atoms[old].next) {
      if (state.atoms[old].kind == atom.kind) atom.force = state.atoms[old].force;
    }
    atom.next = joint.first_atom;
    joint.first_atom = state.atoms.Add(atom);
    joint.signature |= SignatureOf(atom.kind);
    if (atom.feel.kind == AtomFeel::Kind::kWorld) joint.rigid_atoms |= SignatureOf(atom.kind);
  }
  FreeAtoms(state, old_atoms);
}

// Writes all that may change in a joint.
void Install(State& state, uint32_t slot, const ConstraintDef& def, const JointPlan& plan,
             uint32_t group) {
  Joint& joint = state.joints.Edit(slot);
  ReplaceAtoms(state, joint, plan);
  const JointFlags flags = {
      .breakable = Min(def.break_force, def.break_torque) < kInfinity,
      .powered = plan.powered,
      .report = def.report,
      .mending = def.enabled && (joint.flags.mending || !joint.enabled),
      .stabilized = def.stabilized && (joint.rigid_atoms & SignatureOf(AtomKind::kPoint)) != 0,
      .accurate = def.accurate,
      .grouped = group != 0,
      .coupling = !plan.atoms.empty() && IsCoupled(plan.atoms.front().kind),
      .rank = static_cast<uint8_t>(def.priority)};
  const bool relist = joint.listed && joint.flags != flags;
  state.couplings += flags.coupling && !joint.flags.coupling ? 1 : 0;
  joint.flags = flags;
  joint.group = group;
  joint.collide_connected = def.collide_connected;
  joint.parent_dominates = def.parent_dominates;
  joint.enabled = def.enabled;
  joint.broken &= !def.enabled;
  ++state.groups.Edit(group).members;
  ConstraintDef& stored = state.joint_defs.Edit(slot);
  stored = def;
  stored.id = joint.id;
  if (relist || !def.enabled) UnlistJoint(state, slot);
  if (!def.enabled) Unload(state, slot);

  // A game may send the same target on every tick, and its bodies should still fall asleep.
  const uint64_t before = joint.definition_hash;
  RehashJointDefinition(state, slot);
  if (joint.definition_hash != before) RelationChanged(state, joint.a, joint.b);
  if (flags.mending) PaceMending(state, slot);
  // Even bodies that were created asleep.
  for (const uint32_t body : {joint.a, joint.b}) {
    if (flags.powered && def.enabled) WakeBody(state, body);
  }
  state.unreported_joints.Insert(slot);
}

absl::Status CheckDominance(const State& state, uint32_t b, const ConstraintDef& def) {
  if (!def.parent_dominates || state.bodies[b].dynamic()) return absl::OkStatus();
  return FieldError("parent_dominates",
                    "needs a dynamic body_b, or the constraint would move nothing",
                    absl::StatusCode::kFailedPrecondition);
}

bool SameFrames(const std::optional<LocalFrames>& a, const std::optional<LocalFrames>& b) {
  if (!a || !b) return !a && !b;
  return a->a.position == b->a.position && a->a.rotation == b->a.rotation &&
         a->b.position == b->b.position && a->b.rotation == b->b.rotation;
}

absl::Status CheckUnchanged(const ConstraintDef& old, const ConstraintDef& def,
                            const JointPlan& plan) {
  TAUT_ASSIGN_OR_RETURN(old_plan, PlanJoint(old));
  const JointPlacement& before = old_plan.placement;
  const JointPlacement& after = plan.placement;
  const auto refuse = [](absl::string_view field, absl::string_view member = "") {
    return FieldError(absl::StrCat(field, member),
                      "cannot change; delete the constraint and create another");
  };
  if (def.body_a != old.body_a) return refuse("body_a");
  if (def.body_b != old.body_b) return refuse("body_b");
  if (plan.kind != old_plan.kind) return refuse(plan.kind);
  if (!SameFrames(def.local_frames, old.local_frames)) return refuse("local_frames");
  if (def.local_frames) return absl::OkStatus();
  if (after.anchor != before.anchor) return refuse(plan.kind, ".anchor");
  if (after.anchor_b != before.anchor_b) return refuse(plan.kind, ".anchor_b");
  if (after.axis != before.axis) return refuse(plan.kind, ".axis");
  if (after.axis_b != before.axis_b) return refuse(plan.kind, ".axis_b");
  if (after.reference != before.reference) return refuse(plan.kind, ".reference");
  return absl::OkStatus();
}

// The slots of A and B.
absl::StatusOr<std::pair<uint32_t, uint32_t>> FindEnds(const State& state,
                                                       const ConstraintDef& def) {
  TAUT_ASSIGN_OR_RETURN(a, FindEnd(state, "body_a", def.body_a));
  TAUT_ASSIGN_OR_RETURN(b, FindEnd(state, "body_b", def.body_b));
  if (a == b) return FieldError("body_b", "must differ from body_a");
  if (!state.bodies[a].dynamic() && !state.bodies[b].dynamic()) {
    return FieldError("body_b", "at least one of the two bodies must be dynamic",
                      absl::StatusCode::kFailedPrecondition);
  }
  return std::pair(a, b);
}

// Returns its slot.
absl::StatusOr<uint32_t> AddJoint(State& state, const Joint& joint, const ConstraintDef& def) {
  const ConstraintDef complete = Completed(state, joint, def);
  TAUT_ASSIGN_OR_RETURN(plan, PlanJoint(complete));
  TAUT_ASSIGN_OR_RETURN(group, FindGroupOrNone(state, def.group));
  TAUT_RETURN_IF_ERROR(
      CheckRoom("id", "constraints", state.joints.count(), limits::kMaxConstraints));
  TAUT_ASSIGN_OR_RETURN(id, ClaimId("constraint", def.id, state.joint_slots.Find(def.id) != kNone,
                                    state.next_constraint_id));

  const uint32_t slot = state.joints.Add(joint);
  state.joints.Edit(slot).id = id;
  state.joint_defs.Resize(state.joints.slots());
  state.joint_loads.Resize(state.joints.slots());
  state.joint_slots.Set(id, slot);
  Install(state, slot, complete, plan, group);
  return slot;
}

}  // namespace

absl::StatusOr<uint32_t> AddPlacedJoint(State& state, const ConstraintDef& def,
                                        const LocalFrames& frames) {
  TAUT_ASSIGN_OR_RETURN(ends, FindEnds(state, def));
  const auto [a, b] = ends;
  Joint joint = JointBetween(a, FromLocal(state, a, frames.a), b, FromLocal(state, b, frames.b));
  // Normalising them again could change their bits.
  joint.frame_a = frames.a.rotation;
  joint.frame_b = frames.b.rotation;
  return AddJoint(state, joint, def);
}

absl::StatusOr<ConstraintId> World::CreateConstraint(const ConstraintDef& def) {
  const StandardFloatEnvironment environment;
  State& state = impl_->state;
  TAUT_ASSIGN_OR_RETURN(ends, FindEnds(state, def));
  const auto [a, b] = ends;
  TAUT_RETURN_IF_ERROR(CheckDominance(state, b, def));
  TAUT_ASSIGN_OR_RETURN(outline, PlanJoint(def));
  TAUT_ASSIGN_OR_RETURN(joint, PlaceJoint(state, a, b, def, outline));
  TAUT_ASSIGN_OR_RETURN(slot, AddJoint(state, joint, def));
  return state.joints[slot].id;
}

absl::Status World::UpdateConstraint(const ConstraintDef& def) {
  const StandardFloatEnvironment environment;
  State& state = impl_->state;
  TAUT_ASSIGN_OR_RETURN(slot, FindConstraint(state, def.id));
  const ConstraintDef complete = Completed(state, state.joints[slot], def);
  TAUT_ASSIGN_OR_RETURN(plan, PlanJoint(complete));
  TAUT_RETURN_IF_ERROR(CheckDominance(state, state.joints[slot].b, def));
  TAUT_RETURN_IF_ERROR(CheckUnchanged(state.joint_defs[slot], def, plan));
  TAUT_ASSIGN_OR_RETURN(group, FindGroupOrNone(state, def.group));
  --state.groups.Edit(state.joints[slot].group).members;
  Install(state, slot, complete, plan, group);
  return absl::OkStatus();
}

absl::Status World::DeleteConstraint(ConstraintId id) {
  TAUT_ASSIGN_OR_RETURN(slot, FindConstraint(impl_->state, id));
  RemoveJoint(impl_->state, slot);
  return absl::OkStatus();
}

absl::StatusOr<ConstraintDef> World::GetConstraint(ConstraintId id) const {
  TAUT_ASSIGN_OR_RETURN(slot, FindConstraint(impl_->state, id));
  return impl_->state.joint_defs[slot];
}

absl::StatusOr<ConstraintState> World::GetConstraintState(ConstraintId id) const {
  const StandardFloatEnvironment environment;
  TAUT_ASSIGN_OR_RETURN(slot, FindConstraint(impl_->state, id));
  return MeasureJoint(impl_->state, slot);
}

std::vector<ConstraintState> World::ReportedConstraintStates() const {
  const StandardFloatEnvironment environment;
  const State& state = impl_->state;
  std::vector<ConstraintState> states;
  for (uint32_t slot = 0; slot < state.joints.slots(); ++slot) {
    if (state.joints[slot].flags.report) states.push_back(MeasureJoint(state, slot));
  }
  std::ranges::sort(states, {}, &ConstraintState::id);
  return states;
}

std::vector<ConstraintId> World::ConstraintIds() const {
  return impl_->state.joint_slots.SortedIds();
}

}  // namespace taut
