#include "solver/narrow_phase/nearby_pieces.h"

#include <algorithm>

#include "solver/geometry/compound.h"
#include "solver/geometry/surface.h"
#include "solver/narrow_phase/seams.h"

namespace taut {
namespace {

// Of one neighbour.
class PieceSearch {
 public:
  PieceSearch(const CollideQuery& query, const FixedNeighbors::Neighbor& neighbor, const Vec3& up,
              float level, absl::FunctionRef<bool(const NearbyPiece&)> accept)
      : query_(query),
        shape_(neighbor.shape),
        travel_(query.travel - neighbor.travel),
        position_(Unrotate(shape_.rotation, query.b.position - shape_.position)),
        up_(up),
        level_(level),
        accept_(accept) {}

  bool Run(float margin) const {
    const Geometry& geometry = *shape_.geometry;
    if (IsConvex(geometry.kind)) return OfferSolid(shape_, margin);
    const Aabb near = PathIn(shape_, margin);
    if (!Overlap(near, geometry.bounds)) return false;
    if (IsSurface(geometry.kind)) return OfferTriangles(near);
    bool taken = false;
    geometry.compound->Query(
        near, [&](uint32_t part) { taken = taken || OfferSolid(PlacePart(shape_, part), margin); });
    return taken;
  }

 private:
  Aabb PathIn(const PlacedShape& shape, float margin) const {
    const Aabb box =
        RotatedBounds(*query_.b.geometry, Conjugate(shape.rotation) * query_.b.rotation);
    const Vec3 position = Unrotate(shape.rotation, query_.b.position - shape.position);
    return Swept(Grown({box.min + position, box.max + position}, margin),
                 Unrotate(shape.rotation, travel_));
  }

  bool OfferSolid(const PlacedShape& shape, float margin) const {
    const Geometry& solid = *shape.geometry;
    const Quat& axes = query_.a.rotation;
    const ConvexPiece piece = {&solid.core, solid.rounding,
                               ToMatrix(Conjugate(axes) * shape.rotation),
                               Unrotate(axes, shape.position - query_.b.position)};
    return piece.Top(up_) > level_ && Overlap(PathIn(shape, margin), solid.bounds) &&
           accept_({piece, solid.bounds, Unrotate(axes, travel_)});
  }

  bool OfferTriangles(const Aabb& near) const {
    const Surface surface(*shape_.geometry);
    const Mat3 rotation = ToMatrix(Conjugate(query_.a.rotation) * shape_.rotation);
    const Vec3 up = Unrotate(rotation, up_);
    const Vec3 centroid =
        Unrotate(shape_.rotation, Rotate(query_.b.rotation, query_.b.geometry->centroid));
    const auto rises = [&](const Vec3& point) { return Dot(up, point) > level_; };
    bool taken = false;
    surface.Query(near, [&](const MeshTriangle& triangle, uint32_t /*item*/) {
      if (taken) return;
      const auto corner = [&](int i) { return surface.Vertex(triangle.vertices[i]) - position_; };
      const std::array<Vec3, 3> corners = {corner(0), corner(1), corner(2)};
      if (std::ranges::none_of(corners, rises) || Dot(triangle.normal, centroid - corners[0]) < 0)
        return;
      const TrianglePolytope polytope(corners, triangle.normal);
      const Aabb bounds = Union(Union(Aabb{corners[0], corners[0]}, corners[1]), corners[2]);
      taken = accept_(
          {{&polytope.view(), 0, rotation, {}}, bounds, Unrotate(query_.a.rotation, travel_)});
    });
    return taken;
  }

  const CollideQuery& query_;
  const PlacedShape& shape_;
  const Vec3 travel_;    // of B relative to it, along world axes
  const Vec3 position_;  // of B, in its frame
  const Vec3 up_;
  const float level_;
  const absl::FunctionRef<bool(const NearbyPiece&)> accept_;
};

}  // namespace

bool AnyPieceAbove(const CollideQuery& query, float margin, const Vec3& up, float level,
                   absl::FunctionRef<bool(const NearbyPiece&)> accept) {
  return std::ranges::any_of(query.neighbors->Find(),
                             [&](const FixedNeighbors::Neighbor& neighbor) {
                               return PieceSearch(query, neighbor, up, level, accept).Run(margin);
                             });
}

}  // namespace taut
