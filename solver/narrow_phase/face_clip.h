// Widens the nearest point of two convex shapes into the region where their faces lie close.
#ifndef TAUT_SOLVER_NARROW_PHASE_FACE_CLIP_H_
#define TAUT_SOLVER_NARROW_PHASE_FACE_CLIP_H_

#include <array>
#include <span>

#include "solver/narrow_phase/bounded_list.h"
#include "solver/narrow_phase/contact_points.h"
#include "solver/narrow_phase/core_pair.h"

namespace taut {

// Clipping adds at most one corner to a face for each side of the other, and the nearest point.
inline constexpr int kMaxClipPoints = 2 * limits::kMaxHullVertices + 1;
using ClipOutline = BoundedList<Vec3, kMaxClipPoints>;
using ManifoldPoints = BoundedList<ManifoldPoint, kMaxClipPoints>;

// A convex polygon or a segment, cut down by one plane after another (Sutherland and Hodgman).
class ClippedOutline {
 public:
  void Add(const Vec3& corner) { outlines_[current_].Add(corner); }
  // Keeps what has Dot(normal, p) <= offset.
  void Clip(const Vec3& normal, float offset);
  const ClipOutline& corners() const { return outlines_[current_]; }

 private:
  std::array<ClipOutline, 2> outlines_;
  int current_ = 0;
};

// The distance from a point at which FacingFace should give up a face, as a share of the size.
inline constexpr float kFaceSlack = 0.02F;
inline float FaceSlack(const CorePair& pair) { return kFaceSlack * pair.size + 50 * pair.noise; }

// Below this cosine with the normal, a face is too steep to measure heights from.
inline constexpr float kLeastFaceAlignment = 0.5F;
// Shares of the size. A face is widened by a little so that an edge along its rim is not cut at a
// random place; by more against a round side, which makes the error one of second order.
inline constexpr float kFlatRim = 1e-3F, kRoundRim = 0.01F;

// Adds the corners of the overlap of the facing sides, up to a separation of `limit`. Neither core
// is a point.
void AddFacePoints(const CorePair& pair, const ShapeDistance& gap, float rim, float limit,
                   ManifoldPoints& points);

// Adds to an empty list from 1 to kMaxManifoldPoints points on A, none with a separation below the
// gap's, and none but the gap's own with one above `limit`.
void FindManifoldPoints(const CorePair& pair, const ShapeDistance& gap, float limit,
                        ManifoldPoints& points);

}  // namespace taut

#endif  // TAUT_SOLVER_NARROW_PHASE_FACE_CLIP_H_
