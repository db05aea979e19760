#include "solver/contacts/manifold_builder.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <tuple>

#include "solver/contacts/contact_kernels.h"
#include "solver/contacts/surfaces.h"
#include "solver/contacts/turning.h"
#include "solver/geometry/compound.h"
#include "solver/geometry/materials.h"
#include "taut/assert.h"

namespace taut {
namespace {

// A manifold's points, one to a lane. Spare lanes repeat the last. How many there are is too hard
// to predict to branch on.
struct PointLanes {
  Vec3x4 points;
  Float4 separations;
};

PointLanes LanesOf(const LocalManifold& local, const std::array<int, kMaxManifoldPoints>& order) {
  const auto at = [&](int i) { return std::min(order[i], local.count - 1); };
  const auto& [points, separations] = std::tie(local.points, local.separations);
  return {Gather4(points[at(0)], points[at(1)], points[at(2)], points[at(3)]),
          Float4{separations[at(0)], separations[at(1)], separations[at(2)], separations[at(3)]}};
}

// The order that makes the points of each pair, (0, 1) and (2, 3), lie farthest apart.
const std::array<int, kMaxManifoldPoints>& OppositeOrder(const LocalManifold& local) {
  static constexpr std::array<std::array<int, kMaxManifoldPoints>, 3> kOrders = {
      {{0, 1, 2, 3}, {0, 2, 1, 3}, {1, 2, 0, 3}}};
  if (local.count < 3) return kOrders[0];
  const auto span = [&](int i, int j) { return LengthSquared(local.points[i] - local.points[j]); };
  const int last = local.count - 1;
  const auto fourth = static_cast<float>(local.count - 3);
  const float with1 = span(0, 1) + fourth * span(2, last);
  const float with2 = span(0, 2) + fourth * span(1, last);
  const float with3 = span(1, 2) + fourth * span(0, last);
  return kOrders[LargestLane(Float4{with1, with2, with3, 0})];
}

float SumOf(Float4 v) { return (v[0] + v[1]) + (v[2] + v[3]); }

struct Finish {
  float friction, restitution;
};

Finish FinishOf(const Body& body, uint32_t part) {
  if (IsConvex(body.geometry->kind)) return {body.friction, body.restitution};
  const Material& material = MaterialOf(*body.geometry, part);
  return {material.friction.value_or(body.friction),
          material.restitution.value_or(body.restitution)};
}

// By its rows, and allowing for the curves that they miss. One that stays clear need not turn.
bool MayTouch(const PairFrame& frame, const Manifold& manifold) {
  constexpr float kClearance = 2e-3F;  // m
  if (frame.time > 0) return true;
  const auto curve = [](const Body& body, const Vec3& turn) {
    return LengthSquared(turn) * body.turn_radius / 2;
  };
  const float least = kClearance + curve(frame.a, frame.turn_a) + curve(frame.b, frame.turn_b) +
                      Length(Cross(frame.turn_a, frame.travel));
  const Manifold::PerPoint parting =
      PartingOf(manifold, {{}, frame.turn_a}, {frame.travel, frame.turn_b});
  for (uint32_t i = 0; i < manifold.count; ++i) {
    if (manifold.separation[i] + Min(parting[i], 0) < least) return true;
  }
  return false;
}

float ThicknessOf(const PairFrame& frame, const LocalManifold& local) {
  const float of_b = GeometryOfPart(*frame.b.geometry, local.part_b).inner_radius;
  if (!frame.a.dynamic()) return 2 * of_b;
  return 2 * Min(GeometryOfPart(*frame.a.geometry, local.part_a).inner_radius, of_b);
}

void DescribeParts(const PairFrame& frame, const LocalManifold& local, Manifold& manifold) {
  const Finish a = FinishOf(frame.a, local.part_a);
  const Finish b = FinishOf(frame.b, local.part_b);
  manifold.friction = CombinedFriction(std::max(frame.a.friction_combine, frame.b.friction_combine),
                                       a.friction, b.friction);
  manifold.restitution =
      Combined(std::max(frame.a.restitution_combine, frame.b.restitution_combine), a.restitution,
               b.restitution);
  manifold.id_a = frame.a.id;
  manifold.id_b = frame.b.id;
  manifold.part_a = local.part_a;
  manifold.part_b = static_cast<uint16_t>(local.part_b);
  manifold.thickness = ThicknessOf(frame, local);
}

void PlacePoints(const PairFrame& frame, const LocalManifold& local, Manifold& manifold) {
  const auto [points, separations] = LanesOf(local, OppositeOrder(local));
  const Int4 used = Int4{0, 1, 2, 3} < local.count;
  const Float4 heights = separations - Max(MinAcross(separations), Float4{});
  const float falloff = 1 / Min(kBearingShare * manifold.thickness, kBearingDepth);
  const Float4 weights =
      Blend(used, Min(Max(1 - falloff * heights, Splat4(kLeastBearing)), Splat4(1)), Float4{});
  const Float4 shares = weights / SumOf(weights);
  const Vec3 middle = {SumOf(shares * points.x), SumOf(shares * points.y),
                       SumOf(shares * points.z)};

  const Vec3 normal = {local.normal.x, local.normal.y, local.normal.z};
  const Vec3 tangent = Perpendicular(normal);
  const Vec3 advance = frame.advance + local.time * frame.query.travel;
  const Vec3x4 offsets = points - Splat4(middle);
  using PerPoint = Manifold::PerPoint;
  manifold.normal = normal;
  manifold.tangent = tangent;
  manifold.arm_a = middle - frame.center_a;
  manifold.arm_b = middle + SumOf(shares * separations) * normal - advance;
  manifold.lever1 =
      std::bit_cast<PerPoint>(Blend(used, Dot(offsets, Cross(normal, tangent)), Float4{}));
  manifold.lever2 = std::bit_cast<PerPoint>(Blend(used, -Dot(offsets, tangent), Float4{}));
  manifold.separation = std::bit_cast<PerPoint>(
      Blend(used, separations - Dot(normal, advance), Splat4(Manifold::kUnused)));
  manifold.count = static_cast<uint8_t>(local.count);
}

}  // namespace

void BuildManifold(const PairFrame& frame, const LocalManifold& local, Manifold& manifold) {
  TAUT_ASSERT(local.count >= 1 && local.count <= kMaxManifoldPoints);
  TAUT_ASSERT(std::fabs(LengthSquared(local.normal) - 1) < 1e-2F);
  DescribeParts(frame, local, manifold);
  PlacePoints(frame, local, manifold);
  manifold.normal_force = {};
  manifold.friction_force = {};
  manifold.rolling_torque = {};
  manifold.edges = {};
  if (frame.turns && MayTouch(frame, manifold)) {
    const bool a_leads = !frame.a.dynamic() || frame.a.outer_radius >= frame.b.outer_radius;
    FindEdges(PlacePart(frame.query.a, local.part_a), PlacePart(frame.query.b, local.part_b),
              a_leads, manifold);
    manifold.edges.time = frame.time;
  }
}

}  // namespace taut
