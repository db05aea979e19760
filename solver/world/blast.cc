#include "solver/world/blast.h"

#include <algorithm>
#include <optional>

#include "solver/broad_phase/bounds.h"
#include "solver/queries/shape_queries.h"

namespace taut {
namespace {

// Only the sleeping bodies that no edit has touched are sure to be where their tree has them.
std::vector<uint32_t> Candidates(const State& state, TreeQuery query, const RadialImpulse& blast) {
  std::vector<uint32_t> slots;
  query(state.tree(BroadPhaseLayer::kSleeping),
        ToWorld(Grown({{}, {}}, blast.radius), blast.center), slots);
  for (const AwakeBody& body : state.awake_bodies) slots.push_back(body.slot);
  for (const SlotSet* edited : {&state.disturbed, &state.displaced}) {
    slots.insert(slots.end(), edited->members().begin(), edited->members().end());
  }
  std::erase_if(slots, [&](uint32_t slot) {
    const Body& body = state.bodies[slot];
    return !body.dynamic() || !body.solid() || body.geometry == nullptr ||
           body.activity == Activity::kSetAside || (body.layers & blast.mask) == 0 ||
           Length(state.motions[slot].center - blast.center) > blast.radius + body.outer_radius;
  });
  std::ranges::sort(slots, {}, [&](uint32_t slot) { return state.bodies[slot].id; });
  slots.erase(std::unique(slots.begin(), slots.end()), slots.end());
  return slots;
}

}  // namespace

std::vector<BlastImpulse> FindBlastImpulses(const State& state, TreeQuery query,
                                            const RadialImpulse& blast) {
  std::vector<BlastImpulse> impulses;
  for (const uint32_t slot : Candidates(state, query, blast)) {
    const BodyMotion& motion = state.motions[slot];
    const std::optional<ShapeHit> nearest =
        ClosestPoint(blast.radius, Place(state.bodies[slot], motion, blast.center));
    if (!nearest) continue;
    const float distance = Max(nearest->distance, 0);
    const Vec3 center = motion.center - blast.center;
    Vec3 direction = -nearest->normal;
    if (distance == 0) {
      direction = Length(center) < limits::kMinLength ? Vec3{0, 1, 0} : Normalized(center);
    }
    const float size = (1 - blast.falloff * distance / blast.radius) *
                       (blast.impulse + state.details[slot].mass.mass * blast.speed);
    if (size != 0) impulses.push_back({slot, size * direction, distance * direction - center});
  }
  return impulses;
}

}  // namespace taut
