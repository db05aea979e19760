#include "client/viewer/mouse_joint.h"

#include <algorithm>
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
Eigen::Quaterniond ToEigen(const v1::Quat& q) { return {q.w(), q.x(), q.y(), q.z()}; }

void Store(const Eigen::Vector3d& v, v1::Vec3* out) {
  out->set_x(v.x());
  out->set_y(v.y());
  out->set_z(v.z());
}

constexpr int kMaxSlides = 3;
constexpr uint32_t kMaxObstacles = 64;
constexpr double kLeastWay = 1e-4, kClearance = 0.02;  // m

// A cast gives one hit for each body, so a level that it rests on may hide a wall or a hill. The
// ray from its centre finds those.
v1::QueryRequest PathOf(const v1::BodyInfo& info, const Eigen::Vector3d& from,
                        const Eigen::Vector3d& way) {
  const v1::Body& body = info.body();
  v1::Query query;
  query.set_max_hits(kMaxObstacles);
  query.mutable_filter()->add_ignore(body.id());
  query.mutable_filter()->set_query_only(false);
  v1::QueryRequest request;
  v1::RayQuery& ray = *query.mutable_ray();
  Store(from + ToEigen(body.rotation()) * ToEigen(info.mass_properties().center_of_mass()),
        ray.mutable_origin());
  Store(way, ray.mutable_direction());
  ray.set_max_distance(way.norm() + kClearance);
  *request.add_queries() = query;
  if (body.shape() == 0 || body.has_scale() || !body.children().empty()) return request;
  v1::CastQuery& cast = *query.mutable_cast();
  cast.set_shape(body.shape());
  Store(from, cast.mutable_position());
  *cast.mutable_rotation() = body.rotation();
  Store(way, cast.mutable_direction());
  cast.set_max_distance(way.norm());
  *request.add_queries() = query;
  return request;
}

// Moves `place` along `way` until it is stopped, and leaves in `way` the rest, along the obstacle.
void Slide(const v1::QueryResponse& path, const Layout& layout, Eigen::Vector3d& place,
           Eigen::Vector3d& way) {
  const Eigen::Vector3d direction = way.normalized();
  double free = way.norm();
  Eigen::Vector3d normal = Eigen::Vector3d::Zero();
  for (int i = 0; i < path.answers_size(); ++i) {
    for (const v1::Hit& hit : path.answers(i).hits()) {
      const std::optional<size_t> other = layout.Find(hit.body());
      const double distance = std::max(hit.distance() - (i == 0 ? kClearance : 0), 0.0);
      if (!other || layout.bodies[*other].motion == v1::MOTION_DYNAMIC || distance >= free ||
          ToEigen(hit.normal()).dot(direction) > -1e-3)
        continue;
      free = distance;
      normal = ToEigen(hit.normal());
    }
  }
  place += free * direction;
  way -= free * direction;
  way -= way.dot(normal) * normal;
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

absl::Status MouseJoint::Place(const DragTarget& drag, const Layout& layout) {
  TAUT_RETURN_IF_ERROR(Release());
  const absl::StatusOr<v1::BodyInfo> body = client_.GetBody(world_, drag.body);
  TAUT_RETURN_IF_ERROR(body.status());
  const v1::Quat& q = body->body().rotation();
  Eigen::Vector3d place = ToEigen(body->body().position());
  Eigen::Vector3d way = ToEigen(drag.target) - ToEigen(q) * ToEigen(drag.point) - place;
  for (int i = 0; i < kMaxSlides && way.norm() > kLeastWay; ++i) {
    v1::QueryRequest request = PathOf(*body, place, way);
    request.set_world(world_);
    TAUT_ASSIGN_OR_RETURN(path, client_.Call(request));
    Slide(path, layout, place, way);
  }

  v1::Batch batch;
  batch.add_commands()->mutable_set_velocity()->set_id(drag.body);
  v1::BodyPose& pose = *batch.add_commands()->mutable_teleport();
  pose.set_id(drag.body);
  *pose.mutable_rotation() = q;
  Store(place, pose.mutable_position());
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
