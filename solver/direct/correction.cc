#include "solver/direct/correction.h"

#include <algorithm>
#include <cmath>

namespace taut {
namespace {

// The rows say little about a longer turn.
constexpr double kMaxTurn = 0.4;  // rad
// Rows that contradict each other can ask for any step. No mechanism needs more than this many
// times all its errors together.
constexpr double kMaxLeverage = 8;
constexpr int kSweeps = 16;

double ShareToClose(const Rig& rig, const Meaning& meaning, const CorrectionLimits& limits) {
  if (meaning.role == Role::kNormal) return std::min(1.0, limits.max_push / -meaning.Error()[0]);
  const Joint& joint = rig.state().joints[rig.joints[meaning.joint].slot];
  if (!joint.flags.mending) return 1;
  return limits.mends ? std::min(1.0, joint.mending_rate * rig.h()) : 0;
}

// Returns the distance that the term is to close.
double Aim(const Rig& rig, const Meaning& meaning, const CorrectionLimits& limits, Term& term) {
  const Triple error = meaning.Error();
  const Triple step = error.isZero(0) ? error : Triple(-ShareToClose(rig, meaning, limits) * error);
  if (meaning.role == Role::kLock) {
    static_cast<Demand&>(term) = {.target = step / rig.h()};
  } else {
    const double down = error[0] < 0 ? step[0] : meaning.low - meaning.value[0];
    const double up = error[0] > 0 ? step[0] : meaning.high - meaning.value[0];
    const Grip grip = down > 0 ? Grip::kHeld : up < 0 ? Grip::kHeldHigh : Grip::kFree;
    static_cast<Demand&>(term) = {.law = Law::kRange,
                                  .grip = grip,
                                  .target = Triple(down / rig.h(), 0, 0),
                                  .high = up / rig.h()};
  }
  return step.norm() * (meaning.angular ? rig.extent() : 1);
}

}  // namespace

RigErrors ErrorsOf(const Rig& rig) {
  RigErrors errors;
  for (const Meaning& meaning : rig.meanings) {
    if (!meaning.rigid()) continue;
    double& worst = meaning.role == Role::kNormal ? errors.contacts : errors.joints;
    worst = std::max(worst, meaning.Error().squaredNorm());
    if (meaning.role == Role::kLock && meaning.angular) {
      errors.aligned = std::max(errors.aligned, meaning.Error().squaredNorm());
    }
    if (meaning.role != Role::kNormal) errors.squares += meaning.Error().squaredNorm();
  }
  return {std::sqrt(errors.joints), std::sqrt(errors.contacts), std::sqrt(errors.aligned),
          errors.squares};
}

// It solves for the velocities that would do it in one sub-step.
bool SolveCorrection(Rig& rig, Stiffening& stiffening, const CorrectionLimits& limits) {
  System& system = rig.system;
  double total = 0;
  for (size_t i = 0; i < system.terms.size(); ++i) {
    if (rig.meanings[i].rigid()) {
      total += Aim(rig, rig.meanings[i], limits, system.terms[i]);
    } else {
      system.terms[i].Mute();
    }
  }
  std::ranges::fill(system.velocities, Vec6{});
  if (limits.factored) {
    for (Mover& mover : system.movers) mover.momentum = {};
    stiffening.Apply(rig);
    stiffening.ClearReference(rig);
    if (stiffening.Settle(rig) == kUnbounded) return false;
  } else {
    for (int sweep = 0; sweep < kSweeps; ++sweep) {
      for (Term& term : system.terms) {
        if (term.law != Law::kGiven) system.Relax(term);
      }
    }
  }

  const double max_shift = std::min(limits.max_shift, kMaxLeverage * total);
  double seconds = rig.h();
  for (const Vec6& velocity : system.velocities) {
    const double speed = velocity.linear().norm();
    const double spin = velocity.angular().norm();
    if (speed * seconds > max_shift) seconds = max_shift / speed;
    if (spin * seconds > kMaxTurn) seconds = kMaxTurn / spin;
  }
  for (Vec6& velocity : system.velocities) velocity = seconds * velocity;
  return true;
}

}  // namespace taut
