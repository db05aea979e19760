// System::Solve. With the preloads and the friction bounds fixed, the answer is the least of a
// convex function of the velocities, so Newton's method with a line search always gets there; as in
// MuJoCo (Todorov 2014). An outer loop then renews those two.
#include <algorithm>
#include <cmath>

#include "solver/direct/system.h"

namespace taut {
namespace {

// A rate this close to its target has met it.
constexpr double kSettledRate = 1e-5;  // m/s or rad/s
// Contacts, limits and drives carry what they miss into the next solve, and may miss ten times
// that.
constexpr double kLeniency = 0.1;
constexpr int kMaxPreloads = 8;
constexpr double kBoundError = 0.05;  // of a friction bound

}  // namespace

// Leaves the step in `sums_`, and returns how steeply it descends.
double System::FindStep() {
  sums_.resize(velocities.size());
  for (uint32_t node = 0; node < movers.size(); ++node) {
    const Mover& mover = movers[node];
    sums_[node] = mover.momentum - mover.MomentumAt(velocities[node]);
    if (!mover.stiffened) continue;
    const Triple lag = mover.reference - velocities[node].angular();
    sums_[node] += Vec6::Of(Triple::Zero(), Triple(mover.stiffening * lag));
  }
  for (const RowBlock& block : blocks) {
    if (block.active_state != ActiveState::kFree || block.type == RowType::kGiven)
      Spread(block, block.trial, sums_);
  }
  imbalance_ = sums_;
  Substitute();
  for (RowBlock& block : blocks) {
    const Triple step = Along(block, sums_[block.a], sums_[block.b]);
    block.expected = block.trial - block.StiffnessTimes(step);
    block.step = step;
  }
  double descent = 0;
  for (uint32_t node = 0; node < movers.size(); ++node)
    descent += Dot(imbalance_[node], sums_[node]);
  return descent;
}

// The derivatives along the step: those that it was made for, and what the laws do otherwise.
System::Slope System::SlopeAt(double length, double descent) const {
  Slope slope = {(length - 1) * descent, descent};
  for (const uint32_t index : nonlinear_) {
    const RowBlock& block = blocks[index];
    const RowBlock::Answer answer = block.AnswerTo(block.rate + length * block.step);
    if (answer.active_state == block.active_state && answer.active_state != ActiveState::kSlipping)
      continue;
    const double planned = block.step.dot(block.expected - block.trial);
    slope.first -= block.step.dot(answer.impulse - block.trial) - length * planned;
    const double along = answer.active_state == ActiveState::kSlipping
                             ? block.step.dot(answer.impulse) / block.bound
                             : 0;
    slope.second += answer.stiffness * (block.step.squaredNorm() - along * along) + planned;
  }
  return slope;
}

// Newton's method on the length, within a bracket. A block that takes hold makes a steep wall, and
// the least lies just inside it.
double System::SearchLine(double descent) const {
  constexpr int kMaxProbes = 40;
  double low = 0;
  double high = 1;
  double length = 1;
  for (int probe = 0; probe < kMaxProbes; ++probe) {
    const Slope slope = SlopeAt(length, descent);
    if (std::fabs(slope.first) < 0.01 * descent || (probe == 0 && slope.first < 0)) return length;
    (slope.first < 0 ? low : high) = length;
    length -= slope.first / slope.second;
    if (!(length > low && length < high)) length = (low + high) / 2;
  }
  return high;
}

void System::TakeStep(double length) {
  for (uint32_t node = 0; node < movers.size(); ++node) velocities[node] += length * sums_[node];
  for (RowBlock& block : blocks) {
    block.rate += length * block.step;
    if (length == 1) {
      block.applied = block.trial = block.expected;
    } else {
      block.applied += length * (block.expected - block.applied);
      block.trial += length * (block.expected - block.trial);
    }
  }
}

void System::UpdateActiveSet() {
  for (const uint32_t index : nonlinear_) {
    if (blocks[index].UpdateActiveSet()) factored_ = false;
  }
}

// Returns the most by which a block missed its rate.
double System::Preload() {
  double miss = 0;
  for (RowBlock& block : blocks) {
    const Triple change = block.applied - block.impulse;
    block.impulse = block.applied;
    if (!block.held()) continue;
    const double own = change.cwiseAbs().maxCoeff() / block.weight;
    miss = std::max(miss, block.linear() ? own : kLeniency * own);
    block.UpdateTrial();
  }
  return miss;
}

// Returns whether any of them matters enough for another solve.
bool System::UpdateFrictionBounds() {
  bool matters = false;
  for (const uint32_t index : nonlinear_) {
    RowBlock& block = blocks[index];
    if (block.supports == 0) continue;
    double bound = 0;
    for (uint32_t i = 0; i < block.supports; ++i) {
      bound += block.friction * std::max(blocks[block.first_support + i].impulse[0], 0.0);
    }
    const double change =
        block.held() ? block.impulse.norm() - bound : std::fabs(bound - block.bound);
    matters |= change > kBoundError * bound + 10 * kSettledRate / block.inverse_effective_mass;
    block.bound = bound;
  }
  return matters;
}

double System::Solve(int later_steps) {
  MeasureRates();
  nonlinear_.clear();
  for (uint32_t index = 0; index < blocks.size(); ++index) {
    blocks[index].UpdateTrial();
    if (!blocks[index].linear()) nonlinear_.push_back(index);
  }
  double earlier_miss = kUnbounded;
  int max_steps = kMaxSteps;
  for (int steps = 1, preloads = 0;; ++steps) {
    if (work > max_work || (!factored_ && !Factor())) return kUnbounded;
    const double descent = FindStep();
    if (!(descent < 1e60)) return kUnbounded;
    const bool accepted = std::ranges::all_of(nonlinear_, [&](uint32_t index) {
      const RowBlock& block = blocks[index];
      return block.Accepts(block.rate + block.step, block.expected);
    });
    // The first step trusts the grips that the last solve left, and is taken whole.
    const double length = accepted || steps == 1 ? 1 : SearchLine(descent);
    TakeStep(length);
    if (!accepted && steps < max_steps) {
      UpdateActiveSet();
      continue;
    }
    const double miss = Preload();
    const bool bounds_moved = UpdateFrictionBounds();
    // Rows that contradict each other get no closer, and would only press harder.
    const bool done = !bounds_moved && (miss < kSettledRate || miss > 0.7 * earlier_miss);
    if (done || ++preloads == kMaxPreloads || steps >= max_steps) return miss;
    max_steps = std::min(max_steps, steps + later_steps);
    earlier_miss = miss;
    UpdateActiveSet();
  }
}

}  // namespace taut
