#include "solver/direct/term.h"

#include <algorithm>

namespace taut {
namespace {

// An impulse that is wrong by less than changes a rate this much is not worth another solve.
constexpr double kNegligibleRate = 1e-4;  // m/s or rad/s
constexpr double kFrictionError = 0.03;   // of the bound

}  // namespace

void Term::SetCompliance(const Matrix3& r) {
  soft = true;
  compliance = r;
  gain = InverseOfDefinite(r + Matrix3::Identity() / weight);
}

Triple Term::OtherResponse() const {
  if (grip == Grip::kHeldHigh) return Pull({rate[0] - high, 0, 0});
  if (grip == Grip::kFree) return law == Law::kGiven ? impulse : Triple::Zero();
  const Triple slip = rate - target;
  return bound * direction - sideways * (slip - slip.dot(direction) * direction);
}

Matrix3 Term::Stiffness() const {
  if (grip == Grip::kSlipping) {
    return sideways * (Matrix3::Identity() - direction * direction.transpose());
  }
  return soft ? gain : Matrix3(weight * Matrix3::Identity());
}

Term::Answer Term::AnswerTo(const Triple& at) const {
  const double stiffness = soft ? gain(0, 0) : weight;
  if (law == Law::kRange) {
    const double unloaded = at[0] - impulse[0] / weight;
    if (unloaded < target[0])
      return {Grip::kHeld, {stiffness * (target[0] - unloaded), 0, 0}, stiffness};
    if (unloaded > high) return {Grip::kHeldHigh, {stiffness * (high - unloaded), 0, 0}, stiffness};
    return {Grip::kFree, Triple::Zero(), 0};
  }
  if (bound == 0) return {Grip::kFree, Triple::Zero(), 0};
  const Triple pull = Pull(at - target);
  const double pulled = pull.norm();
  if (pulled <= bound) return {Grip::kHeld, pull, stiffness};
  const double share = bound / pulled;
  return {Grip::kSlipping, share * pull, size > 1 ? share * stiffness : 0};
}

bool Term::Accepts(const Triple& at, const Triple& guess) const {
  const Answer answer = AnswerTo(at);
  if (answer.grip == grip && grip != Grip::kSlipping) return true;
  const double error = (answer.impulse - guess).norm();
  if (error * mobility < kNegligibleRate) return true;
  if (law == Law::kRange) return grip == Grip::kFree && error < kNegligibleRate * answer.stiffness;
  return error < kFrictionError * bound;
}

bool Term::Regrip() {
  const Answer answer = AnswerTo(rate);
  trial = answer.impulse;
  if (answer.grip == Grip::kSlipping) {
    const Triple way = answer.impulse / bound;
    // A stiffness that is nearly right only slows Newton's method, which a new matrix does more.
    if (grip == Grip::kSlipping && way.dot(direction) > 0.9999 &&
        answer.stiffness <= 1.25 * sideways && sideways <= 1.25 * answer.stiffness) {
      return false;
    }
    direction = way;
    sideways = answer.stiffness;
  } else if (answer.grip == grip) {
    return false;
  }
  grip = answer.grip;
  return true;
}

void Term::Slip() {
  const Triple slip = rate - target;
  const double speed = slip.norm();
  grip = Grip::kSlipping;
  direction = slip / -speed;
  sideways = size > 1 ? std::min(bound / speed, weight) : 0;
}

}  // namespace taut
