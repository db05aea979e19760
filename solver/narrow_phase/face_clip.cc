#include "solver/narrow_phase/face_clip.h"

#include "solver/narrow_phase/cylinder.h"
#include "solver/narrow_phase/quad_overlap.h"

namespace taut {
namespace {

// By how much B's face must be better aligned, so that flush faces do not take turns.
constexpr float kPreferenceForA = 1e-3F;
// A share of the size.
constexpr float kMissedDepth = 1e-3F;

// What one shape turns to the other.
struct Side {
  const Polytope* polytope;
  const PolytopeFace* face = nullptr;  // none for a segment
  const Vec3x4* quad;
  float alignment = -1;

  Side(const Polytope& core, const Vec3& direction, const Vec3& point, float slack)
      : polytope(&core), quad(core.quads) {
    if (core.faces.empty()) return;
    const int index = FacingFace(core, direction, point, slack);
    face = &core.faces[index];
    quad += index;
    alignment = Dot(face->normal, direction);
  }

  int count() const { return face != nullptr ? face->count : 2; }
  const Vec3& corner(int i) const {
    return polytope->vertices[face != nullptr ? polytope->corners[face->first + i] : i];
  }
};

// Cuts `outline` to the prism that `base` sweeps along `direction`, all in the base's frame.
void ClipToPrism(const Side& base, const Vec3& direction, float rim, ClippedOutline& outline) {
  const Vec3* from = &base.corner(base.count() - 1);
  for (int i = 0; i < base.count(); ++i) {
    const Vec3* to = &base.corner(i);
    const Vec3 outward = Cross(*to - *from, direction);
    outline.Clip(outward, Dot(outward, *from) + rim * Dot(Abs(outward), Splat(1)));
    from = to;
  }
}

// For faces with any number of corners.
void ClipOutlines(const CorePair& pair, const ShapeDistance& gap, const Side& a, const Side& b,
                  bool on_a, float rim, float limit, ManifoldPoints& points) {
  const float rounding = pair.rounding_a + pair.rounding_b;
  const Side& base = on_a ? a : b;
  ClippedOutline outline;
  if (on_a) {
    for (int i = 0; i < b.count(); ++i) {
      outline.Add(Rotate(pair.rotation_b, b.corner(i)) - pair.origin_a);
    }
  } else {
    for (int i = 0; i < a.count(); ++i) {
      outline.Add(Unrotate(pair.rotation_b, a.corner(i) + pair.origin_a));
    }
  }
  ClipToPrism(base, on_a ? gap.normal : Unrotate(pair.rotation_b, -gap.normal), rim, outline);

  const float stretch = 1 / base.alignment;
  for (const Vec3& corner : outline.corners()) {
    const float height = (Dot(base.face->normal, corner) - base.face->offset) * stretch;
    if (height - rounding > limit) continue;
    const Vec3 on_core =
        on_a ? corner + pair.origin_a - height * gap.normal : Rotate(pair.rotation_b, corner);
    points.Add({on_core + pair.rounding_a * gap.normal, Max(height - rounding, gap.separation)});
  }
}

void ClipQuads(const CorePair& pair, const ShapeDistance& gap, const Side& a, const Side& b,
               bool on_a, float rim, float limit, ManifoldPoints& points) {
  const auto normal_of = [](const Side& side) {
    return side.face != nullptr ? side.face->normal : Vec3{};
  };
  const std::array<Quad, 2> quads = {
      Quad{*a.quad + Splat4(pair.origin_a), normal_of(a), a.alignment, a.count()},
      Quad{Rotate(pair.rotation_b, *b.quad), Rotate(pair.rotation_b, normal_of(b)), b.alignment,
           b.count()}};
  const int base = on_a ? 0 : 1;
  const float rounding = pair.rounding_a + pair.rounding_b;
  const QuadOverlap overlap(quads[base], quads[1 - base],
                            static_cast<float>(1 - 2 * base) * gap.normal, rim, limit + rounding);
  const auto descent = static_cast<float>(1 - base);
  overlap.ForEach([&](const Vec3& corner, float height) {
    points.Add({corner + (pair.rounding_a - descent * height) * gap.normal,
                Max(height - rounding, gap.separation)});
  });
}

}  // namespace

void AddFacePoints(const CorePair& pair, const ShapeDistance& gap, float rim, float limit,
                   ManifoldPoints& points) {
  const float slack = FaceSlack(pair);
  const Vec3 point_b =
      gap.point + (gap.separation + pair.rounding_a + pair.rounding_b) * gap.normal;
  const Side a(*pair.a, gap.normal, gap.point - pair.origin_a, slack);
  const Side b(*pair.b, Unrotate(pair.rotation_b, -gap.normal), Unrotate(pair.rotation_b, point_b),
               slack);
  if (Max(a.alignment, b.alignment) < kLeastFaceAlignment) return;
  const bool on_a = a.alignment + kPreferenceForA >= b.alignment;
  if (a.count() <= 4 && b.count() <= 4) {
    ClipQuads(pair, gap, a, b, on_a, rim, limit, points);
  } else {
    ClipOutlines(pair, gap, a, b, on_a, rim, limit, points);
  }
}

void ClippedOutline::Clip(const Vec3& normal, float offset) {
  const ClipOutline& in = outlines_[current_];
  if (in.empty()) return;
  current_ ^= 1;
  ClipOutline& out = outlines_[current_];
  out.Clear();
  const Vec3* from = &in[in.size() - 1];
  float from_height = Dot(normal, *from) - offset;
  // A segment has no edge that leads back to its start.
  bool joined = in.size() > 2;
  for (const Vec3& to : in) {
    const float to_height = Dot(normal, to) - offset;
    if (joined && (from_height > 0) != (to_height > 0)) {
      out.Add(*from + (from_height / (from_height - to_height)) * (to - *from));
    }
    if (to_height <= 0) out.Add(to);
    from = &to;
    from_height = to_height;
    joined = true;
  }
}

void FindManifoldPoints(const CorePair& pair, const ShapeDistance& gap, float limit,
                        ManifoldPoints& points) {
  if (pair.a->vertices.size() > 1 && pair.b->vertices.size() > 1) {
    const float rim = pair.rounding_a + pair.rounding_b > 0 ? kRoundRim : kFlatRim;
    if (HasCylinder(pair)) {
      AddCylinderPoints(pair, gap, limit, points);
    } else {
      AddFacePoints(pair, gap, rim * pair.size, limit, points);
    }
  }
  float lowest = kInfinity;
  for (const ManifoldPoint& point : points) lowest = Min(lowest, point.separation);
  if (lowest > gap.separation + kMissedDepth * pair.size + pair.noise) {
    points.Add({gap.point + pair.rounding_a * gap.normal, gap.separation});
  }
  points.Shrink(KeepBestPoints(points, gap.normal, pair.size, {.rim_radius = pair.rim_radius}));
}

}  // namespace taut
