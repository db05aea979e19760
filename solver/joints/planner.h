// Checks the parts of a constraint and turns them into atoms. The first error is kept, so that a
// kind of constraint reads as a plain list of its parts.
#ifndef TAUT_SOLVER_JOINTS_PLANNER_H_
#define TAUT_SOLVER_JOINTS_PLANNER_H_

#include <optional>

#include "absl/status/statusor.h"
#include "solver/joints/joint_plan.h"

namespace taut {

// A `field` is a path within the kind's struct. One that is a prefix is empty or ends in a dot.
class Planner {
 public:
  // Lets through a pi that was rounded up on its way into a file.
  static constexpr float kAngleTolerance = 1e-4F;

  explicit Planner(const ConstraintDef& def);

  void Begin(absl::string_view kind, const JointPlacement& placement);
  absl::StatusOr<JointPlan> Finish();

  bool ok() const { return status_.ok(); }
  bool has_local_frames() const { return def_.local_frames.has_value(); }

  void LockPoint();
  void LockAxis();
  void LockAngle();
  void LockSlide(int axis);
  void LockTurn(int axis);  // the twist, or a part of the swing

  void LimitSlide(int axis, absl::string_view field, const std::optional<Limit>& limit);
  // The limit of the twist comes before its drive, which measures from the same middle.
  void LimitTurn(int axis, absl::string_view field, const std::optional<Limit>& limit);
  void LimitDistance(const Limit& limit);
  void LimitCone(const Limit& limit);
  void LimitCone(float angle, const Feel& feel);
  void LimitEllipse(const Ellipse& ellipse);

  void AddMotor(AtomKind kind, absl::string_view field, const Motor& motor);
  void AddServo(AtomKind kind, absl::string_view field, const Servo& servo, float reach);
  void DriveSlide(int axis, absl::string_view prefix, const Drive& drive);
  void DriveTurn(int axis, absl::string_view prefix, const Drive& drive);
  // After both swings have their limits and drives.
  void PairSwingServos();
  void AddFriction(absl::string_view field, float force, AtomKind kind = AtomKind::kAxleFriction);
  void AddWinch(const Motor& motor);
  // A row of a coupling, or what it remembers.
  void Couple(AtomKind kind, float low = 0, float high = 0);
  void AddSpring(AtomKind kind, float rest, absl::string_view field, const Feel& feel);
  void AddSpinMotor(const SpinMotor& motor);
  void AddPoseServo(const PoseServo& servo);
  void AddPositionServo(const LinearServoDef& servo);

  void Check(const absl::Status& status);
  void Range(absl::string_view field, double value, double low, double high);
  void Require(bool condition, absl::string_view field, absl::string_view reason);

 private:
  void CheckPlacement();
  Atom& Add(AtomKind kind, const AtomFeel& feel);
  AtomFeel TakeFeel(absl::string_view field, const Feel& feel,
                    AtomFeel::Kind otherwise = AtomFeel::Kind::kWorld);
  float TakeForce(absl::string_view field, float limit);
  void AddLimit(AtomKind kind, float low, float high, const AtomFeel& feel);
  void Bounds(absl::string_view field, const Limit& limit, float low, float high);

  const ConstraintDef& def_;
  JointPlan plan_;
  absl::Status status_;
  absl::string_view parent_;  // of the fields that errors name
  AtomFeel linear_feel_, angular_feel_;
  bool locks_linear_ = false, locks_angular_ = false;
  float twist_middle_ = 0;
};

}  // namespace taut

#endif  // TAUT_SOLVER_JOINTS_PLANNER_H_
