#include "solver/narrow_phase/compound_manifolds.h"

#include <algorithm>
#include <span>
#include <tuple>

#include "absl/container/inlined_vector.h"
#include "solver/core/work_meter.h"
#include "solver/geometry/compound.h"
#include "solver/geometry/materials.h"
#include "solver/narrow_phase/face_clip.h"
#include "solver/narrow_phase/manifold_merger.h"
#include "solver/narrow_phase/seams.h"

namespace taut {
namespace {

constexpr float kSameNormal = 1e-3F;  // rad
constexpr float kSlightTilt = 0.2F;   // rad
// Past this many manifolds, it matters more to have few than that each can roll.
constexpr int kManyManifolds = 16;
// The radius over which KeepBestPoints may prefer a point for its place, to a deeper one.
constexpr float kTieRadius = 0.1F;  // m

std::span<LocalManifold> ManifoldsOf(Collision& result) {
  return std::span(result.manifolds).first(result.count);
}

// A manifold without points has been dropped.
void RemoveDropped(Collision& result) {
  const auto dropped = [](const LocalManifold& manifold) { return manifold.count == 0; };
  const std::span<LocalManifold> manifolds = ManifoldsOf(result);
  result.count = static_cast<int>(std::remove_if(manifolds.begin(), manifolds.end(), dropped) -
                                  manifolds.begin());
}

// The seams of the compound on one side. The plane of a manifold holds off all of a convex shape,
// so that cannot reach another child which is flush with the plane, and would only catch on its
// edge.
class Seams {
 public:
  Seams(const CollideQuery& query, bool of_a)
      : compound_(of_a ? query.a : query.b),
        other_(of_a ? *query.b.geometry : *query.a.geometry),
        own_part_(of_a ? &LocalManifold::part_a : &LocalManifold::part_b),
        other_part_(of_a ? &LocalManifold::part_b : &LocalManifold::part_a),
        outward_(of_a ? 1 : -1),
        travel_(query.travel) {}

  void Smooth(std::span<LocalManifold> manifolds) const {
    if (compound_.geometry->kind != ShapeKind::kCompound || IsSurface(other_.kind)) return;
    absl::InlinedVector<Plane, kManyManifolds> planes;
    for (const LocalManifold& manifold : manifolds) {
      const Vec3 up = Unrotate(compound_.rotation, outward_ * manifold.normal);
      planes.push_back({manifold, up, TopOf(manifold, up)});
    }
    for (size_t i = 0; i < manifolds.size(); ++i) {
      if (std::ranges::any_of(planes, [&](const Plane& face) { return Buries(face, planes[i]); }))
        manifolds[i].count = 0;
    }
  }

 private:
  // In the compound's frame. It touches the manifold's own child.
  struct Plane {
    const LocalManifold& manifold;
    Vec3 up;
    float level;
  };

  float TopOf(const LocalManifold& manifold, const Vec3& up) const {
    const Compound::Child& child = compound_.geometry->compound->children[manifold.*own_part_];
    return Dot(up, child.position) + child.geometry.rounding +
           SupportDistance(child.geometry.core,
                           IsZero(VectorPart(child.rotation)) ? up : Unrotate(child.rotation, up));
  }

  // How far the child of `other` rises above the plane.
  float Rise(const Plane& plane, const Plane& other) const {
    return TopOf(other.manifold, plane.up) - plane.level;
  }

  // The least distance between their points on the other shape.
  float NearestPoints(const LocalManifold& one, const LocalManifold& other) const {
    const auto place = [&](const LocalManifold& manifold, int i) {
      if (outward_ < 0) return manifold.points[i];
      return manifold.points[i] + manifold.separations[i] * manifold.normal -
             manifold.time * travel_;
    };
    float least = kInfinity;
    for (int i = 0; i < one.count; ++i) {
      for (int j = 0; j < other.count; ++j)
        least = Min(least, Length(place(one, i) - place(other, j)));
    }
    return least;
  }

  bool Buries(const Plane& face_plane, const Plane& edge_plane) const {
    const LocalManifold& face = face_plane.manifold;
    const LocalManifold& edge = edge_plane.manifold;
    if (face.count == 0 || face.*other_part_ != edge.*other_part_) return false;
    const float tilt = Length(face.normal - edge.normal);
    // A plank that comes down on a row of slats needs them all. A ball's next contact is close by.
    const Geometry& visitor = GeometryOfPart(other_, edge.*other_part_);
    const float radius = visitor.rounding + visitor.core.disc_radius;
    if (tilt < kSameNormal || (tilt <= kSlightTilt && radius == 0)) return false;
    const float rise = Rise(face_plane, edge_plane);
    if (std::fabs(rise) > kFlush || rise > Rise(edge_plane, face_plane)) return false;
    return tilt > kSlightTilt || NearestPoints(face, edge) < 2 * radius * tilt;
  }

