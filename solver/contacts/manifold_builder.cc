#include "solver/contacts/manifold_builder.h"

#include <cmath>

#include "solver/geometry/materials.h"
#include "taut/assert.h"

namespace taut {
namespace {

// Friction acts at the middle of the points, so one this far above the deepest barely counts.
constexpr float kBearingDepth = 0.005F;  // m
constexpr float kNotableTurn = 0.02F;    // radians

// How a point of a turning body moves along the normal, at the share t of the turn.
struct Arc {
  Arc(const Vec3& normal, const Vec3& turn, const Vec3& arm)
      : rate(Dot(normal, Cross(turn, arm))),
        bend(Dot(normal, Cross(turn, Cross(turn, arm))) / 2),
        angle_squared(Min(LengthSquared(turn), 1)) {}

  // From the series of the sine and the cosine.
  float At(float t) const {
    const float x = angle_squared * t * t;
    return t * (rate * (1 - x / 6) + t * bend * (1 - x / 12));
  }

  float rate, bend, angle_squared;
};

// Of the point at `arm` from a body's centre. A round surface stays where it is as it spins, so
// only the core beneath curves away.
Arc ArcOf(const PlacedShape& shape, uint32_t part, const Vec3& center, const Vec3& turn,
          const Vec3& arm, const Vec3& normal, float outward) {
  const PlacedShape solid = PlacePart(shape, part);
  Arc arc(normal, turn, arm - outward * solid.geometry->rounding * normal);
  if (solid.geometry->kind == ShapeKind::kCylinder) {
    const Vec3 axis = ToMatrix(solid.rotation).y;
    const Vec3 middle = solid.position - center;
    arc.bend = Arc(normal, turn, middle + Dot(arm - middle, axis) * axis).bend;
  }
  return arc;
}

// The solver moves a contact point along a straight line, but a spinning corner curves away. If the
// line reaches the other body and the curve does not, this returns the difference, by which the
// point is to be held off.
float NearMissAllowance(const PairFrame& frame, const LocalManifold& local, const Vec3& arm_a,
                        const Vec3& arm_b, float separation) {
  const Vec3& normal = local.normal;
  const Arc a = ArcOf(frame.query.a, local.part_a, frame.center_a, frame.turn_a, arm_a, normal, 1);
  const Arc b = ArcOf(frame.query.b, local.part_b, {}, frame.turn_b, arm_b, normal, -1);
  const float drift = Dot(normal, frame.travel);
  const float rate = drift + b.rate - a.rate;
  const float bend = b.bend - a.bend;
  const float straight = separation + rate;
  if (straight >= 0 || bend <= 0) return 0;
  const auto curved = [&](float t) { return separation + drift * t + b.At(t) - a.At(t); };
  const float least = curved(Min(-rate / (2 * bend), 1));
  return least > 0 ? least - straight : 0;
}

// The order that makes the points of each pair, (0, 1) and (2, 3), lie farthest apart.
std::array<int, kMaxManifoldPoints> OppositeOrder(const LocalManifold& local) {
  if (local.count < 3) return {0, 1, 2, 3};
  const auto span = [&](int i, int j) {
    return j < local.count ? LengthSquared(local.points[i] - local.points[j]) : 0;
  };
  const float with1 = span(0, 1) + span(2, 3);
  const float with2 = span(0, 2) + span(1, 3);
  const float with3 = span(1, 2) + span(0, 3);
  if (with1 >= with2 && with1 >= with3) return {0, 1, 2, 3};
  if (with2 >= with3) return {0, 2, 1, 3};
  return {1, 2, 0, 3};
}

struct Finish {
  float friction, restitution;
};

Finish FinishOf(const Body& body, uint32_t part) {
  if (IsConvex(body.geometry->kind)) return {body.friction, body.restitution};
  const Material& material = MaterialOf(*body.geometry, part);
  return {material.friction.value_or(body.friction),
          material.restitution.value_or(body.restitution)};
}

}  // namespace

Manifold BuildManifold(const PairFrame& frame, const LocalManifold& local) {
  TAUT_ASSERT(local.count >= 1 && local.count <= kMaxManifoldPoints);
  TAUT_ASSERT(std::fabs(LengthSquared(local.normal) - 1) < 1e-2F);
  Vec3 middle = local.points[0];
  float gap = local.separations[0];
  if (local.count > 1) {
    float deepest = gap;
    for (int i = 1; i < local.count; ++i) deepest = Min(deepest, local.separations[i]);
    middle = {};
    gap = 0;
    float total = 0;
    for (int i = 0; i < local.count; ++i) {
      const float height = local.separations[i] - Max(deepest, 0);
      const float weight = Clamp(1 - height / kBearingDepth, 1e-3F, 1);
      middle += weight * local.points[i];
      gap += weight * local.separations[i];
      total += weight;
    }
    middle = (1 / total) * middle;
    gap /= total;
  }

  const Vec3 advance = local.time * frame.query.travel;
  const Finish a = FinishOf(frame.a, local.part_a);
  const Finish b = FinishOf(frame.b, local.part_b);
  Manifold manifold = {.normal = local.normal,
                       .friction = std::sqrt(a.friction * b.friction),
                       .tangent = Perpendicular(local.normal),
                       .restitution = Max(a.restitution, b.restitution),
                       .arm_a = middle - frame.center_a,
                       .id_a = frame.a.id,
                       .arm_b = middle + gap * local.normal - advance,
                       .id_b = frame.b.id,
                       .part_a = local.part_a,
                       .part_b = static_cast<uint16_t>(local.part_b),
                       .count = static_cast<uint8_t>(local.count)};
  const Vec3 bitangent = Cross(manifold.normal, manifold.tangent);
  const bool spinning =
      LengthSquared(frame.turn_a) + LengthSquared(frame.turn_b) > kNotableTurn * kNotableTurn;
  const std::array<int, kMaxManifoldPoints> order = OppositeOrder(local);
  for (int i = 0; i < local.count; ++i) {
    const Vec3 offset = local.points[order[i]] - middle;
    manifold.lever1[i] = Dot(offset, bitangent);
    manifold.lever2[i] = -Dot(offset, manifold.tangent);
    float separation = local.separations[order[i]] - Dot(local.normal, advance);
    if (spinning && separation > 0) {
      separation += NearMissAllowance(
          frame, local, manifold.arm_a + offset,
          manifold.arm_b + offset + (local.separations[order[i]] - gap) * local.normal, separation);
    }
    manifold.separation[i] = separation;
  }
  return manifold;
}

}  // namespace taut
