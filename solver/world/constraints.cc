#include <utility>

#include "absl/strings/str_cat.h"
#include "solver/constraints/joint_plan.h"
#include "solver/math/float_environment.h"
#include "solver/world/ids.h"
#include "solver/world/joint_edits.h"
#include "solver/world/parts.h"

namespace taut {
namespace {

absl::StatusOr<uint32_t> FindEnd(const State& state, absl::string_view field, BodyId id) {
  return id == kWorldBody ? kWorldSlot : FindBody(state, field, id);
}

absl::StatusOr<Vec3> LocalAnchor(const State& state, uint32_t slot, const JointPlan& plan) {
  if (slot == kWorldSlot) return Vec3{};
  const BodyMotion& motion = state.motions[slot];
  const Vec3 arm = plan.anchor - motion.center;
  if (Length(arm) <= limits::kMaxLength) return Unrotate(motion.rotation, arm);
  return FieldError(absl::StrCat(plan.kind, ".anchor"),
                    absl::StrCat("must be within ", limits::kMaxLength, " m of both bodies"));
}

// Writes all that may change in a joint. An atom that it had before keeps its force.
void Install(State& state, uint32_t slot, const ConstraintDef& def, const JointPlan& plan,
             uint32_t group) {
  Joint& joint = state.joints.Edit(slot);
  const uint32_t old_atoms = std::exchange(joint.first_atom, kNone);
  joint.signature = 0;
  for (size_t i = plan.atoms.size(); i > 0; --i) {
    Atom atom = plan.atoms[i - 1];
    for (uint32_t old = old_atoms; old != kNone; old = state.atoms[old].next) {
      if (state.atoms[old].kind == atom.kind) atom.force = state.atoms[old].force;
    }
    atom.next = joint.first_atom;
    joint.first_atom = state.atoms.Add(atom);
    joint.signature |= SignatureOf(atom.kind);
  }
  FreeAtoms(state, old_atoms);
  joint.group = group;
  joint.collide_connected = def.collide_connected;
  ++state.groups.Edit(group).members;
  ConstraintDef& stored = state.joint_defs.Edit(slot);
  stored = def;
  stored.id = joint.id;
  RehashJointDefinition(state, slot);
  RelationChanged(state, joint.a, joint.b);
}

absl::Status CheckUnchanged(const ConstraintDef& old, const ConstraintDef& def,
                            const JointPlan& plan) {
  const auto refuse = [](absl::string_view field) {
    return FieldError(field, "cannot change; delete the constraint and create another");
  };
  if (def.body_a != old.body_a) return refuse("body_a");
  if (def.body_b != old.body_b) return refuse("body_b");
  TAUT_ASSIGN_OR_RETURN(old_plan, PlanJoint(old.joint));
  if (plan.kind != old_plan.kind) return refuse(plan.kind);
  if (plan.anchor != old_plan.anchor) return refuse(absl::StrCat(plan.kind, ".anchor"));
  if (plan.frame != old_plan.frame) return refuse(absl::StrCat(plan.kind, ".axis"));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ConstraintId> World::CreateConstraint(const ConstraintDef& def) {
  const StandardFloatEnvironment environment;
  State& state = parts_->state;
  TAUT_ASSIGN_OR_RETURN(a, FindEnd(state, "body_a", def.body_a));
  TAUT_ASSIGN_OR_RETURN(b, FindEnd(state, "body_b", def.body_b));
  if (a == b) return FieldError("body_b", "must differ from body_a");
  if (!state.bodies[a].dynamic() && !state.bodies[b].dynamic()) {
    return FieldError("body_b", "at least one of the two bodies must be dynamic",
                      absl::StatusCode::kFailedPrecondition);
  }
  TAUT_ASSIGN_OR_RETURN(plan, PlanJoint(def.joint));
  TAUT_ASSIGN_OR_RETURN(anchor_a, LocalAnchor(state, a, plan));
  TAUT_ASSIGN_OR_RETURN(anchor_b, LocalAnchor(state, b, plan));
  TAUT_ASSIGN_OR_RETURN(group, FindGroupOrNone(state, def.group));
  TAUT_RETURN_IF_ERROR(
      CheckRoom("id", "constraints", state.joints.count(), limits::kMaxConstraints));
  TAUT_ASSIGN_OR_RETURN(id, ClaimId("constraint", def.id, state.joint_slots.Find(def.id) != kNone,
                                    state.next_constraint_id));

  const uint32_t slot =
      state.joints.Add({.anchor_a = anchor_a,
                        .a = a,
                        .anchor_b = anchor_b,
                        .b = b,
                        .frame_a = Conjugate(state.motions[a].rotation) * plan.frame,
                        .frame_b = Conjugate(state.motions[b].rotation) * plan.frame,
                        .world_anchor = plan.anchor,
                        .id = id});
  state.joint_defs.Resize(state.joints.slots());
  state.joint_hashes.Resize(state.joints.slots());
  state.joint_slots.Set(id, slot);
  Install(state, slot, def, plan, group);
  return id;
}

absl::Status World::UpdateConstraint(const ConstraintDef& def) {
  const StandardFloatEnvironment environment;
  State& state = parts_->state;
  TAUT_ASSIGN_OR_RETURN(slot, FindConstraint(state, def.id));
  TAUT_ASSIGN_OR_RETURN(plan, PlanJoint(def.joint));
  TAUT_RETURN_IF_ERROR(CheckUnchanged(state.joint_defs[slot], def, plan));
  TAUT_ASSIGN_OR_RETURN(group, FindGroupOrNone(state, def.group));
  --state.groups.Edit(state.joints[slot].group).members;
  Install(state, slot, def, plan, group);
  return absl::OkStatus();
}

absl::Status World::DeleteConstraint(ConstraintId id) {
  TAUT_ASSIGN_OR_RETURN(slot, FindConstraint(parts_->state, id));
  RemoveJoint(parts_->state, slot);
  return absl::OkStatus();
}

absl::StatusOr<ConstraintDef> World::GetConstraint(ConstraintId id) const {
  TAUT_ASSIGN_OR_RETURN(slot, FindConstraint(parts_->state, id));
  return parts_->state.joint_defs[slot];
}

std::vector<ConstraintId> World::ConstraintIds() const {
  return parts_->state.joint_slots.SortedIds();
}

}  // namespace taut
