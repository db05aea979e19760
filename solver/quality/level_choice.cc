#include "solver/quality/level_choice.h"

#include <algorithm>
#include <cmath>

#include "solver/islands/substeps.h"
#include "solver/quality/rig_policy.h"
#include "taut/assert.h"

namespace taut {
namespace {

// Costs are in iterated rows of full lanes, as measured on chains, trees and heaps. A sub-step has
// one of its own, which is most of a small island's.
constexpr float kDirectJointCost = 120, kDirectContactCost = 360, kSubstepCost = 150;
// The direct solver leaves no sag and no ringing, which is worth this much in a structure.
constexpr float kDirectWorth = 2;
// A rig that tumbles changes its limits and contacts in every sub-step, which takes many solves.
constexpr float kLooseDirectCost = 4;
// The rows of a loop are softer and must be relieved of each other, which takes more solves.
constexpr float kLoopedDirectCost = 2;
// Its counted work, for each row and pass of iterating.
constexpr float kDirectJointWork = 12, kDirectContactWork = 32;
constexpr int kMaxDirectFactor = 8;
// Where it costs more than the most sub-steps, it waits for a demand of this many times those.
constexpr float kDearDirectDemand = 3;

// A rig descends only to a level that leaves this much room, or it would flicker.
constexpr float kHeadroom = 1.3F;
constexpr float kMaxDemand = 64;
// A miss is raised to leave this share of the tolerance.
constexpr float kMissMargin = 0.6F;
// Of the eased factor. A load that asks for more has come faster than the rig stiffens.
constexpr float kSuddenLoad = 1.05F;
// In a tick, so that the force of a hit does not pass for a load.
constexpr float kMaxGrowth = 1.25F;
// Below it a rig is no longer watched.
constexpr float kLeastDemand = 0.7F;
constexpr float kStabilizedSeconds = 1, kSettlingSeconds = 5;
// Before the direct solver is tried again.
constexpr float kTooDearSeconds = 16, kNoSolutionSeconds = 0.25F;

float DirectHandicapOf(const RigSurvey& rig) {
  if (rig.IsLoose()) return kLooseDirectCost;
  return rig.joints > 0 ? 1 / kDirectWorth : 1;
}

// The levels that one rig can afford.
class Ladder {
 public:
  Ladder(const State& state, const RigSurvey& rig, const RigReview& review)
      : rig_(rig), policy_(PolicyOf(rig)), island_rows_(review.island_rows) {
    const auto passes = static_cast<float>(PassesPerTick(state.substep_settings));
    // Each loop fills in the factorisation.
    const float fill = 1 + std::sqrt(static_cast<float>(rig.loops())) / 4;
    const float joints = fill * static_cast<float>(rig.joints);
    const auto contacts = static_cast<float>(rig.contacts);
    direct_cost_ =
        DirectHandicapOf(rig) * (kDirectJointCost * joints + kDirectContactCost * contacts);
    const float direct_work =
        kDirectJointWork * kRowsPerJoint * joints + kDirectContactWork * kRowsPerContact * contacts;
    auto most = static_cast<float>(GreatestSubstepFactor(state));
    float most_direct = Min(most, kMaxDirectFactor);
    if (rig.budget_ratio < kInfinity) {
      const float multiple = rig.budget_ratio / passes;
      most = Min(most, multiple);
      work_limit_ = rig.budget_ratio * rig.rows();
      most_direct = Min(most_direct, multiple * rig.rows() / direct_work);
    } else if (!rig.has_own_tolerance) {
      const float spare_rows = Max(limits::kRigWorkBudget / passes, 3 * rig.rows());
      most = Min(most, 1 + spare_rows / island_rows_);
      work_limit_ = 2 * passes * spare_rows;
      most_direct = Min(most_direct, (spare_rows + island_rows_) / (direct_work + island_rows_));
    }
    most_factor_ = SubstepFactorBelow(most);
    most_direct_factor_ = most_direct < 1 ? 0 : SubstepFactorBelow(most_direct);
  }

  bool IsTooDear(uint64_t direct_work) const {
    return static_cast<float>(direct_work) > work_limit_;
  }

