#include "solver/collision/narrow/compound_patches.h"

#include <algorithm>
#include <span>
#include <tuple>

#include "solver/collision/narrow/face_clip.h"
#include "solver/collision/narrow/patch_merger.h"
#include "solver/geometry/compound.h"
#include "solver/geometry/materials.h"

namespace taut {
namespace {

constexpr float kFlush = 1e-3F;       // m
constexpr float kSameNormal = 1e-3F;  // rad
constexpr float kSlightTilt = 0.2F;   // rad
// Past this many patches, it matters more to have few than that each can roll.
constexpr int kManyPatches = 16;
// The radius over which KeepBestPoints may prefer a point for its place, to a deeper one.
constexpr float kTieRadius = 0.1F;  // m

std::span<Patch> PatchesOf(Collision& result) {
  return std::span(result.patches).first(result.count);
}

// A patch without points has been dropped.
void RemoveDropped(Collision& result) {
  const auto dropped = [](const Patch& patch) { return patch.count == 0; };
  const std::span<Patch> patches = PatchesOf(result);
  result.count =
      static_cast<int>(std::remove_if(patches.begin(), patches.end(), dropped) - patches.begin());
}

// The seams of the compound on one side. The plane of a patch holds off all of a convex shape, so
// that cannot reach another child which is flush with the plane, and would only catch on its edge.
class Seams {
 public:
  Seams(const CollideQuery& query, bool of_a)
      : compound_(of_a ? query.a : query.b),
        other_(of_a ? *query.b.geometry : *query.a.geometry),
        own_part_(of_a ? &Patch::part_a : &Patch::part_b),
        other_part_(of_a ? &Patch::part_b : &Patch::part_a),
        outward_(of_a ? 1 : -1),
        travel_(query.travel) {}

  void Smooth(std::span<Patch> patches) const {
    if (compound_.geometry->kind != ShapeKind::kCompound || IsSurface(other_.kind)) return;
    for (Patch& edge : patches) {
      if (std::ranges::any_of(patches, [&](const Patch& face) { return Buries(face, edge); })) {
        edge.count = 0;
      }
    }
  }

 private:
  // How far the child of `patch` rises above that of `plane`, along the latter's normal.
  float Rise(const Patch& plane, const Patch& patch) const {
    const Vec3 up = Unrotate(compound_.rotation, outward_ * plane.normal);
    const auto top = [&](const Patch& of) {
      const Compound::Child& child = compound_.geometry->compound->children[of.*own_part_];
      return Dot(up, child.position) + child.geometry.rounding +
             FurthestReach(child.geometry.core, Unrotate(child.rotation, up));
    };
    return top(patch) - top(plane);
  }

  // The least distance between their points on the other shape.
  float NearestPoints(const Patch& one, const Patch& other) const {
    const auto place = [&](const Patch& patch, int i) {
      if (outward_ < 0) return patch.points[i];
      return patch.points[i] + patch.separations[i] * patch.normal - patch.time * travel_;
    };
    float least = kInfinity;
    for (int i = 0; i < one.count; ++i) {
      for (int j = 0; j < other.count; ++j)
        least = Min(least, Length(place(one, i) - place(other, j)));
    }
    return least;
  }

  bool Buries(const Patch& face, const Patch& edge) const {
    if (face.count == 0 || face.*other_part_ != edge.*other_part_) return false;
    const float tilt = Length(face.normal - edge.normal);
    if (tilt < kSameNormal) return false;
    const float rise = Rise(face, edge);
    if (std::fabs(rise) > kFlush || rise > Rise(edge, face)) return false;
    // A plank that comes down on a row of slats needs them all. A ball's next contact is close by.
    const Geometry& visitor = GeometryOfPart(other_, edge.*other_part_);
    const float radius = visitor.rounding + visitor.core.disc_radius;
    return tilt > kSlightTilt || NearestPoints(face, edge) < 2 * radius * tilt;
  }

  const PlacedShape& compound_;
  const Geometry& other_;
  uint32_t Patch::*own_part_;
  uint32_t Patch::*other_part_;
  float outward_;
  Vec3 travel_;
};

// The least separation after the travel.
float LeastEnd(const Patch& patch, const Vec3& travel) {
  return std::ranges::min(std::span(patch.separations).first(patch.count)) +
         (1 - patch.time) * Dot(patch.normal, travel);
}

bool MayMerge(const CollideQuery& query, const Patch& one, const Patch& other, float cosine) {
  const auto same = [](const PlacedShape& shape, uint32_t part, uint32_t other_part) {
    return SameMaterial(MaterialOf(*shape.geometry, part), MaterialOf(*shape.geometry, other_part));
  };
  return NormalsMayMerge(one.normal, other.normal, query.travel, cosine) &&
         same(query.a, one.part_a, other.part_a) && same(query.b, one.part_b, other.part_b);
}

// The first patch takes the best points of all that are like it, and they are dropped. The solver
// takes the points of one patch together, so a table that lands flat is stopped flat.
void MergeIntoFirst(const CollideQuery& query, std::span<Patch> patches, float cosine) {
  Patch& first = patches[0];
  const auto alike = [&](const Patch& patch) {
    return patch.count > 0 && MayMerge(query, first, patch, cosine);
  };
  if (first.count == 0 || std::ranges::none_of(patches.subspan(1), alike)) return;
  const Geometry& a = *query.a.geometry;
  const Geometry& b = *query.b.geometry;
  const float size = IsSurface(a.kind) ? b.inner_radius : Min(a.inner_radius, b.inner_radius);
  const PointChoice choice = {.tie = Min(kTieRadius / Min(a.outer_radius, b.outer_radius), 1)};
  PatchPoints points;
  for (Patch& patch : patches) {
    if (!alike(patch)) continue;
    const Vec3 advance = (first.time - patch.time) * query.travel;
    for (int i = 0; i < patch.count; ++i) {
      if (points.full()) points.Shrink(KeepBestPoints(points, first.normal, size, choice));
      const Vec3 on_b = patch.points[i] + patch.separations[i] * patch.normal + advance;
      const float separation = patch.separations[i] + Dot(patch.normal, advance);
      points.Add({on_b - separation * first.normal, separation});
    }
    patch.count = 0;
  }
  first.count = KeepBestPoints(points, first.normal, size, choice);
  for (int i = 0; i < first.count; ++i) {
    first.points[i] = points[i].point;
    first.separations[i] = points[i].separation;
  }
}

}  // namespace

void TidyPatches(const CollideQuery& query, Collision& result) {
  const auto tilted = [&](const Patch& patch) {
    return Length(patch.normal - result.patches[0].normal) > kSameNormal / 2;
  };
  if (std::ranges::any_of(PatchesOf(result), tilted)) {
    for (const bool of_a : {true, false}) {
      Seams(query, of_a).Smooth(PatchesOf(result));
      RemoveDropped(result);
    }
  }

  // No two patches have the same key, so the order is the same with every standard library.
  const std::span<Patch> patches = PatchesOf(result);
  std::ranges::sort(patches, {}, [&](const Patch& patch) {
    return std::tuple(LeastEnd(patch, query.travel), patch.part_a, patch.part_b, patch.normal.x,
                      patch.normal.y, patch.normal.z);
  });
  const float cosine = result.count > kManyPatches ? kMergeCosine : kRollingMergeCosine;
  for (size_t i = 0; i < patches.size(); ++i) MergeIntoFirst(query, patches.subspan(i), cosine);
  RemoveDropped(result);
  result.count = std::min(result.count, kMaxCompoundPatches);
}

}  // namespace taut
