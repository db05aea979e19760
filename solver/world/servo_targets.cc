// Aiming many servos at once.
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "solver/joints/joint_plan.h"
#include "solver/world/ids.h"
#include "solver/world/world_impl.h"
#include "taut/embed/float_environment.h"

namespace taut {
namespace {

// Hands out the numbers of an array, and zeros once they have run out.
class Numbers {
 public:
  explicit Numbers(std::span<const float> numbers) : numbers_(numbers) {}

  size_t taken() const { return taken_; }
  void Take(float& value) {
    value = taken_ < numbers_.size() ? numbers_[taken_] : 0;
    ++taken_;
  }
  void Take(Vec3& value) {
    for (float* part : {&value.x, &value.y, &value.z}) Take(*part);
  }
  void Take(Quat& value) {
    for (float* part : {&value.x, &value.y, &value.z, &value.w}) Take(*part);
  }

 private:
  std::span<const float> numbers_;
  size_t taken_ = 0;
};

// Calls visit(servo) for each that `value` holds, at any depth.
template <typename T>
void ForEachServo(T& value, const auto& visit) {
  if constexpr (requires { value.target_velocity; }) {
    visit(value);
  } else if constexpr (HasFields<T>) {
    ForEachField<T>(
        [&](const char*, auto member, const FieldTraits&) { ForEachServo(value.*member, visit); });
  } else if constexpr (requires { value.has_value(); }) {
    if (value) ForEachServo(*value, visit);
  } else if constexpr (requires { value.valueless_by_exception(); }) {
    std::visit([&](auto& kind) { ForEachServo(kind, visit); }, value);
  }
}

absl::Status CheckTaken(absl::string_view field, size_t given, const Numbers& numbers) {
  if (given == numbers.taken()) return absl::OkStatus();
  return FieldError(
      field, absl::StrCat("needs ", numbers.taken(), " numbers for these servos, but has ", given));
}

}  // namespace

absl::Status World::SetServoTargets(std::span<const ConstraintId> ids,
                                    std::span<const float> targets,
                                    std::span<const float> velocities) {
  const StandardFloatEnvironment environment;
  const State& state = impl_->state;
  if (ids.size() > limits::kMaxConstraints)
    return FieldError("ids", absl::StrCat("must have at most ", limits::kMaxConstraints, " items"));
  Numbers target_numbers(targets), velocity_numbers(velocities);
  std::vector<ConstraintDef> defs;
  for (const ConstraintId id : ids) {
    const auto field = [&] { return absl::StrCat("ids[", defs.size(), "]"); };
    const uint32_t slot = state.joint_slots.Find(id);
    if (slot == kNone) return UnknownId(field(), "constraint", id);
    ConstraintDef def = state.joint_defs[slot];
    int servos = 0;
    ForEachServo(def.joint, [&](auto& servo) {
      ++servos;
      target_numbers.Take(servo.target);
      velocity_numbers.Take(servo.target_velocity);
    });
    if (servos != 1) {
      return FieldError(field(),
                        absl::StrCat("constraint ", id, " has ", servos, " servos, not one"),
                        absl::StatusCode::kFailedPrecondition);
    }
    if (def.parent_dominates && !state.bodies[state.joints[slot].b].dynamic()) {
      return FieldError(field(), absl::StrCat("constraint ", id, " has no dynamic body to move"),
                        absl::StatusCode::kFailedPrecondition);
    }
    defs.push_back(std::move(def));
  }
  TAUT_RETURN_IF_ERROR(CheckTaken("targets", targets.size(), target_numbers));
  if (!velocities.empty())
    TAUT_RETURN_IF_ERROR(CheckTaken("velocities", velocities.size(), velocity_numbers));
  for (const ConstraintDef& def : defs) {
    const absl::Status status = PlanJoint(def).status();
    if (status.ok()) continue;
    return FieldError(
        FieldOf(status).find("velocity") == std::string::npos ? "targets" : "velocities",
        absl::StrCat("do not suit constraint ", def.id, " (", status.message(), ")"));
  }
  for (const ConstraintDef& def : defs) TAUT_RETURN_IF_ERROR(UpdateConstraint(def));
  return absl::OkStatus();
}

}  // namespace taut
