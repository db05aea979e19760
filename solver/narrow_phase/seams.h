// Lets flush pieces of fixed surface act as one: whole bodies, children and triangles alike.
#ifndef TAUT_SOLVER_NARROW_PHASE_SEAMS_H_
#define TAUT_SOLVER_NARROW_PHASE_SEAMS_H_

#include <span>

#include "solver/narrow_phase/face_clip.h"

namespace taut {

// Surfaces are flush if their heights differ by no more than this.
inline constexpr float kFlush = 1e-3F;  // m

// The static and kinematic shapes near B, for a query whose A is one of them.
class FixedNeighbors {
 public:
  struct Neighbor {
    PlacedShape shape;
    Vec3 travel;  // relative to A
  };

  // In an order that follows from the world's state alone. A is among them unless it is convex.
  // Few contacts ask.
  virtual std::span<const Neighbor> Find() = 0;

  // Set once a neighbour has changed a contact, which then holds only as long as that stays.
  bool changed_contact = false;

 protected:
  ~FixedNeighbors() = default;
};

// Of a convex B with one convex piece of A. Vectors run as in a CorePair, with B at `time`.
struct PieceContact {
  explicit PieceContact(const Vec3& direction, float at = 0) : normal(direction), time(at) {}

  Vec3 normal;
  float time;
  ManifoldPoints points;
};

// How far from a piece's edge a contact may be and still be on a seam, if B does not move.
float SeamReach(const Geometry& b);

// If the query's neighbours cover the edge that the contact is on, replaces it by the contact with
// the piece's open face, which may have no points. `pair` is that at time 0.
void SmoothSeam(const CollideQuery& query, const CorePair& pair, PieceContact& contact);

// The same for the manifold of two convex shapes.
void SmoothSeam(const CollideQuery& query, Collision& result);

}  // namespace taut

#endif  // TAUT_SOLVER_NARROW_PHASE_SEAMS_H_
