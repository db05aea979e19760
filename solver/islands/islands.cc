#include "solver/islands/islands.h"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "solver/core/parallel.h"
#include "solver/islands/substeps.h"
#include "taut/assert.h"

namespace taut {
namespace {

constexpr uint32_t kKinematic = kNone - 1;  // in place of an island
}  // namespace

void Islands::Find(const State& state, std::span<const Tie> ties) {
  const uint32_t tasks = TaskCount(state.awake_joints.size() + state.awake_pairs.size(), 2048);
  Prepare(state, tasks);
  ForEachTask(tasks, [&](uint32_t task) { JoinLinks(state, task, tasks); });
  for (const auto& [a, b] : ties) Join(a, b, /*alone=*/true);
  Number(state);
  TAUT_ASSERT(HoldEveryLink());
}

void Islands::Retain(std::span<const uint8_t> chosen) {
  std::erase_if(dynamic_, [&](uint32_t slot) { return chosen[IslandOf(slot)] == 0; });
  std::erase_if(links_, [&](const Link& link) { return chosen[IslandOf(link)] == 0; });
  for (uint32_t island = 0; island < count(); ++island) {
    if (chosen[island] == 0) sizes_[island] = 0;
  }
}

bool Islands::HoldEveryLink() const {
  return std::ranges::all_of(links_, [&](const Link& link) {
    const uint32_t a = IslandOf(link.a_is_dynamic ? link.a : link.b);
    return a < count() && a == IslandOf(link.b_is_dynamic ? link.b : link.a);
  });
}

// Makes each body an island, and finds where each task's links will go.
void Islands::Prepare(const State& state, uint32_t tasks) {
  parent_.resize(state.bodies.slots());
  island_of_.resize(state.bodies.slots());
  factor_of_.resize(state.bodies.slots());
  first_links_.resize(tasks + 1);
  first_links_[0] = state.awake_joints.size();
  ForEachTask(tasks, [&](uint32_t task) {
    for (const AwakeBody& body : ShareOf(state.awake_bodies, task, tasks)) {
      parent_[body.slot] = body.slot;
      factor_of_[body.slot] = SubstepFactorOf(state, body.slot);
      island_of_[body.slot] = state.bodies[body.slot].dynamic() ? kNone : kKinematic;
    }
    uint32_t touching = 0;
    for (const AwakePair& pair : ShareOf(state.awake_pairs, task, tasks))
      touching += pair.manifold != kNone ? 1 : 0;
    first_links_[task + 1] = touching;
  });
  std::partial_sum(first_links_.begin(), first_links_.end(), first_links_.begin());
  links_.resize(first_links_.back());
}

void Islands::JoinLinks(const State& state, uint32_t task, uint32_t tasks) {
  const std::span<const AwakeJoint> joints = ShareOf(state.awake_joints, task, tasks);
  Link* next = links_.data() + (joints.data() - state.awake_joints.data());
  for (const AwakeJoint& joint : joints) {
    *next++ = {joint.slot,         joint.a,           joint.b, LinkKind::kJoint,
               joint.a_is_dynamic, joint.b_is_dynamic};
    if (joint.a_is_dynamic && joint.b_is_dynamic) Join(joint.a, joint.b, tasks == 1);
  }

  const std::span<Link> contacts =
      std::span(links_).first(first_links_[task + 1]).subspan(first_links_[task]);
  const AwakePair* pair = ShareOf(state.awake_pairs, task, tasks).data();
  for (size_t i = 0; i < contacts.size(); ++pair) {
    const LinkKind link_kind =
        pair->a_is_dynamic ? LinkKind::kDynamicContact : LinkKind::kFixedContact;
    contacts[i] = {pair->manifold, pair->a, pair->b, link_kind, pair->a_is_dynamic};
    i += static_cast<size_t>(pair->manifold != kNone);  // too unpredictable to branch on
  }
  for (const Link& link : contacts) {
    if (link.a_is_dynamic) Join(link.a, link.b, tasks == 1);
  }
}

// Union-find without locks (Anderson and Woll 1991). A parent is always a lower slot, so threads
// cannot make a cycle, and the sets come out the same in any order.
void Islands::Join(uint32_t a, uint32_t b, bool alone) {
  if (ParentOf(a) == ParentOf(b)) return;
  while (true) {
    a = Root(a);
    b = Root(b);
    uint32_t higher = std::max(a, b);
    const std::atomic_ref<uint32_t> parent(parent_[higher]);
    if (alone) return parent.store(std::min(a, b), std::memory_order_relaxed);
    if (a == b || parent.compare_exchange_weak(higher, std::min(a, b), std::memory_order_relaxed)) {
      return;
    }
  }
}

uint32_t Islands::ParentOf(uint32_t slot) {
  return std::atomic_ref(parent_[slot]).load(std::memory_order_relaxed);
}

uint32_t Islands::Root(uint32_t slot) {
  uint32_t parent = ParentOf(slot);
  while (true) {
    const uint32_t grandparent = ParentOf(parent);
    if (grandparent == parent) return parent;
    std::atomic_ref(parent_[slot]).store(grandparent, std::memory_order_relaxed);
    slot = parent;
    parent = grandparent;
  }
}

void Islands::Number(const State& state) {
  dynamic_.clear();
  kinematic_.clear();
  sizes_.clear();
  factors_.clear();
  for (const AwakeBody& body : state.awake_bodies) {
    if (island_of_[body.slot] == kKinematic) {
      kinematic_.push_back(body.slot);
      island_of_[body.slot] = kNone;
      continue;
    }
    dynamic_.push_back(body.slot);
    uint32_t& island = island_of_[Root(body.slot)];
    if (island == kNone) {
      island = sizes_.size();
      sizes_.push_back(0);
      factors_.push_back(1);
    }
    island_of_[body.slot] = island;
    ++sizes_[island];
    factors_[island] = std::max(factors_[island], factor_of_[body.slot]);
  }
  jointed_.assign(count(), 0);
  for (const Link& link : std::span(links_).first(first_links_[0])) jointed_[IslandOf(link)] = 1;
}

}  // namespace taut
