// A convex shape, a child or a triangle, placed in the frame that some routine works in.
#ifndef TAUT_SOLVER_NARROW_PHASE_CONVEX_PIECE_H_
#define TAUT_SOLVER_NARROW_PHASE_CONVEX_PIECE_H_

#include "solver/narrow_phase/face_clip.h"

namespace taut {

// A flat face: a polygon, or a cylinder's cap.
struct PieceFace {
  float HeightOf(const Vec3& point) const { return Dot(normal, point) - level; }

  Vec3 normal;
  float level = 0;
  int index = 0;
};

// A view.
struct ConvexPiece {
  Vec3 ToLocal(const Vec3& point) const { return Unrotate(rotation, point - origin); }
  Vec3 FromLocal(const Vec3& point) const { return origin + Rotate(rotation, point); }

  // The greatest and the least Dot(up, p) over the piece, for a unit vector.
  float Top(const Vec3& up) const {
    return Dot(up, origin) + SupportDistance(*core, Unrotate(rotation, up)) + rounding;
  }
  float Bottom(const Vec3& up) const { return -Top(-up); }

  int face_count() const {
    return core->disc_radius > 0 ? 2 : static_cast<int>(core->faces.size());
  }
  PieceFace Face(int index) const;

  // Adds the corners of the side that the core turns towards a unit direction.
  void AddSide(const Vec3& direction, float slack, ClippedOutline& outline) const;

  const Polytope* core = nullptr;
  float rounding = 0;
  Mat3 rotation;
  Vec3 origin;
};

// Cuts `outline` to the prism over a face that is widened by `rim`. An edge cuts nothing if
// open(from, to). A cap is exact in the direction of `near`, and up to 8% too wide in others.
void ClipToFace(const ConvexPiece& piece, const PieceFace& face, float rim, const Vec3& near,
                absl::FunctionRef<bool(const Vec3&, const Vec3&)> open, ClippedOutline& outline);

}  // namespace taut

#endif  // TAUT_SOLVER_NARROW_PHASE_CONVEX_PIECE_H_
