#include "solver/contacts/turning.h"

#include <cmath>
#include <utility>

#include "solver/geometry/compound.h"
#include "solver/narrow_phase/bounded_list.h"
#include "taut/assert.h"

namespace taut {
namespace {

// Vertices within this share of the inner radius are equally near.
constexpr float kTie = 2e-3F;
// Sines of angles.
constexpr float kParallel = 0.1F;
constexpr float kTilted = 0.05F;
// A face stands for the whole of its plane, so it counts only when it is this near to its place.
constexpr float kTurnBeforeOpening = 0.5F;  // rad

// The vertex, the edge or the face of a shape that lies farthest along a direction.
struct Feature {
  int dimensions = 0;
  Vec3 edge;
};

Feature FeatureOf(const PlacedShape& shape, const Vec3& direction) {
  const Geometry& geometry = *shape.geometry;
  if (IsSurface(geometry.kind)) return {2};
  const Vec3 local = Unrotate(shape.rotation, direction);
  if (geometry.kind == ShapeKind::kCylinder) {
    if (local.x * local.x + local.z * local.z < kTie * kTie) return {2};
    if (std::fabs(local.y) > kTie) return {};
    return {1, ToMatrix(shape.rotation).y};
  }
  const Polytope& core = geometry.core;
  const float least = SupportDistance(core, local) - kTie * geometry.inner_radius;
  BoundedList<uint8_t, 3> farthest;
  ListVerticesUpTo(core.vertex_lanes, core.vertices.size(), -local, -least, farthest);
  if (farthest.size() != 2) return {farthest.full() ? 2 : 0};
  const Vec3 step = core.vertices[farthest[1]] - core.vertices[farthest[0]];
  if (step == Vec3{}) return {};
  const Feature feature = {1, Rotate(shape.rotation, Normalized(step))};
  // An edge that is shorter than the tie may point anywhere.
  return std::fabs(Dot(feature.edge, direction)) < kParallel ? feature : Feature{};
}

Vec3 Across(const Vec3& normal, const Vec3& edge) {
  return Normalized(edge - Dot(edge, normal) * normal);
}

// The levers are along the tangents, so they must turn too if the points are to stay.
void SetTangent(const Vec3& tangent, Manifold& manifold) {
  const float cosine = Dot(tangent, manifold.tangent);
  const float sine = Dot(tangent, Cross(manifold.normal, manifold.tangent));
  for (uint32_t i = 0; i < manifold.count; ++i) {
    const float lever1 = manifold.lever1[i], lever2 = manifold.lever2[i];
    manifold.lever1[i] = cosine * lever1 + sine * lever2;
    manifold.lever2[i] = cosine * lever2 - sine * lever1;
  }
  manifold.tangent = tangent;
}

TurningRecord::Side SideOf(const State& state, uint32_t slot, uint32_t part, float seconds,
                           const Vec3& normal) {
  const Body& body = state.bodies[slot];
  const Quat rotation = SteadyPose(state.motions[slot], seconds).rotation;
  const Geometry& geometry = GeometryOfPart(*body.geometry, part);
  TurningRecord::Side side = {.inverse_rotation = Conjugate(rotation),
                              .rounding = geometry.rounding};
  if (geometry.kind != ShapeKind::kCylinder) return side;
  const PlacedShape solid =
      PlacePart({body.geometry, -Rotate(rotation, body.local_center), rotation}, part);
  side.center = solid.position;
  side.axis = ToMatrix(solid.rotation).y;
  const bool tilted = LengthSquared(Cross(side.axis, normal)) > kTilted * kTilted;
  side.tilted = tilted ? 1 : 0;
  side.radial = tilted ? Across(side.axis, normal) : Perpendicular(side.axis);
  return side;
}

}  // namespace

void FindEdges(const PlacedShape& a, const PlacedShape& b, bool a_leads, Manifold& manifold) {
  const Vec3& normal = manifold.normal;
  ManifoldEdges& edges = manifold.edges;
  // A surface is taken for a face, unless a face of B meets one of its edges or corners.
  const bool may_be_ridge = IsSurface(a.geometry->kind) && manifold.count < 3;
  std::pair lead = {FeatureOf(a, normal), Carrier::kA};
  std::pair other = {Feature{}, Carrier::kB};
  if (lead.first.dimensions < 2 || !a_leads || may_be_ridge) {
    other.first = FeatureOf(b, -normal);
    const int tie_break = a_leads && !may_be_ridge ? 0 : 1;
    if (other.first.dimensions + tie_break > lead.first.dimensions) std::swap(lead, other);
  }
  if (lead.first.dimensions == 1) SetTangent(Across(normal, lead.first.edge), manifold);
  edges.edge = Cross(normal, manifold.tangent);
  if (lead.first.dimensions == 0) return;
  edges.of_tangent = lead.second;
  if (lead.first.dimensions == 2) {
    edges.of_edge = lead.second;
  } else if (const float sine = Dot(other.first.edge, edges.edge); std::fabs(sine) > kParallel) {
    edges.edge = Across(normal, std::copysign(1.0F, sine) * other.first.edge);
    edges.of_edge = other.second;
  }
}

TurningRecord TurningRecordOf(const SolveContext& context, const Manifold& manifold, uint32_t a,
                              uint32_t b) {
  TAUT_ASSERT(manifold.turns());
  const State& state = *context.state;
  const ManifoldEdges& edges = manifold.edges;
  const float seconds =
      state.tick_seconds() * static_cast<float>(edges.time) / ManifoldEdges::kTimeSteps;
  const auto is = [](Carrier carrier, Carrier body) { return carrier == body ? 1.0F : 0.0F; };
  TurningRecord record = {
      .a = SideOf(state, a, manifold.part_a, seconds, manifold.normal),
      .b = SideOf(state, b, manifold.part_b, seconds, manifold.normal),
      .edge = edges.edge,
      .offset =
          (state.motions[b].center + manifold.arm_b) - (state.motions[a].center + manifold.arm_a),
      .carriers = {is(edges.of_tangent, Carrier::kA), is(edges.of_tangent, Carrier::kB),
                   is(edges.of_edge, Carrier::kA), is(edges.of_edge, Carrier::kB)}};
  if (edges.of_tangent == Carrier::kWorld) return record;
  const uint32_t carrier = edges.of_tangent == Carrier::kA ? a : b;
  const float window =
      context.h + kTurnBeforeOpening / Max(Length(state.motions[carrier].angular_velocity), 1e-3F);
  record.opens = seconds - window;
  record.closes = seconds + window;
  (carrier == a ? record.a : record.b).reach = state.bodies[carrier].outer_radius + kClosedGap;
  return record;
}

SubstepPose SteadyPose(const BodyMotion& motion, float seconds) {
  const Vec3 turn = seconds * motion.angular_velocity;
  return {
      {seconds * motion.linear_velocity, turn},
      turn == Vec3{} ? motion.rotation : Normalized(FromRotationVector(turn) * motion.rotation)};
}

}  // namespace taut
