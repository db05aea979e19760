#include "solver/direct/row_block.h"

#include <algorithm>

namespace taut {
namespace {

// An impulse that is wrong by less than changes a rate this much is not worth another solve.
constexpr double kNegligibleRate = 1e-4;  // m/s or rad/s
constexpr double kFrictionError = 0.03;   // of the bound

}  // namespace

void RowBlock::SetCompliance(const Matrix3& r) {
  soft = true;
  compliance = r;
  gain = InverseOfDefinite(r + Matrix3::Identity() / weight);
}

Triple RowBlock::Response() const {
  if (active_state == ActiveState::kHeld) return Pull(rate - target);
  if (active_state == ActiveState::kHeldHigh) return Pull({rate[0] - high, 0, 0});
  if (active_state == ActiveState::kFree) return type == RowType::kGiven ? impulse : Triple::Zero();
  const Triple slip = rate - target;
  return bound * direction - sideways * (slip - slip.dot(direction) * direction);
}

Matrix3 RowBlock::Stiffness() const {
  if (active_state == ActiveState::kSlipping) {
    return sideways * (Matrix3::Identity() - direction * direction.transpose());
  }
  return soft ? gain : Matrix3(weight * Matrix3::Identity());
}

RowBlock::Answer RowBlock::AnswerTo(const Triple& at) const {
  const double stiffness = soft ? gain(0, 0) : weight;
  if (type == RowType::kRange) {
    const double unloaded = at[0] - impulse[0] / weight;
    if (unloaded < target[0])
      return {ActiveState::kHeld, {stiffness * (target[0] - unloaded), 0, 0}, stiffness};
    if (unloaded > high)
      return {ActiveState::kHeldHigh, {stiffness * (high - unloaded), 0, 0}, stiffness};
    return {ActiveState::kFree, Triple::Zero(), 0};
  }
  if (bound == 0) return {ActiveState::kFree, Triple::Zero(), 0};
  const Triple pull = Pull(at - target);
  if (pulls_only && pull[0] > 0) return {ActiveState::kFree, Triple::Zero(), 0};
  const double pulled = pull.norm();
  if (pulled <= bound) return {ActiveState::kHeld, pull, stiffness};
  const double share = bound / pulled;
  return {ActiveState::kSlipping, share * pull, size > 1 ? share * stiffness : 0};
}

bool RowBlock::Accepts(const Triple& at, const Triple& guess) const {
  const Answer answer = AnswerTo(at);
  if (answer.active_state == active_state && active_state != ActiveState::kSlipping) return true;
  const double error = (answer.impulse - guess).norm();
  if (error * inverse_effective_mass < kNegligibleRate) return true;
  if (type == RowType::kRange || pulls_only)
    return active_state == ActiveState::kFree && error < kNegligibleRate * answer.stiffness;
  return error < kFrictionError * bound;
}

bool RowBlock::UpdateActiveSet() {
  const Answer answer = AnswerTo(rate);
  trial = answer.impulse;
  if (answer.active_state == ActiveState::kSlipping) {
    const Triple way = answer.impulse / bound;
    // A stiffness that is nearly right only slows Newton's method, which a new matrix does more.
    if (active_state == ActiveState::kSlipping && way.dot(direction) > 0.9999 &&
        answer.stiffness <= 1.25 * sideways && sideways <= 1.25 * answer.stiffness) {
      return false;
    }
    direction = way;
    sideways = answer.stiffness;
  } else if (answer.active_state == active_state) {
    return false;
  }
  active_state = answer.active_state;
  return true;
}

void RowBlock::Slip() {
  const Triple slip = rate - target;
  const double speed = slip.norm();
  active_state = ActiveState::kSlipping;
  direction = slip / -speed;
  sideways = size > 1 ? std::min(bound / speed, weight) : 0;
}

}  // namespace taut
