#include "client/viewer/mouse_joint.h"

#include <random>
#include <utility>

#include "Eigen/Geometry"
#include "server/base/errors.h"

namespace taut::viewer {
namespace {

constexpr double kMaxAcceleration = 300;  // m/s^2, so that a body can bring others along
constexpr double kFrequency = 5;          // Hz
constexpr uint32_t kFirstServoId = 1 << 30;

Eigen::Vector3d ToEigen(const v1::Vec3& v) { return {v.x(), v.y(), v.z()}; }

void Store(const Eigen::Vector3d& v, v1::Vec3* out) {
  out->set_x(v.x());
  out->set_y(v.y());
  out->set_z(v.z());
}

}  // namespace

MouseJoint::MouseJoint(client::Client client, std::string world)
    : client_(std::move(client)),
      world_(std::move(world)),
      servo_(kFirstServoId + std::random_device()() % kFirstServoId) {}

absl::Status MouseJoint::Pull(const DragTarget& drag) {
  if (!active_ || active_->first.body != drag.body) return Grab(drag);
  if (ToEigen(drag.target) == ToEigen(active_->target)) return absl::OkStatus();

  v1::Batch batch;
  v1::Constraint& servo = *batch.add_commands()->mutable_update_constraint()->mutable_constraint();
  servo.set_id(servo_);
  Store(ToEigen(drag.target) - ToEigen(active_->first.target),
        servo.mutable_linear_servo()->mutable_target());
  active_->target = drag.target;
  return client_.Apply(world_, std::move(batch)).status();
}

absl::Status MouseJoint::Grab(const DragTarget& drag) {
  TAUT_RETURN_IF_ERROR(Release());
  const absl::StatusOr<v1::BodyInfo> body = client_.GetBody(world_, drag.body);
  TAUT_RETURN_IF_ERROR(body.status());

  v1::Batch batch;
  v1::Constraint& constraint = *batch.add_commands()->mutable_create_constraint();
  constraint.set_id(servo_);
  constraint.set_body_b(drag.body);
  *constraint.mutable_local_frames()->mutable_a()->mutable_position() = drag.target;
  *constraint.mutable_local_frames()->mutable_b()->mutable_position() = drag.point;
  v1::LinearServo& servo = *constraint.mutable_linear_servo();
  servo.set_max_force(body->mass_properties().mass() * kMaxAcceleration);
  servo.mutable_feel()->mutable_oscillator()->set_frequency(kFrequency);

  has_grabbed_ = servo_may_exist_ = true;
  TAUT_RETURN_IF_ERROR(client_.Apply(world_, std::move(batch)).status());
  active_ = ActiveDrag{.first = drag, .target = drag.target};
  return absl::OkStatus();
}

absl::Status MouseJoint::Place(const DragTarget& drag) {
  TAUT_RETURN_IF_ERROR(Release());
  const absl::StatusOr<v1::BodyInfo> body = client_.GetBody(world_, drag.body);
  TAUT_RETURN_IF_ERROR(body.status());
  const v1::Quat& q = body->body().rotation();

  v1::Batch batch;
  batch.add_commands()->mutable_set_velocity()->set_id(drag.body);
  v1::BodyPose& pose = *batch.add_commands()->mutable_teleport();
  pose.set_id(drag.body);
  *pose.mutable_rotation() = q;
  Store(ToEigen(drag.target) - Eigen::Quaterniond(q.w(), q.x(), q.y(), q.z()) * ToEigen(drag.point),
        pose.mutable_position());
  return client_.Apply(world_, std::move(batch)).status();
}

absl::Status MouseJoint::Release() {
  active_.reset();
  if (!servo_may_exist_) return absl::OkStatus();
  v1::Batch batch;
  batch.add_commands()->mutable_delete_constraint()->set_id(servo_);
  absl::Status status = client_.Apply(world_, std::move(batch)).status();
  if (absl::IsNotFound(status)) status = absl::OkStatus();  // it went with its body
  servo_may_exist_ = !status.ok();
  return status;
}

absl::Status MouseJoint::ReleaseAfterRewind() {
  servo_may_exist_ = has_grabbed_;
  return Release();
}

}  // namespace taut::viewer
