// System::Settle. With the preloads and the friction bounds fixed, the answer is the least of a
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
constexpr int kMaxSteps = 48;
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
  for (const Term& term : terms) {
    if (term.grip != Grip::kFree || term.law == Law::kGiven) Spread(term, term.trial, sums_);
  }
  imbalance_ = sums_;
  Substitute();
  for (Term& term : terms) {
    term.step = Along(term, sums_[term.a], sums_[term.b]);
    term.expected = term.trial - term.StiffnessTimes(term.step);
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
    const Term& term = terms[index];
    const Term::Answer answer = term.AnswerTo(term.rate + length * term.step);
    if (answer.grip == term.grip && answer.grip != Grip::kSlipping) continue;
    const double planned = term.step.dot(term.expected - term.trial);
    slope.first -= term.step.dot(answer.impulse - term.trial) - length * planned;
    const double along =
        answer.grip == Grip::kSlipping ? term.step.dot(answer.impulse) / term.bound : 0;
    slope.second += answer.stiffness * (term.step.squaredNorm() - along * along) + planned;
  }
  return slope;
}

// Newton's method on the length, within a bracket. A term that takes hold makes a steep wall, and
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
  for (Term& term : terms) {
    term.rate += length * term.step;
    if (length == 1) {
      term.applied = term.trial = term.expected;
    } else {
      term.applied += length * (term.expected - term.applied);
      term.trial += length * (term.expected - term.trial);
    }
  }
}

void System::Regrip() {
  for (const uint32_t index : nonlinear_) {
    if (terms[index].Regrip()) factored_ = false;
  }
}

// Returns the most by which a term missed its rate.
double System::Preload() {
  double miss = 0;
  for (Term& term : terms) {
    const Triple change = term.applied - term.impulse;
    term.impulse = term.applied;
    if (!term.held()) continue;
    const double own = change.cwiseAbs().maxCoeff() / term.weight;
    miss = std::max(miss, term.linear() ? own : kLeniency * own);
    term.trial = term.Response();
  }
  return miss;
}

// Returns whether any of them matters enough for another solve.
bool System::UpdateFrictionBounds() {
  bool matters = false;
  for (const uint32_t index : nonlinear_) {
    Term& term = terms[index];
    if (term.supports == 0) continue;
    double bound = 0;
    for (uint32_t i = 0; i < term.supports; ++i) {
      bound += term.shares[i] * std::max(terms[term.first_support + i].impulse[0], 0.0);
    }
    const double change = term.held() ? term.impulse.norm() - bound : std::fabs(bound - term.bound);
    matters |= change > kBoundError * bound + 10 * kSettledRate / term.mobility;
    term.bound = bound;
  }
  return matters;
}

double System::Settle() {
  MeasureRates();
  nonlinear_.clear();
  for (uint32_t index = 0; index < terms.size(); ++index) {
    terms[index].trial = terms[index].Response();
    if (!terms[index].linear()) nonlinear_.push_back(index);
  }
  double earlier_miss = kUnbounded;
  for (int steps = 1, preloads = 0;; ++steps) {
    if (work > max_work || (!factored_ && !Factor())) return kUnbounded;
    const double descent = FindStep();
    if (!(descent < 1e60)) return kUnbounded;
    const bool accepted = std::ranges::all_of(nonlinear_, [&](uint32_t index) {
      const Term& term = terms[index];
      return term.Accepts(term.rate + term.step, term.expected);
    });
    // The first step trusts the grips that the last solve left, and is taken whole.
    const double length = accepted || steps == 1 ? 1 : SearchLine(descent);
    TakeStep(length);
    if (!accepted && steps < kMaxSteps) {
      Regrip();
      continue;
    }
    const double miss = Preload();
    const bool bounds_moved = UpdateFrictionBounds();
    // Rows that contradict each other get no closer, and would only press harder.
    const bool done = !bounds_moved && (miss < kSettledRate || miss > 0.7 * earlier_miss);
    if (done || ++preloads == kMaxPreloads || steps >= kMaxSteps) return miss;
    earlier_miss = miss;
    Regrip();
  }
}

}  // namespace taut