  const PlacedShape& compound_;
  const Geometry& other_;
  uint32_t LocalManifold::*own_part_;
  uint32_t LocalManifold::*other_part_;
  float outward_;
  Vec3 travel_;
};

// The least separation after the travel.
float LeastEnd(const LocalManifold& manifold, const Vec3& travel) {
  return std::ranges::min(std::span(manifold.separations).first(manifold.count)) +
         (1 - manifold.time) * Dot(manifold.normal, travel);
}

bool MayMerge(const CollideQuery& query, const LocalManifold& one, const LocalManifold& other,
              float cosine) {
  const auto same = [](const PlacedShape& shape, uint32_t part, uint32_t other_part) {
    return SameMaterial(MaterialOf(*shape.geometry, part), MaterialOf(*shape.geometry, other_part));
  };
  return NormalsMayMerge(one.normal, other.normal, query.travel, cosine) &&
         same(query.a, one.part_a, other.part_a) && same(query.b, one.part_b, other.part_b);
}

// Of a disc that all the chosen manifolds are on, as when it lies across tiles; otherwise 0.
float SharedRimRadius(const CollideQuery& query, std::span<const LocalManifold> manifolds,
                      auto chosen) {
  const auto of_side = [&](const PlacedShape& shape, uint32_t LocalManifold::*part) {
    const auto differs = [&](const LocalManifold& manifold) {
      return manifold.*part != manifolds[0].*part && chosen(manifold);
    };
    const float radius = RimRadius(GeometryOfPart(*shape.geometry, manifolds[0].*part));
    // The points of a small body on a wide cap are its own corners, and not the rim's.
    const float reach = (&shape == &query.a ? query.b : query.a).geometry->outer_radius;
    const bool counts = radius > 0 && radius <= reach;
    return counts && std::ranges::none_of(manifolds, differs) ? radius : 0;
  };
  return RimRadius(of_side(query.a, &LocalManifold::part_a),
                   of_side(query.b, &LocalManifold::part_b));
}

// The first manifold takes the best points of all that are like it, and they are dropped. The
// solver takes the points of one manifold together, so a table that lands flat is stopped flat.
void MergeIntoFirst(const CollideQuery& query, std::span<LocalManifold> manifolds, float cosine) {
  LocalManifold& first = manifolds[0];
  const auto alike = [&](const LocalManifold& manifold) {
    return manifold.count > 0 && MayMerge(query, first, manifold, cosine);
  };
  if (first.count == 0 || std::ranges::none_of(manifolds.subspan(1), alike)) return;
  const Geometry& a = *query.a.geometry;
  const Geometry& b = *query.b.geometry;
  const float size = IsSurface(a.kind) ? b.inner_radius : Min(a.inner_radius, b.inner_radius);
  const PointChoice choice = {.tie = Min(kTieRadius / Min(a.outer_radius, b.outer_radius), 1),
                              .rim_radius = SharedRimRadius(query, manifolds, alike)};
  ManifoldPoints points;
  for (LocalManifold& manifold : manifolds) {
    if (!alike(manifold)) continue;
    const Vec3 advance = (first.time - manifold.time) * query.travel;
    for (int i = 0; i < manifold.count; ++i) {
      if (points.full()) points.Shrink(KeepBestPoints(points, first.normal, size, choice));
      const Vec3 on_b = manifold.points[i] + manifold.separations[i] * manifold.normal + advance;
      const float separation = manifold.separations[i] + Dot(manifold.normal, advance);
      points.Add({on_b - separation * first.normal, separation});
    }
    manifold.count = 0;
  }
  first.count = KeepBestPoints(points, first.normal, size, choice);
  for (int i = 0; i < first.count; ++i) {
    first.points[i] = points[i].point;
    first.separations[i] = points[i].separation;
  }
}

}  // namespace

void ReduceManifolds(const CollideQuery& query, Collision& result) {
  SpendWork(static_cast<size_t>(result.count) * result.count / 8);
  const auto tilted = [&](const LocalManifold& manifold) {
    return Length(manifold.normal - result.manifolds[0].normal) > kSameNormal / 2;
  };
  if (std::ranges::any_of(ManifoldsOf(result), tilted)) {
    for (const bool of_a : {true, false}) {
      if (of_a && query.neighbors != nullptr) continue;  // SmoothSeam has seen to it
      Seams(query, of_a).Smooth(ManifoldsOf(result));
      RemoveDropped(result);
    }
  }

  // No two manifolds have the same key, so the order is the same with every standard library.
  const std::span<LocalManifold> manifolds = ManifoldsOf(result);
  std::ranges::sort(manifolds, {}, [&](const LocalManifold& manifold) {
    return std::tuple(LeastEnd(manifold, query.travel), manifold.part_a, manifold.part_b,
                      manifold.normal.x, manifold.normal.y, manifold.normal.z);
  });
  const float cosine = result.count > kManyManifolds ? kMergeCosine : kRollingMergeCosine;
  for (size_t i = 0; i < manifolds.size(); ++i) MergeIntoFirst(query, manifolds.subspan(i), cosine);
  RemoveDropped(result);
  result.count = std::min(result.count, kMaxCompoundManifolds);
}

}  // namespace taut
