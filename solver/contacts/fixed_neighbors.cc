#include "solver/contacts/fixed_neighbors.h"

#include <algorithm>
#include <utility>

#include "solver/core/work_meter.h"

namespace taut {

std::span<const FixedNeighbors::Neighbor> PairNeighbors::Find() {
  if (std::exchange(found_, true)) return neighbors_;
  const State& state = *state_;
  const uint32_t a = pair_->a;
  const uint32_t b = pair_->b;
  slots_.clear();
  SpendWork(state.pairs.Degree(b));
  state.pairs.ForEach(b, [&](uint32_t /*pair*/, uint32_t slot) {
    const Body& body = state.bodies[slot];
    if (body.dynamic() || (slot == a && IsConvex(body.geometry->kind))) return;
    // Whether a pair that has parted is gone yet depends on the number of threads.
    if (Overlap(state.proxies[slot].bounds, state.proxies[b].bounds)) slots_.push_back(slot);
  });
  std::ranges::sort(slots_, {}, [&](uint32_t slot) { return state.bodies[slot].id; });

  const Position& center = state.motions[b].center;
  const auto velocity_of = [&](uint32_t slot) {
    const BodyMotion& motion = state.motions[slot];
    return motion.linear_velocity + Cross(motion.angular_velocity, center - motion.center);
  };
  neighbors_.clear();
  for (const uint32_t slot : slots_) {
    neighbors_.push_back(
        {slot == a ? *shape_a_ : Place(state.bodies[slot], state.motions[slot], center),
         state.tick_seconds() * (velocity_of(slot) - velocity_of(a))});
  }
  return neighbors_;
}

}  // namespace taut
