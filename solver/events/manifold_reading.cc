#include "solver/events/manifold_reading.h"

#include <algorithm>
#include <utility>

#include "solver/geometry/materials.h"

namespace taut {
namespace {

uint32_t MaterialIdOf(const State& state, uint32_t slot, uint32_t part) {
  return MaterialOf(*state.bodies[slot].geometry, part)
      .id.value_or(state.details[slot].properties.material);
}

Contact ContactOf(const State& state, const Pair& pair, const Manifold& manifold, uint32_t other) {
  Vec3 force = manifold.friction_force.x * manifold.tangent +
               manifold.friction_force.y * Cross(manifold.normal, manifold.tangent);
  for (const float push : manifold.normal_force) force += push * manifold.normal;
  EventContact surfaces = SurfacesOf(state, pair, manifold);
  if (other == pair.b) surfaces = Reversed(surfaces);
  return {.other = state.bodies[other].id,
          .other_tag = state.details[other].properties.tag,
          .part = surfaces.part,
          .other_part = surfaces.other_part,
          .material = surfaces.material,
          .other_material = surfaces.other_material,
          .point = state.motions[pair.b].center +
                   (manifold.arm_b + MeanOffset(manifold, manifold.normal_force)),
          .normal = surfaces.normal,
          .force = other == pair.b ? -force : force};
}

}  // namespace

float LeastSeparation(const Manifold& manifold) { return std::ranges::min(manifold.separation); }

Vec3 MeanOffset(const Manifold& manifold, const Manifold::PerPoint& weights) {
  float total = 0, lever1 = 0, lever2 = 0;
  for (uint32_t i = 0; i < manifold.count; ++i) {
    total += weights[i];
    lever1 += weights[i] * manifold.lever1[i];
    lever2 += weights[i] * manifold.lever2[i];
  }
  if (total == 0) return {};
  return (lever1 / total) * Cross(manifold.normal, manifold.tangent) -
         (lever2 / total) * manifold.tangent;
}

EventContact SurfacesOf(const State& state, const Pair& pair, const Manifold& manifold) {
  return {.normal = manifold.normal,
          .part = manifold.part_b,
          .other_part = manifold.part_a,
          .material = MaterialIdOf(state, pair.b, manifold.part_b),
          .other_material = MaterialIdOf(state, pair.a, manifold.part_a)};
}

EventContact Reversed(EventContact contact) {
  contact.normal = -contact.normal;
  std::swap(contact.part, contact.other_part);
  std::swap(contact.material, contact.other_material);
  return contact;
}

std::vector<Contact> ContactsOf(const State& state, uint32_t slot) {
  std::vector<Contact> contacts;
  state.pairs.ForEach(slot, [&](uint32_t pair_slot, uint32_t other) {
    const Pair& pair = state.pairs[pair_slot];
    for (uint32_t next = pair.manifold; next != kNone; next = state.manifolds[next].next) {
      const Manifold& manifold = state.manifolds[next];
      const bool loaded = manifold.normal_force != Manifold::PerPoint{};
      if (LeastSeparation(manifold) > (loaded ? kPartedGap : kTouchingGap)) continue;
      contacts.push_back(ContactOf(state, pair, manifold, other));
    }
  });
  std::ranges::stable_sort(contacts, {}, &Contact::other);
  return contacts;
}

}  // namespace taut
