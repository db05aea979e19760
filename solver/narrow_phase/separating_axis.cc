#include "solver/narrow_phase/bounded_list.h"
#include "solver/narrow_phase/core_pair.h"

namespace taut {
namespace {

// Edges whose angle has a smaller squared sine give no axis of their own.
constexpr float kParallel = 1e-10F;

struct AxisContest {
  const CorePair& pair;
  absl::FunctionRef<bool(const Vec3&)> allowed;
  ShapeDistance best = {{0, 1, 0}, -kInfinity};

  void Offer(const Vec3& axis) {
    const float overlap = SupportDistance(*pair.a, axis) + Dot(pair.origin_a, axis) +
                          SupportDistance(*pair.b, Unrotate(pair.rotation_b, -axis));
    if (-overlap > best.separation && allowed(axis)) best = {axis, -overlap};
  }
};

// Four edges, and the ways from each to its wings.
struct Edges4 {
  Vec3x4 along, left, right;
};

// Spare lanes repeat the last edge.
Edges4 GatherEdges(const Polytope& polytope, size_t first) {
  Edges4 edges = {};
  for (int lane = 0; lane < 4; ++lane) {
    const PolytopeEdge& edge = polytope.edges[std::min(first + lane, polytope.edges.size() - 1)];
    const Vec3& from = polytope.vertices[edge.from];
    SetLane(edges.along, lane, polytope.vertices[edge.to] - from);
    SetLane(edges.left, lane, polytope.vertices[edge.wings[0]] - from);
    SetLane(edges.right, lane, polytope.vertices[edge.wings[1]] - from);
  }
  return edges;
}

// Two edges give an axis only if the plane along both has A's wings on one side and B's on the
// other, which is so for few pairs.
void OfferEdgeAxes(const CorePair& pair, AxisContest& contest) {
  BoundedList<Edges4, 3 * limits::kMaxHullVertices / 4> edges_of_b;
  for (size_t first = 0; first < pair.b->edges.size(); first += 4) {
    const Edges4 edges = GatherEdges(*pair.b, first);
    edges_of_b.Add({Rotate(pair.rotation_b, edges.along), Rotate(pair.rotation_b, edges.left),
                    Rotate(pair.rotation_b, edges.right)});
  }
  for (const PolytopeEdge& edge : pair.a->edges) {
    const Vec3& from = pair.a->vertices[edge.from];
    const Vec3 along = pair.a->vertices[edge.to] - from;
    const Vec3 left = pair.a->vertices[edge.wings[0]] - from;
    const Vec3 right = pair.a->vertices[edge.wings[1]] - from;
    for (const Edges4& other : edges_of_b) {
      const Vec3x4 axes = Cross(Splat4(along), other.along);
      const Float4 a_left = Dot(axes, left);
      const Float4 a_right = Dot(axes, right);
      const Float4 b_left = -Dot(axes, other.left);
      const Float4 b_right = -Dot(axes, other.right);
      const unsigned forward = LaneBits(Max(Max(a_left, a_right), Max(b_left, b_right)) <= 0);
      const unsigned backward = LaneBits(Min(Min(a_left, a_right), Min(b_left, b_right)) >= 0);
      for (unsigned bits = forward | backward << 4; bits != 0; bits &= bits - 1) {
        const int bit = std::countr_zero(bits);
        const Vec3 axis = LaneOf(axes, bit % 4);
        const float scale = LengthSquared(along) * LengthSquared(LaneOf(other.along, bit % 4));
        if (LengthSquared(axis) <= kParallel * scale + 1e-30F) continue;
        contest.Offer(Normalized(bit < 4 ? axis : -axis));
      }
    }
  }
}

// The caps, and the side where it is nearest each vertex of the other core.
void OfferCylinderAxes(const CorePair& pair, AxisContest& contest) {
  const auto offer_across = [&](const Vec3& axis, const Vec3& towards_b) {
    const Vec3 across = Cross(Cross(axis, towards_b), axis);
    if (LengthSquared(across) > 1e-20F) contest.Offer(Normalized(across));
  };
  if (pair.a->disc_radius > 0) {
    for (const float sign : {1.0F, -1.0F}) contest.Offer({0, sign, 0});
    for (const Vec3& vertex : pair.b->vertices) {
      offer_across({0, 1, 0}, Rotate(pair.rotation_b, vertex) - pair.origin_a);
    }
  }
  if (pair.b->disc_radius > 0) {
    for (const float sign : {1.0F, -1.0F}) contest.Offer(sign * pair.rotation_b.y);
    for (const Vec3& vertex : pair.a->vertices) {
      offer_across(pair.rotation_b.y, -(vertex + pair.origin_a));
    }
  }
}

}  // namespace

ShapeDistance MinimumPenetration(const CorePair& pair,
                                 absl::FunctionRef<bool(const Vec3&)> allowed) {
  AxisContest contest = {pair, allowed};
  for (const PolytopeFace& face : pair.a->faces) contest.Offer(face.normal);
  for (const PolytopeFace& face : pair.b->faces) {
    contest.Offer(-Rotate(pair.rotation_b, face.normal));
  }
  OfferEdgeAxes(pair, contest);
  OfferCylinderAxes(pair, contest);
  if (pair.a->faces.empty() && pair.b->faces.empty()) {
    // Points and parallel segments part in any direction across the segments, which run along Y.
    contest.Offer({1, 0, 0});
    contest.Offer(Perpendicular(pair.rotation_b.y));
  }
  return contest.best;
}

}  // namespace taut
