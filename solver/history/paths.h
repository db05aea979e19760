#ifndef TAUT_SOLVER_HISTORY_PATHS_H_
#define TAUT_SOLVER_HISTORY_PATHS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "solver/core/tree_query.h"
#include "solver/state/state.h"
#include "taut/embed/reach.h"

namespace taut {

// Where bodies have been since a checkpoint. It takes no account of time: a body has one box for
// each stretch of its path, besides the bounds that it has in the checkpoint.
class Paths {
 public:
  Paths(std::span<const TickActivity* const> ticks, TreeQuery query) : query_(query) {
    for (const TickActivity* tick : ticks) {
      for (const Reach& reach : tick->reaches) Extend(reach);
    }
    std::vector<BoundsTree::Entry> entries(stretches_.size());
    for (uint32_t i = 0; i < entries.size(); ++i) entries[i] = {Sight(stretches_[i]), i};
    tree_.Insert(entries);
  }

  void ForEachReachOf(BodyId id, auto&& visit) const {
    for (uint32_t i = latest_.Find(id); i != kNone; i = stretches_[i].earlier) visit(stretches_[i]);
  }

  // Passes on the id of each body whose path meets `reach`, and the slot of each whose bounds do in
  // `checkpoint`. Neither visitor may call it again.
  void ForEachMet(const Reach& reach, const State& checkpoint, auto&& visit_id, auto&& visit_slot) {
    hits_.clear();
    query_(tree_, Sight(reach), hits_);
    for (const uint32_t stretch : hits_) {
      if (Meet(reach, stretches_[stretch])) visit_id(stretches_[stretch].id);
    }
    hits_.clear();
    FindBodies(checkpoint, query_, Sight(reach), hits_);
    for (const uint32_t slot : hits_) {
      if (reach.rays == 0 || Meet(reach, ReachAt(checkpoint, slot))) visit_slot(slot);
    }
  }

  static Reach ReachAt(const State& checkpoint, uint32_t slot) {
    const Body& body = checkpoint.bodies[slot];
    return {body.id, checkpoint.proxies[slot].bounds, 0,
            !body.dynamic() || body.broad_phase_layer == BroadPhaseLayer::kFixed};
  }

  // Whether `outer` meets all that `inner` does.
  static bool Covers(const Reach& outer, const Reach& inner) {
    return Contains(outer.box, inner.box) && outer.rays >= inner.rays &&
           (outer.fixed || !inner.fixed);
  }

  // Appends the slots of those that can be met.
  static void FindBodies(const State& state, TreeQuery query, const Aabb& box,
                         std::vector<uint32_t>& slots) {
    for (size_t layer = 0; layer < kBroadPhaseLayers; ++layer) {
      if (CanBeMetIn(static_cast<BroadPhaseLayer>(layer))) query(state.trees[layer], box, slots);
    }
  }

  static bool CanBeMetIn(BroadPhaseLayer layer) {
    return layer != BroadPhaseLayer::kNowhere && layer != BroadPhaseLayer::kQueryOnly;
  }

  // Passes on the slots of those that the body has a pair or an open event with. These may outlast
  // an overlap, until the next tick.
  static void ForEachPartner(const State& state, uint32_t slot, auto&& visit) {
    const auto visit_other = [&](uint32_t /*edge*/, uint32_t other) { visit(other); };
    state.pairs.ForEach(slot, visit_other);
    state.contact_pairs.ForEach(slot, visit_other);
    state.sensor_overlaps.ForEach(slot, visit_other);
  }

 private:
  struct Stretch : Reach {
    uint32_t earlier = kNone;  // of the same body
  };

  static Aabb Sight(const Reach& reach) { return Grown(reach.box, reach.rays); }

  static bool Meet(const Reach& a, const Reach& b) {
    return Overlap(b.fixed ? Sight(a) : a.box, a.fixed ? Sight(b) : b.box);
  }

  // A teleport begins a new stretch, so that what lies between is not taken in.
  void Extend(const Reach& reach) {
    const uint32_t latest = latest_.Find(reach.id);
    if (latest != kNone && Overlap(stretches_[latest].box, reach.box)) {
      Reach& stretch = stretches_[latest];
      stretch = {reach.id, Union(stretch.box, reach.box), Max(stretch.rays, reach.rays),
                 stretch.fixed || reach.fixed};
      return;
    }
    latest_.Set(reach.id, stretches_.size());
    stretches_.push_back({reach, latest});
  }

  TreeQuery query_;
  std::vector<Stretch> stretches_;
  IdMap latest_;     // by body
  BoundsTree tree_;  // of the stretches
  std::vector<uint32_t> hits_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_HISTORY_PATHS_H_
