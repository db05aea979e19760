#include "solver/quality/burdens.h"

#include <algorithm>

namespace taut {
namespace {

// A structure that is not this many times as heavy as a body moves out of its way instead.
constexpr float kHoldingRatio = 2;

bool MayBeMoved(const State& state, const Link& link) {
  return link.grade.stabilized || link.grade.projected ||
         (!link.direct && state.groups[link.group].tolerance > 0);
}

}  // namespace

bool Burdens::HasBurden(const State& state, uint32_t part) const {
  // Of its heaviest body, which may be a fixed one.
  float least_inverse_mass = kInfinity;
  for (const Link& link : parts_.LinksOf(part)) {
    least_inverse_mass = std::min(
        {least_inverse_mass, state.bodies[link.a].inverse_mass, state.bodies[link.b].inverse_mass});
  }
  bool found = false;
  for (const uint32_t slot : parts_.BodiesOf(part)) {
    state.pairs.ForEach(slot, [&](uint32_t /*pair*/, uint32_t other) {
      const Body& load = state.bodies[other];
      found |= load.dynamic() && load.inverse_mass < state.bodies[slot].inverse_mass &&
               load.inverse_mass >= kHoldingRatio * least_inverse_mass &&
               parts_.PartOfBody(other) != part;
    });
  }
  return found;
}

void Burdens::Relieve(const State& state, std::span<Link* const> joints) {
  links_.clear();
  burdened_.clear();
  for (const Link* link : joints) {
    if (MayBeMoved(state, *link)) links_.emplace_back(*link).direct = true;
  }
  if (links_.empty()) return;
  parts_.Find(state.bodies.slots(), links_);
  for (uint32_t part = 0; part < parts_.count(); ++part) {
    burdened_.push_back(HasBurden(state, part) ? 1 : 0);
  }
  for (Link* link : joints) {
    if (MayBeMoved(state, *link) && burdened_[parts_.PartOf(*link)] != 0) {
      link->grade.stabilized = link->grade.projected = false;
    }
  }
}

bool Burdens::Bears(const Joint& joint) const {
  if (burdened_.empty()) return false;
  return std::ranges::any_of(std::array{joint.a, joint.b}, [&](uint32_t slot) {
    const uint32_t part = parts_.PartOfBody(slot);
    return part != kNone && burdened_[part] != 0;
  });
}

}  // namespace taut
