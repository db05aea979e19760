#include "solver/quality/rig_policy.h"

namespace taut {
namespace {

constexpr uint32_t kMaxLoopsOfLinkage = 32;
// Per second, at which a rig that is too large to go by way of the direct solver stiffens.
constexpr float kEasingRate = 1.2F;

float FullFactor(const LevelChange& change) { return change.to.substep_factor; }
float EasingStep(const LevelChange& change) { return 1 + kEasingRate * change.tick_seconds; }

// The direct solver leaves no sag to let go.
float EaseLinkage(const LevelChange& change) {
  const auto& [from, to, review, seconds] = change;
  const bool eases = !from.direct && review.miss == 0 && (review.stored || from != RigLevel{});
  return eases ? Min(from.eased_factor * EasingStep(change), FullFactor(change))
               : FullFactor(change);
}

// A lattice that has just opened can stiffen at once. One that has sagged over many ticks barely
// misses, and would turn its sag into speed.
float EaseLattice(const LevelChange& change) {
  constexpr float kMaxJump = 4, kStiffening = 1.05F;
  const auto& [from, to, review, seconds] = change;
  if (from.direct || review.miss == 0) return EaseLinkage(change);
  return Min((review.stored ? kStiffening : Min(review.miss, kMaxJump)) * from.eased_factor,
             FullFactor(change));
}

float EaseNet(const LevelChange& change) {
  // Of its factor. Stiffer, it would throw its load, and softer, it would creep open under it.
  constexpr float kLeastShare = 0.27F;
  constexpr float kStiffening = 1.1F;  // in each tick that it misses
  const auto& [from, to, review, seconds] = change;
  if (from.direct && review.miss == 0) return FullFactor(change);
  const float was = from.eased_factor, step = EasingStep(change);
  const float next = review.miss > 0 && review.stored ? kStiffening * was
                                                      : Clamp(to.demand, was / step, was * step);
  return Clamp(next, Max(kLeastShare * FullFactor(change), 1), FullFactor(change));
}

// Its load is seldom more than a long hit.
constexpr RigPolicy kLoose = {.fade_rate = 2,
                              .surge_fade_rate = 60,
                              .load_ticks = kMaxLoadTicks,
                              .miss_as_load = 0,
                              .stabilizes = true,
                              .eased_factor = FullFactor};

constexpr RigPolicy kLinkage = {.fade_rate = 0.7F,
                                .surge_fade_rate = 15,
                                .load_ticks = 3,
                                .miss_as_load = 0.25F,
                                .eased_factor = EaseLinkage};

// Such as a welded building. Stiffening it at once would jolt it, and break its welds.
constexpr RigPolicy kLattice = {.fade_rate = 0.1F,
                                .surge_fade_rate = 15,
                                .load_ticks = 3,
                                .miss_as_load = 1,
                                .accepts_misses = true,
                                .eased_factor = EaseLattice};

// It sags far for a small gap, so closing its gaps at once would throw its load.
constexpr RigPolicy kNet = {.fade_rate = 0.1F,
                            .surge_fade_rate = 0.5F,
                            .load_ticks = 3,
                            .miss_as_load = 0,
                            .stabilizes = true,
                            .catches = true,
                            .eased_factor = EaseNet};

}  // namespace

const RigPolicy& PolicyOf(const RigSurvey& rig) {
  if (rig.IsLoose()) return kLoose;
  if (rig.loops() <= kMaxLoopsOfLinkage) return kLinkage;
  return 2 * rig.posing_joints < rig.joints ? kNet : kLattice;
}

}  // namespace taut
