#include "solver/projection/overloads.h"

#include <algorithm>

namespace taut {
namespace {

// A structure that is not this many times as heavy as a body moves out of its way instead.
constexpr float kHoldingRatio = 2;

bool MayBeMoved(const Link& link) { return link.stabilized || link.quality.projected; }

}  // namespace

bool Overloads::IsOverloaded(const State& state, uint32_t component) const {
  // Of its heaviest body, which may be a fixed one.
  float least_inverse_mass = kInfinity;
  for (const Link& link : components_.LinksOf(component)) {
    least_inverse_mass = std::min(
        {least_inverse_mass, state.bodies[link.a].inverse_mass, state.bodies[link.b].inverse_mass});
  }
  bool found = false;
  for (const uint32_t slot : components_.BodiesOf(component)) {
    state.pairs.ForEach(slot, [&](uint32_t /*pair*/, uint32_t other) {
      const Body& load = state.bodies[other];
      found |= load.dynamic() && load.inverse_mass < state.bodies[slot].inverse_mass &&
               load.inverse_mass >= kHoldingRatio * least_inverse_mass &&
               components_.ComponentOfBody(other) != component;
    });
  }
  return found;
}

void Overloads::Relieve(const State& state, std::span<Link* const> joints) {
  links_.clear();
  overloaded_.clear();
  for (const Link* link : joints) {
    if (MayBeMoved(*link)) links_.emplace_back(*link).direct = true;
  }
  if (links_.empty()) return;
  components_.Find(state.bodies.slots(), links_);
  for (uint32_t component = 0; component < components_.count(); ++component) {
    overloaded_.push_back(IsOverloaded(state, component) ? 1 : 0);
  }
  for (Link* link : joints) {
    if (MayBeMoved(*link) && overloaded_[components_.ComponentOf(*link)] != 0) {
      link->stabilized = link->quality.projected = false;
    }
  }
}

bool Overloads::Includes(const Joint& joint) const {
  if (overloaded_.empty()) return false;
  return std::ranges::any_of(std::array{joint.a, joint.b}, [&](uint32_t slot) {
    const uint32_t component = components_.ComponentOfBody(slot);
    return component != kNone && overloaded_[component] != 0;
  });
}

}  // namespace taut
