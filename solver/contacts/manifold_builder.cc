#include "solver/contacts/manifold_builder.h"

#include <cmath>

#include "solver/contacts/contact_kernels.h"
#include "solver/contacts/turning.h"
#include "solver/geometry/compound.h"
#include "solver/geometry/materials.h"
#include "taut/assert.h"

namespace taut {
namespace {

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

}  // namespace

Manifold BuildManifold(const PairFrame& frame, const LocalManifold& local) {
  TAUT_ASSERT(local.count >= 1 && local.count <= kMaxManifoldPoints);
  TAUT_ASSERT(std::fabs(LengthSquared(local.normal) - 1) < 1e-2F);
  const float thickness = ThicknessOf(frame, local);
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
      const float weight =
          Clamp(1 - height / Min(kBearingShare * thickness, kBearingDepth), kLeastBearing, 1);
      middle += weight * local.points[i];
      gap += weight * local.separations[i];
      total += weight;
    }
    middle = (1 / total) * middle;
    gap /= total;
  }

  const Vec3 advance = frame.advance + local.time * frame.query.travel;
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
                       .count = static_cast<uint8_t>(local.count),
                       .thickness = thickness};
  const Vec3 bitangent = Cross(manifold.normal, manifold.tangent);
  const std::array<int, kMaxManifoldPoints> order = OppositeOrder(local);
  for (int i = 0; i < local.count; ++i) {
    const Vec3 offset = local.points[order[i]] - middle;
    manifold.lever1[i] = Dot(offset, bitangent);
    manifold.lever2[i] = -Dot(offset, manifold.tangent);
    manifold.separation[i] = local.separations[order[i]] - Dot(local.normal, advance);
  }
  if (frame.turns && MayTouch(frame, manifold)) {
    const bool a_leads = !frame.a.dynamic() || frame.a.outer_radius >= frame.b.outer_radius;
    FindEdges(PlacePart(frame.query.a, local.part_a), PlacePart(frame.query.b, local.part_b),
              a_leads, manifold);
    manifold.edges.time = frame.time;
  }
  return manifold;
}

}  // namespace taut
