// Every way of giving a feel comes down to one update of a row's impulse p:
//   dp = -(damping * Jv + bias_rate * C + compliance * p) / (K + compliance) - (1 - damping) p
// where K = J M^-1 J^T. Either `damping` is 1 or `compliance` is 0.
#ifndef TAUT_SOLVER_JOINTS_FEEL_H_
#define TAUT_SOLVER_JOINTS_FEEL_H_

#include "solver/rows/kernels.h"

namespace taut {

enum class SoftnessKind : uint8_t {
  kRigid,
  // It keeps its bias in the relaxed pass, or it would creep where it should swing. Since both
  // passes then have one solution, further iterations cannot stiffen it.
  kSoft,
  kPaced,  // soft, and it slows down before its target: a servo with no feel of its own
};

struct RowFeel {
  float damping = 1;
  float bias_rate = 0;
  float compliance = 0;
  SoftnessKind softness_kind = SoftnessKind::kRigid;
};

// `rigid` is for rows that follow the world's settings, with their group's multiplier.
inline RowFeel ResolveFeel(const AtomFeel& feel, const SubstepSettings& world,
                           const Softness& rigid, float h) {
  // A servo moves at this share of a joint's pace, with the same stiffness.
  constexpr float kServoPace = 0.4F;
  const auto soft_if = [](bool soft) { return soft ? SoftnessKind::kSoft : SoftnessKind::kRigid; };
  switch (feel.kind) {
    case AtomFeel::Kind::kWorld:
      return {rigid.damping, rigid.rigid_bias_rate()};
    case AtomFeel::Kind::kFactors: {
      const float damping = Min(feel.second * world.expected.damping, 1);
      const Gains real =
          Carry({Min(feel.first * world.expected.tau, damping), damping}, world.stretch);
      return {real.damping, real.tau / h, 0, soft_if(feel.first < 1 || feel.second < 1)};
    }
    case AtomFeel::Kind::kCompliance: {
      if (feel.first == 0) return {1, Carry({feel.second, 1}, world.stretch).tau / h};
      // At the expected sub-step e, this is a spring of bias / (softness e) beside a damper of
      // (1 - bias) / softness. Both are kept.
      const float span = h * ((1 - feel.second) + world.stretch * feel.second);
      return {1, world.stretch * feel.second / span, feel.first / span, SoftnessKind::kSoft};
    }
    case AtomFeel::Kind::kOscillator: {
      const float hw = h * 2 * kPi * feel.first;
      const float d = hw * (hw + 2 * feel.second);
      return {d / (1 + d), hw * hw / ((1 + d) * h), 0, SoftnessKind::kSoft};
    }
    case AtomFeel::Kind::kElasticity: {
      const float viscosity = feel.second + h * feel.first;
      return {1, feel.first / viscosity, 1 / (h * viscosity), SoftnessKind::kSoft};
    }
    case AtomFeel::Kind::kServo:
      return {1 - kServoPace * (1 - rigid.damping), kServoPace * rigid.bias_rate, 0,
              SoftnessKind::kPaced};
    case AtomFeel::Kind::kMotor:
      break;
  }
  return {};
}

}  // namespace taut

#endif  // TAUT_SOLVER_JOINTS_FEEL_H_