  // Sets the level that its demand asks for. It rises at once, and descends with headroom.
  void Follow(const RigReview& review, RigLevel& level) const {
    const bool has_sagged = review.stored || review.miss > 0;
    const float demand = Max(level.demand, level.surge);
    const int held = level.direct ? kMaxSubstepFactor : level.substep_factor;
    const int factor = std::clamp(held, FactorFor(demand), FactorFor(kHeadroom * demand));
    // Stiffer rows would turn a sag into speed. The direct solver takes it up, and finds the load.
    const bool takes_up = has_sagged && factor > held && !policy_.stabilizes &&
                          MayBeDirect(level) && IsCheaperThan(kMaxSubstepFactor);
    const bool stays = level.direct && review.miss > 0 && MayBeDirect(level);
    if (takes_up || stays || PrefersDirect((level.direct ? kHeadroom : 1) * demand, level)) {
      level.substep_factor =
          level.direct ? std::min<int>(level.substep_factor, most_direct_factor_) : 1;
      level.direct = true;
    } else {
      level.substep_factor = factor;
      level.direct = false;
    }
  }

  void FollowSpin(float demand, RigLevel& level) const {
    const int factor =
        std::min(SubstepFactorAbove(demand), level.direct ? most_direct_factor_ : most_factor_);
    level.substep_factor = std::max<int>(level.substep_factor, factor);
  }

  bool IsHighest(const RigLevel& level) const {
    if (level.direct) return level.substep_factor >= most_direct_factor_;
    if (level.substep_factor < most_factor_) return false;
    return (policy_.catches || !MayBeDirect(level)) && (level.stabilized() || !policy_.stabilizes);
  }

 private:
  bool IsCheaperThan(int factor, float handicap = 1) const {
    return handicap * direct_cost_ <=
           static_cast<float>(factor - 1) * (island_rows_ + kSubstepCost) + rig_.rows();
  }

  // A direct part in series with overloaded iterated links would gain energy.
  bool PrefersDirect(float demand, const RigLevel& level) const {
    if (demand <= 1 || !MayBeDirect(level)) return false;
    const bool dear = policy_.catches || !IsCheaperThan(kMaxSubstepFactor);
    const float most = static_cast<float>(most_factor_) * (dear ? kDearDirectDemand : 1);
    const float handicap = rig_.joints > 0 && rig_.loops() > 0 ? kLoopedDirectCost : 1;
    return demand > most || rig_.has_direct_link ||
           (!dear && IsCheaperThan(FactorFor(demand), handicap));
  }

  bool MayBeDirect(const RigLevel& level) const {
    return most_direct_factor_ > 0 && level.barred_seconds == 0;
  }
  int FactorFor(float demand) const { return std::min(SubstepFactorAbove(demand), most_factor_); }

