// Walks over the parts of a shape, in its own frame. Those with a probe visit at least the parts
// that it could meet within `limit`, which a visit may lower.
#ifndef TAUT_SOLVER_QUERIES_SHAPE_PARTS_H_
#define TAUT_SOLVER_QUERIES_SHAPE_PARTS_H_

#include <bit>
#include <cstdint>
#include <optional>
#include <utility>

#include "solver/core/work_meter.h"
#include "solver/geometry/compound.h"
#include "solver/geometry/triangle_mesh.h"
#include "solver/queries/convex.h"
#include "solver/queries/field_walk.h"
#include "solver/queries/nearest_first.h"
#include "solver/queries/probes.h"
#include "solver/queries/shape_queries.h"

namespace taut {

inline WideFrame FrameOf(const Compound::Child& child) {
  return FrameAt(Widen(child.position), child.rotation);
}
inline WideFrame FrameOf(const Placement& shape) { return FrameAt(shape.position, shape.rotation); }

// As WalkNearestFirst takes it.
template <typename Probe>
struct ProbedMeshTree {
  static constexpr int kMaxDepth = MeshTree::kMaxDepth;
  static_assert(offsetof(MeshTree::Node, max) == sizeof(Vec3x4));

  static bool IsLeaf(uint32_t link) { return (link & MeshTree::kLeaf) != 0; }
  [[gnu::always_inline]] std::array<Float4, 1> Entries(uint32_t link) const {
    return {probe.Entry({nodes + link})};
  }
  uint32_t Child(uint32_t link, uint32_t number) const { return nodes[link].links[number]; }

  const MeshTree::Node* nodes;
  const Probe& probe;
};

template <typename Probe>
void WalkTree(const MeshTree& tree, const Probe& probe, const float& limit, auto visit) {
  const ProbedMeshTree<Probe> probed = {tree.nodes(), probe};
  // A short probe has one way down for most of the tree, and need not find the nearest there.
  uint32_t first = 0;
  while (!probed.IsLeaf(first)) {
    const unsigned near = LaneBits(probed.Entries(first)[0] <= limit);
    if (near == 0) return;
    if ((near & (near - 1)) != 0) break;
    first = probed.Child(first, std::countr_zero(near));
  }
  WalkNearestFirst(probed, first, limit, [&](uint32_t link) { MeshTree::VisitLeaf(link, visit); });
}

// Calls visit(corners, part).
void WalkTriangles(const Geometry& surface, const auto& probe, const float& limit, auto visit) {
  if (surface.kind == ShapeKind::kHeightField) {
    return WalkField(*surface.height_field, probe, limit, visit);
  }
  const TriangleMesh& mesh = *surface.mesh;
  WalkTree(mesh.tree, probe, limit, [&](uint32_t item) {
    const auto [a, b, c] = mesh.triangles[item].vertices;
    visit(Corners{mesh.vertices[a], mesh.vertices[b], mesh.vertices[c]}, mesh.given_index[item]);
  });
}

// Calls visit(convex, part). A convex shape is its own part 0, and needs no probe, so this takes a
// function that makes one.
void WalkParts(const Geometry& geometry, auto make_probe, const float& limit, auto visit) {
  if (IsConvex(geometry.kind)) return visit(Convex(geometry, WideFrame{}), 0);
  if (IsSurface(geometry.kind)) {
    return WalkTriangles(geometry, make_probe(), limit, [&](const Corners& corners, uint32_t part) {
      visit(Convex(corners), part);
    });
  }
  const Compound& compound = *geometry.compound;
  WalkTree(compound.tree, make_probe(), limit, [&](uint32_t item) {
    const Compound::Child& child = compound.children[compound.parts[item]];
    visit(Convex(child.geometry, FrameOf(child)), compound.parts[item]);
  });
}

// Calls visit(convex) for all of a solid, placed at `frame`.
void ForEachSolid(const Geometry& geometry, const WideFrame& frame, auto visit) {
  if (geometry.kind != ShapeKind::kCompound) return visit(Convex(geometry, frame));
  for (const Compound::Child& child : geometry.compound->children) {
    SpendWork(kWorkOfATriangle);
    visit(Convex(child.geometry, frame.Out(FrameOf(child))));
  }
}

// The nearest of the hits on a target's parts.
class NearestHit {
 public:
  explicit NearestHit(float max_distance) : reach_(max_distance) { hit_.distance = max_distance; }

  // For walks. A probe cannot tell depths of overlap apart, so it is never negative.
  const float& reach() const { return reach_; }
  const ShapeHit* hit() const { return found_ ? &hit_ : nullptr; }

  // Distances are compared as the caller will see them, so that equal ones are ties.
  bool Wants(double distance, uint32_t part) const {
    const auto rounded = static_cast<float>(distance);
    return rounded < hit_.distance || (rounded == hit_.distance && (!found_ || part < hit_.part));
  }

  void Offer(double distance, uint32_t part, const WideVec& point, const WideVec& normal,
             bool within_face = false) {
    if (!Wants(distance, part)) return;
    // Adding zero clears the sign of a negative zero.
    hit_ = {static_cast<float>(distance) + 0.0F, part, point, {}, within_face};
    normal_ = normal;
    reach_ = Max(hit_.distance, 0);
    found_ = true;
  }

  std::optional<ShapeHit> Result() const {
    if (!found_) return std::nullopt;
    return ShapeHit{hit_.distance, hit_.part, hit_.point, Narrow(normal_)};
  }
  // Takes the hit out of the target's frame.
  std::optional<ShapeHit> Result(const WideFrame& frame) const {
    if (!found_) return std::nullopt;
    return ShapeHit{hit_.distance, hit_.part, frame.PointOut(hit_.point),
                    Narrow(frame.VectorOut(normal_)), hit_.within_face};
  }
  const WideVec& normal() const { return normal_; }

 private:
  ShapeHit hit_;
  WideVec normal_ = {};
  float reach_;
  bool found_ = false;
};

// Offers each part's separation from `mover`.
void FindNearestPart(const Geometry& target, const Convex& mover, bool front_only,
                     NearestHit& nearest);

}  // namespace taut

#endif  // TAUT_SOLVER_QUERIES_SHAPE_PARTS_H_
