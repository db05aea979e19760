#include "solver/dynamics/islands.h"

#include <algorithm>

namespace taut {

void Islands::GatherLinks(const State& state) {
  links_.resize(
      std::max<size_t>(links_.size(), state.awake_joints.size() + state.awake_pairs.size()));
  Link* next = links_.data();
  for (const AwakeJoint& joint : state.awake_joints) {
    *next++ = {joint.slot,         joint.a,           joint.b, Priority::kJoint,
               joint.a_is_dynamic, joint.b_is_dynamic};
  }
  for (const AwakePair& pair : state.awake_pairs) {
    const Priority priority =
        pair.a_is_dynamic ? Priority::kDynamicContact : Priority::kFixedContact;
    *next = {pair.manifold, pair.a, pair.b, priority, pair.a_is_dynamic};
    next += pair.manifold != kNone ? 1 : 0;  // a branch here would be unpredictable
  }
  link_count_ = next - links_.data();
}

uint32_t Islands::Root(uint32_t slot) {
  while (parent_[slot] != slot) slot = parent_[slot] = parent_[parent_[slot]];
  return slot;
}

void Islands::Find(const State& state) {
  parent_.resize(state.bodies.slots());
  island_of_.resize(state.bodies.slots());
  dynamic_.clear();
  kinematic_.clear();
  for (const AwakeBody& body : state.awake_bodies) {
    (state.bodies[body.slot].dynamic() ? dynamic_ : kinematic_).push_back(body.slot);
    parent_[body.slot] = body.slot;
    island_of_[body.slot] = kNone;
  }

  GatherLinks(state);
  for (const Link& link : links()) {
    if (!link.a_is_dynamic || !link.b_is_dynamic) continue;
    const uint32_t a = Root(link.a);
    const uint32_t b = Root(link.b);
    parent_[std::max(a, b)] = std::min(a, b);
  }

  sizes_.clear();
  for (const uint32_t slot : dynamic_) {
    uint32_t& island = island_of_[Root(slot)];
    if (island == kNone) {
      island = sizes_.size();
      sizes_.push_back(0);
    }
    island_of_[slot] = island;
    ++sizes_[island];
  }
}

}  // namespace taut