  const RigSurvey& rig_;
  const RigPolicy& policy_;
  float island_rows_;
  float direct_cost_ = 0;
  float work_limit_ = kInfinity;
  int most_factor_ = 1, most_direct_factor_ = 0;
};

// A descent would shake a rig that is about to sleep.
bool IsSettling(const State& state, const RigSurvey& rig) {
  const float still_seconds = state.motions[rig.first_body].still_seconds;
  return state.settings.allow_sleep && still_seconds > 0 && still_seconds < kSettlingSeconds;
}

void LetTimePass(const State& state, const RigSurvey& rig, RigLevel& level) {
  const float seconds = state.tick_seconds();
  if (!IsSettling(state, rig)) level.demand /= 1 + seconds * PolicyOf(rig).fade_rate;
  level.surge /= 1 + seconds * PolicyOf(rig).surge_fade_rate;
  level.stabilized_seconds = Max(level.stabilized_seconds - seconds, 0);
  level.barred_seconds = Max(level.barred_seconds - seconds, 0);
  if (level.direct) level.substep_factor = std::max(level.substep_factor / 2, 1);
}

bool HasLasted(const RigSurvey& rig, int strained_ticks) {
  return rig.anchors > 0 || strained_ticks >= PolicyOf(rig).load_ticks;
}

void AnswerLoad(const RigSurvey& rig, const RigReview& review, RigLevel& level) {
  const float load = review.load_demand;
  level.strained_ticks = load > 1 ? std::min(level.strained_ticks + 1, kMaxLoadTicks) : 0;
  if (load < kLeastDemand || !HasLasted(rig, level.strained_ticks)) return;
  if (IsOverloaded(rig, review)) level.cause = RaiseCause::kLoad;
  level.demand = Max(level.demand, Min(load, kMaxGrowth * Max(level.demand, 1)));
  if (level.direct && !rig.IsLoose()) level.surge = Max(level.surge, load);
}

void AnswerMiss(const RigSurvey& rig, const RigReview& review, bool last_chance, RigLevel& level) {
  level.cause = review.cause;
  if (rig.IsLoose() && !rig.level.stabilized() && !last_chance) return;
  const auto factor = static_cast<float>(review.substep_factor);
  if (level.direct) {
    level.substep_factor = last_chance ? kMaxDirectFactor : SubstepFactorAbove(2 * factor);
    return;
  }
  // The gap of a hit shrinks with the sub-step, but an impact through a light body hardly does.
  float wanted = factor * review.miss / kMissMargin;
  if (last_chance || review.cause == RaiseCause::kSinking)
    wanted = Max(wanted, kMaxSubstepFactor + 1);
  if (PolicyOf(rig).catches) {
    // While it is caught it has sagged, and the direct solver would lift its load all at once.
    if (!level.stabilized() || level.eased_factor >= factor) level.surge = Max(level.surge, wanted);
    return;
  }
  level.surge = Max(level.surge, review.substep_factor == kMaxSubstepFactor ? kMaxDemand : wanted);
  level.demand += PolicyOf(rig).miss_as_load * Max(Min(wanted, kMaxDemand) - level.demand, 0);
}

// A net that meets a sudden load takes the most sub-steps at once, but is eased. So it resists the
// load in full, and takes up its sag only slowly. Stabilizing closes what tiles that whip leave
// open.
void Catch(const RigReview& review, RigLevel& level) {
  if (review.miss == 0 && review.load_demand <= kSuddenLoad * level.eased_factor) return;
  level.surge = Max(level.surge, kMaxSubstepFactor);
  level.stabilized_seconds = kStabilizedSeconds;
}

}  // namespace

bool IsOverloaded(const RigSurvey& rig, const RigReview& review) {
  return !rig.level.direct &&
         (review.miss > 0 || review.load_demand > static_cast<float>(rig.level.substep_factor));
}

RigLevel NextLevel(const State& state, const RigSurvey& rig, const RigReview& review,
                   bool last_chance) {
  const Ladder ladder(state, rig, review);
  const RigPolicy& policy = PolicyOf(rig);
  RigLevel level = rig.level;
  if (review.stored) LetTimePass(state, rig, level);
  if (level.direct &&
      (review.fallback != Fallback::kNone || ladder.IsTooDear(review.direct_work))) {
    level.barred_seconds =
        review.fallback == Fallback::kNoSolution ? kNoSolutionSeconds : kTooDearSeconds;
    level.direct = false;
  }
  if (review.stored) AnswerLoad(rig, review, level);
  if (review.miss > 0) AnswerMiss(rig, review, last_chance, level);
  // What hits one rig of a heap will soon hit the others.
  if (review.island_missed) {
    level.stabilized_seconds = kStabilizedSeconds;
    if (!rig.level.stabilized() && level.demand <= 1 && review.miss == 0)
      level.cause = RaiseCause::kGap;
  }
  if (policy.catches && !level.direct) {
    Catch(review, level);
  } else if (!rig.IsLoose()) {
    level.stabilized_seconds = 0;
  }
  // A joint goes on carrying its dead load, but a contact may be gone in a moment.
  float& expected = rig.anchors > 0 ? level.demand : level.surge;
  expected = Max(expected, review.weight_demand);
  level.demand = Min(level.demand, kMaxDemand);
  level.surge = level.surge < kLeastDemand ? 0 : Min(level.surge, kMaxDemand);
  ladder.Follow(review, level);
  ladder.FollowSpin(review.spin_demand, level);
  level.eased_factor = level.direct
                           ? static_cast<float>(level.substep_factor)
                           : policy.eased_factor({rig.level, level, review, state.tick_seconds()});
  // The direct solver may fall back when it is first tried, and the tick must then be tried again.
  const bool turns_direct = level.direct && !rig.level.direct;
  const bool accepts_miss =
      policy.accepts_misses && review.miss > 0 && !level.direct && !rig.level.direct;
  level.at_limit = accepts_miss || (ladder.IsHighest(level) && !turns_direct);
  TAUT_ASSERT(level.eased_factor >= 1 && level.eased_factor <= level.substep_factor &&
              level.demand <= kMaxDemand);
  const bool idle = level.demand < kLeastDemand && level.surge == 0 && level.substep_factor == 1 &&
                    !level.stabilized() && level.strained_ticks == 0;
  return idle ? RigLevel{} : level;
}

}  // namespace taut
