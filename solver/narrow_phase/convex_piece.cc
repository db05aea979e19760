#include "solver/narrow_phase/convex_piece.h"

#include "solver/narrow_phase/cylinder.h"

namespace taut {

PieceFace ConvexPiece::Face(int index) const {
  if (core->disc_radius > 0) {
    const Vec3 normal = index == 0 ? -rotation.y : rotation.y;
    return {normal, Dot(normal, origin) + core->vertices[1].y, index};
  }
  const Vec3 normal = Rotate(rotation, core->faces[index].normal);
  return {normal, Dot(normal, origin) + core->faces[index].offset, index};
}

void ConvexPiece::AddSide(const Vec3& direction, float slack, ClippedOutline& outline) const {
  const Vec3 local = Unrotate(rotation, direction);
  if (core->disc_radius > 0) {
    for (const Vec3& corner : OutlineTowards(*core, local)) outline.Add(FromLocal(corner));
  } else if (core->faces.empty()) {
    for (const Vec3& vertex : core->vertices) outline.Add(FromLocal(vertex));
  } else {
    const PolytopeFace& face =
        core->faces[FacingFace(*core, local, SupportPoint(*core, local), slack)];
    for (const uint8_t corner : std::span(core->corners + face.first, face.count)) {
      outline.Add(FromLocal(core->vertices[corner]));
    }
  }
}

void ClipToFace(const ConvexPiece& piece, const PieceFace& face, float rim, const Vec3& near,
                absl::FunctionRef<bool(const Vec3&, const Vec3&)> open, ClippedOutline& outline) {
  const Polytope& core = *piece.core;
  if (core.disc_radius > 0) {
    const Vec3 local = piece.ToLocal(near);
    const Vec3 center = core.vertices[face.index];
    const float run = Length(Vec3{local.x, 0, local.z});
    const Vec3 towards = {local.x, std::copysign(2 * run + 1e-10F, center.y), local.z};
    for (const Vec3& spoke : OutlineTowards(core, Normalized(towards))) {
      const Vec3 corner = piece.FromLocal(spoke);
      const Vec3 outward = Rotate(piece.rotation, Normalized(spoke - center));
      if (!open(corner, corner)) outline.Clip(outward, Dot(outward, corner) + rim);
    }
    return;
  }
  const PolytopeFace& polygon = core.faces[face.index];
  const std::span<const uint8_t> corners(core.corners + polygon.first, polygon.count);
  Vec3 from = piece.FromLocal(core.vertices[corners.back()]);
  for (const uint8_t corner : corners) {
    const Vec3 to = piece.FromLocal(core.vertices[corner]);
    const Vec3 outward = Cross(to - from, face.normal);
    if (!open(from, to)) outline.Clip(outward, Dot(outward, from) + rim * Length(outward));
    from = to;
  }
}

}  // namespace taut
