#ifndef TAUT_SOLVER_SAVE_SUBSET_H_
#define TAUT_SOLVER_SAVE_SUBSET_H_

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <type_traits>
#include <vector>

#include "solver/save/caches.h"
#include "solver/state/state.h"
#include "taut/embed/fragment.h"

namespace taut {

// The objects that a record or its caches are made of: all of a state's, or a selection.
class Subset {
 public:
  explicit Subset(const State& state) : state_(state) {}
  Subset(const State& state, const Selection& selection, const std::vector<BodyId>* among = nullptr)
      : state_(state), selection_(&selection), among_(among), selected_(Bodies()) {}

  const State& state() const { return state_; }
  bool whole() const { return selection_ == nullptr; }

  // Slots, in order of id.
  std::vector<uint32_t> Bodies() const { return OfBodies(state_.body_slots); }
  std::vector<uint32_t> Groups() const {
    return SlotsOf(state_.group_slots,
                   whole() ? state_.group_slots.SortedIds() : selection_->groups);
  }
  std::vector<uint32_t> Joints() const {
    std::vector<uint32_t> slots = Edges(state_.joints);
    std::ranges::sort(slots, {}, [&](uint32_t slot) { return state_.joints[slot].id; });
    return slots;
  }
  // For what some bodies have besides, such as characters. `slots` is by the id of the body.
  std::vector<uint32_t> OfBodies(const IdMap& slots) const {
    return SlotsOf(slots, whole() ? slots.SortedIds() : selection_->bodies);
  }

  // Slots, in no particular order.
  template <typename Edge>
  std::vector<uint32_t> Edges(const Graph<Edge>& graph) const {
    std::vector<uint32_t> slots;
    if (graph.count() == 0) return slots;
    if (whole()) {
      slots.resize(graph.slots());
      std::iota(slots.begin(), slots.end(), 0);
      std::erase_if(slots, [&](uint32_t slot) { return graph[slot].a == kNone; });
      return slots;
    }
    for (const uint32_t body : selected_) {
      graph.ForEach(body, [&](uint32_t slot, uint32_t other) {
        const BodyId id = state_.bodies[other].id;
        if (among_ != nullptr && id != 0 && !std::ranges::binary_search(*among_, id)) return;
        if (graph[slot].b == body || !std::ranges::binary_search(selection_->bodies, id))
          slots.push_back(slot);
      });
    }
    return slots;
  }

  // Their keys in the awake lists, whether they are listed or not, with their slots. Each ascends.
  std::vector<AwakeBody> BodyKeys() const {
    return KeysOf(Bodies(), [&](uint32_t slot) { return AwakeBody{state_.bodies[slot].id, slot}; });
  }
  std::vector<AwakePair> PairKeys() const {
    return KeysOf(Edges(state_.pairs), [&](uint32_t slot) {
      const Pair& pair = state_.pairs[slot];
      return AwakePair{PairKey(state_.bodies[pair.a].id, state_.bodies[pair.b].id), slot};
    });
  }
  std::vector<AwakeJoint> JointKeys() const {
    return KeysOf(Edges(state_.joints), [&](uint32_t slot) {
      return AwakeJoint{state_.joints[slot].id, slot};
    });
  }

 private:
  template <typename Make, typename Key = std::invoke_result_t<Make, uint32_t>>
  static std::vector<Key> KeysOf(const std::vector<uint32_t>& slots, Make make) {
    std::vector<Key> keys(slots.size());
    std::ranges::transform(slots, keys.begin(), make);
    std::sort(keys.begin(), keys.end());
    return keys;
  }

  static std::vector<uint32_t> SlotsOf(const IdMap& slots, std::vector<uint32_t> ids) {
    for (uint32_t& id : ids) id = slots.Find(id);
    std::erase(ids, kNone);
    return ids;
  }

  const State& state_;
  const Selection* selection_ = nullptr;
  const std::vector<BodyId>* among_ = nullptr;
  std::vector<uint32_t> selected_;  // body slots
};

Caches GatherCaches(const Subset& subset);

}  // namespace taut

#endif  // TAUT_SOLVER_SAVE_SUBSET_H_
