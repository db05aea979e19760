// Rows that are solved one at a time, outside the SIMD kernels: those of wheels, fluids, couplings
// and rolling resistance. Each sweep takes them after the joints, and before the direct solver and
// the contacts. Like the kernels' rows they keep their impulses through a tick, since the bodies
// carry the warm start from one sub-step to the next.
#ifndef TAUT_SOLVER_SCALAR_ROW_H_
#define TAUT_SOLVER_SCALAR_ROW_H_

#include <cstdint>
#include <cstring>
#include <span>

#include "absl/functional/function_ref.h"
#include "solver/contacts/turning.h"
#include "solver/core/packed_box.h"
#include "solver/islands/components.h"
#include "solver/islands/schedule.h"
#include "solver/rows/kernels.h"

namespace taut {

// A batch, in one attempt at a tick.
struct ScalarJob {
  const State& state() const { return *context.state; }
  // In an order that follows from ids alone.
  void ForEachBody(auto&& visit) const {
    for (const Node& node : nodes) {
      for (const uint32_t slot : schedule.BodiesOf(node)) visit(slot);
    }
  }
  void ForEachLink(LinkKind link_kind, auto&& visit) const {
    for (const Node& node : nodes) {
      for (const Link& link : schedule.LinksOf(node, link_kind)) visit(link);
    }
  }
  // Since the tick began, as the pass finds the bodies.
  float SecondsAt(const Pass& pass) const {
    return context.h * static_cast<float>(pass.substep + (pass.kind == PassKind::kRelaxed ? 1 : 0));
  }

  const SolveContext& context;
  const Schedule& schedule;
  std::span<const Node> nodes;
  const Components& components;
};

// Whether the island of the body in this slot keeps its results.
using Accepted = absl::FunctionRef<bool(uint32_t)>;

inline float Dot(const TwistRow& a, const TwistRow& b) {
  return Dot(a.linear, b.linear) + Dot(a.angular, b.angular);
}

// A TwistRow in two registers. The last lanes mean nothing.
struct PackedTwist {
  PackedTwist() = default;
  explicit PackedTwist(const TwistRow& row)
      : linear(Packed(row.linear)), angular(Packed(row.angular)) {}
  TwistRow Unpacked() const {
    return {{linear[0], linear[1], linear[2]}, {angular[0], angular[1], angular[2]}};
  }

  Float4 linear = {}, angular = {};
};

// A body, as such a row sees it.
class RowBody {
 public:
  RowBody() = default;
  // A dynamic body that it does not `move` acts as a kinematic one.
  RowBody(const ScalarJob& job, uint32_t slot, bool moves = true)
      : motion_(&job.state().motions[slot]) {
    const Body& body = job.state().bodies[slot];
    steady_ = PackedTwist({motion_->linear_velocity, motion_->angular_velocity});
    if (!body.dynamic()) return;
    const uint32_t row = job.schedule.RowOf(slot);
    velocity_ = job.context.rows.velocity + row;
    travel_ = job.context.rows.travel + row;
    pose_ = job.context.rows.pose + row;
    if (moves) mass_ = job.context.rows.mass + row;
    locks_ = body.locks;
  }

  TwistRow velocity() const { return packed_velocity().Unpacked(); }
  TwistRow TravelAt(float seconds) const {
    return travel_ != nullptr
               ? *travel_
               : TwistRow{seconds * motion_->linear_velocity, seconds * motion_->angular_velocity};
  }
  Quat RotationAt(float seconds) const {
    return pose_ != nullptr ? pose_->rotation : SteadyPose(*motion_, seconds).rotation;
  }
  // The velocity that an impulse adds.
  TwistRow ResponseTo(const TwistRow& impulse) const {
    if (mass_ == nullptr) return {};
    return {mass_->inverse_mass * locks_.FreeShift(impulse.linear),
            mass_->inverse_inertia * impulse.angular};
  }
  void Add(float amount, const TwistRow& response) const { Add(amount, PackedTwist(response)); }
  // Kernels write the rows whole, so the floats between their vectors have values too.
  PackedTwist packed_velocity() const {
    if (velocity_ == nullptr) return steady_;
    PackedTwist packed;
    std::memcpy(static_cast<void*>(&packed), velocity_, sizeof(packed));
    return packed;
  }
  void Add(float amount, const PackedTwist& response) const {
    if (mass_ == nullptr) return;
    PackedTwist sum = packed_velocity();
    sum.linear += amount * response.linear;
    sum.angular += amount * response.angular;
    std::memcpy(static_cast<void*>(velocity_), &sum, sizeof(sum));
  }

 private:
  PackedTwist steady_;
  const BodyMotion* motion_ = nullptr;
  TwistRow* velocity_ = nullptr;
  const TwistRow* travel_ = nullptr;
  const PoseRow* pose_ = nullptr;
  const MassRow* mass_ = nullptr;
  LockSet locks_;
};

// One row between two bodies. Its rate is of_b . v_b - of_a . v_a.
struct ScalarRow {
  ScalarRow() = default;
  ScalarRow(const RowBody& a, const TwistRow& of_a, const RowBody& b, const TwistRow& of_b)
      : of_a(of_a),
        of_b(of_b),
        response_a(a.ResponseTo(of_a)),
        response_b(b.ResponseTo(of_b)),
        inverse_mass(
            SumOfThree(Products(this->of_a, response_a) + Products(this->of_b, response_b))) {}

  // 0 if locks leave it nothing to move.
  float mass() const { return inverse_mass > 1e-24F ? 1 / inverse_mass : 0; }
  float Along(const TwistRow& a, const TwistRow& b) const {
    return Along(PackedTwist(a), PackedTwist(b));
  }
  float Rate(const RowBody& a, const RowBody& b) const {
    return Along(a.packed_velocity(), b.packed_velocity());
  }
  void Push(float impulse, const RowBody& a, const RowBody& b) const {
    a.Add(-impulse, response_a);
    b.Add(impulse, response_b);
  }

  PackedTwist of_a, of_b, response_a, response_b;
  float inverse_mass = 0;

 private:
  static Float4 Products(const PackedTwist& a, const PackedTwist& b) {
    return a.linear * b.linear + a.angular * b.angular;
  }
  float Along(const PackedTwist& a, const PackedTwist& b) const {
    return SumOfThree(Products(of_b, b) - Products(of_a, a));
  }
};

inline float FiniteOrZero(float x) { return std::isfinite(x) && std::fabs(x) >= 1e-15F ? x : 0; }
inline Vec3 FiniteOrZero(const Vec3& v) {
  return {FiniteOrZero(v.x), FiniteOrZero(v.y), FiniteOrZero(v.z)};
}

}  // namespace taut

#endif  // TAUT_SOLVER_SCALAR_ROW_H_
