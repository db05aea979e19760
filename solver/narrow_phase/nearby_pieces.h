// The convex pieces of a query's fixed neighbours, along A's axes and from B's origin.
#ifndef TAUT_SOLVER_NARROW_PHASE_NEARBY_PIECES_H_
#define TAUT_SOLVER_NARROW_PHASE_NEARBY_PIECES_H_

#include "absl/functional/function_ref.h"
#include "solver/narrow_phase/convex_piece.h"

namespace taut {

struct NearbyPiece : ConvexPiece {
  Aabb local_bounds;
  Vec3 travel;  // of B, relative to it
};

// Offers `accept` the pieces that reach above a plane, until it takes one. They are those within
// `margin` of B's path, but for triangles that B is behind. B is convex.
bool AnyPieceAbove(const CollideQuery& query, float margin, const Vec3& up, float level,
                   absl::FunctionRef<bool(const NearbyPiece&)> accept);

}  // namespace taut

#endif  // TAUT_SOLVER_NARROW_PHASE_NEARBY_PIECES_H_
