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

double ShareToClose(const Rig& rig, const BlockSource& source, const CorrectionLimits& limits) {
  if (source.role == Role::kNormal) return std::min(1.0, limits.max_push / -source.Error()[0]);
  const Joint& joint = rig.state().joints[rig.joints[source.joint].slot];
  if (!joint.flags.mending) return 1;
  return limits.mends ? std::min(1.0, joint.mending_rate * rig.h()) : 0;
}

// Returns the distance that the block is to close.
double Aim(const Rig& rig, const BlockSource& source, const CorrectionLimits& limits,
           RowBlock& block) {
  const Triple error = source.Error();
  const Triple step = error.isZero(0) ? error : Triple(-ShareToClose(rig, source, limits) * error);
  if (source.role == Role::kLock) {
    static_cast<BlockTarget&>(block) = {.target = step / rig.h()};
  } else {
    const double down = error[0] < 0 ? step[0] : source.low - source.value[0];
    const double up = error[0] > 0 ? step[0] : source.high - source.value[0];
    const ActiveState active_state = down > 0 ? ActiveState::kHeld
                                     : up < 0 ? ActiveState::kHeldHigh
                                              : ActiveState::kFree;
    static_cast<BlockTarget&>(block) = {.type = RowType::kRange,
                                        .active_state = active_state,
                                        .target = Triple(down / rig.h(), 0, 0),
                                        .high = up / rig.h()};
  }
  return step.norm() * (source.angular ? rig.extent() : 1);
}

}  // namespace

RigErrors ErrorsOf(const Rig& rig) {
  RigErrors errors;
  for (const BlockSource& source : rig.sources) {
    if (!source.rigid()) continue;
    double& worst = source.role == Role::kNormal ? errors.contacts : errors.joints;
    worst = std::max(worst, source.Error().squaredNorm());
    if (source.role == Role::kLock && source.angular) {
      errors.aligned = std::max(errors.aligned, source.Error().squaredNorm());
    }
    if (source.role != Role::kNormal) errors.squares += source.Error().squaredNorm();
  }
  return {std::sqrt(errors.joints), std::sqrt(errors.contacts), std::sqrt(errors.aligned),
          errors.squares};
}

// It solves for the velocities that would do it in one sub-step.
bool SolveCorrection(Rig& rig, GeometricStiffness& stiffening, const CorrectionLimits& limits) {
  System& system = rig.system;
  double total = 0;
  for (size_t i = 0; i < system.blocks.size(); ++i) {
    if (rig.sources[i].rigid()) {
      total += Aim(rig, rig.sources[i], limits, system.blocks[i]);
    } else {
      system.blocks[i].Mute();
    }
  }
  std::ranges::fill(system.velocities, Vec6{});
  if (limits.factored) {
    for (Mover& mover : system.movers) mover.momentum = {};
    stiffening.Apply(rig);
    stiffening.ClearReference(rig);
    for (Mover& mover :
         std::span(system.movers).first(limits.added_inertia > 0 ? system.movers.size() : 0)) {
      mover.stiffened = true;
      mover.stiffening.diagonal().array() += limits.added_inertia;
    }
    if (stiffening.Solve(rig) == kUnbounded) return false;
  } else {
    for (int sweep = 0; sweep < kSweeps; ++sweep) {
      for (RowBlock& block : system.blocks) {
        if (block.type != RowType::kGiven) system.Relax(block);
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
