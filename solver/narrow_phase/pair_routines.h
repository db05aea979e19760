// The routines that Collide chooses between. Each is given a result with no manifolds.
#ifndef TAUT_SOLVER_NARROW_PHASE_PAIR_ROUTINES_H_
#define TAUT_SOLVER_NARROW_PHASE_PAIR_ROUTINES_H_

#include "solver/narrow_phase/collide.h"

namespace taut {

void CollideSpheres(const CollideQuery& query, Collision& result);
// Two capsules, or a capsule and a sphere in either order.
void CollideCapsules(const CollideQuery& query, Collision& result);
// A box or a cylinder, and a sphere, in either order.
void CollideBlockAndSphere(const CollideQuery& query, Collision& result);
void CollideBoxes(const CollideQuery& query, CollideCache& cache, Collision& result);
// Any two convex shapes.
void CollideCores(const CollideQuery& query, CollideCache& cache, Collision& result);
// What makes that start from a normal.
CollideCache CacheFromNormal(const CollideQuery& query, const Vec3& normal);
// A mesh or a height field, and then a convex shape. For a better clearance, it looks `lookahead`
// past the margin.
void CollideMesh(const CollideQuery& query, float lookahead, CollideCache& cache,
                 Collision& result);

}  // namespace taut

#endif  // TAUT_SOLVER_NARROW_PHASE_PAIR_ROUTINES_H_
