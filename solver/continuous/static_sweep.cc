#include "solver/continuous/static_sweep.h"

#include "solver/broad_phase/bounds.h"
#include "solver/broad_phase/filter.h"
#include "solver/narrow_phase/time_of_impact.h"
#include "taut/assert.h"

namespace taut {

float FreeShareOfMotion(const State& state, TreeQuery query, uint32_t slot, const Vec3& shift,
                        const Vec3& turn, std::vector<uint32_t>& hits) {
  const Body& body = state.bodies[slot];
  TAUT_ASSERT(body.dynamic() && body.geometry != nullptr);
  const BodyMotion& motion = state.motions[slot];
  hits.clear();
  const Aabb reach = Swept(Grown({{}, {}}, body.outer_radius), shift);
  query(state.tree(BroadPhaseLayer::kFixed), ToWorld(reach, motion.center), hits);

  const Sweep sweep = {body.geometry, body.local_center, {}, motion.rotation, shift, turn};
  float share = 1;
  for (const uint32_t other : hits) {
    if (!MayBlock(state, other, slot)) continue;
    // Each starts from the whole tick, so that the order of the hits cannot matter.
    const PlacedShape obstacle = Place(state.bodies[other], state.motions[other], motion.center);
    share = Min(share, TimeOfImpact(sweep, obstacle, 1));
  }
  return share;
}

}  // namespace taut
