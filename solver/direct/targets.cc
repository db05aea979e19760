#include "solver/direct/targets.h"

#include <algorithm>
#include <cmath>

namespace taut {
namespace {

// In a sub-step. Beyond it the curve is not worth following, and the correction of positions takes
// over, which loses energy but cannot add any.
constexpr double kMaxFollowedTurn = 0.5;  // rad

// The least rate at which a gap may grow: an open one may close, and no more.
double LeastRate(double gap, double h) { return gap > kClosedGap ? -gap / h : 0; }

double Pace(const RowFeel& feel) { return feel.bias_rate / std::max<double>(feel.damping, 1e-12); }

// A soft end acts only on what will have passed it by the end of the sub-step.
double LeastSoftRate(double gap, double rate, const RowFeel& feel, double h) {
  return std::min(gap, gap + h * rate) < 0 ? -Pace(feel) * gap : -kUnbounded;
}

void SetRigidTarget(const BlockSource& source, double h, RowBlock& block) {
  if (source.role == Role::kLock) {
    block.target.setZero();
  } else {
    block.target[0] = LeastRate(source.value[0] - source.low, h);
    block.high = -LeastRate(source.high - source.value[0], h);
  }
}

void SetSoftLimitTarget(const BlockSource& source, System& system, double h, RowBlock& block) {
  block.target[0] = LeastSoftRate(source.value[0] - source.low, block.rate[0], source.feel, h);
  block.high = -LeastSoftRate(source.high - source.value[0], -block.rate[0], source.feel, h);
  const double end = block.active_state == ActiveState::kHeld ? block.target[0] : block.high;
  if (!block.held() || std::isfinite(end)) return;
  block.active_state = ActiveState::kFree;
  block.impulse.setZero();
  system.Invalidate();
}

}  // namespace

Triple DriveTarget(const Rig& rig, size_t block) {
  const AtomReading& reading = rig.readings[block];
  return Widened(reading.speed) -
         Widened(reading.bias) / std::max<double>(rig.sources[block].feel.damping, 1e-12);
}

void GuessActiveSet(Rig& rig) {
  constexpr double kSliding = 1e-3;  // m/s or rad/s
  for (RowBlock& block : rig.system.blocks) {
    if (block.type == RowType::kRange) {
      const double push = block.impulse[0];
      block.active_state = push > 0   ? ActiveState::kHeld
                           : push < 0 ? ActiveState::kHeldHigh
                                      : ActiveState::kFree;
    } else if (block.type == RowType::kBounded) {
      if (block.supports > 0) {
        block.bound = 0;
        for (uint32_t i = 0; i < block.supports; ++i) {
          block.bound += block.friction * rig.system.blocks[block.first_support + i].impulse[0];
        }
      }
      const bool slides = (block.rate - block.target).norm() > kSliding;
      if (block.bound == 0) {
        block.active_state = ActiveState::kFree;
      } else if (slides && block.impulse.norm() > 0.9 * block.bound) {
        block.Slip();
      }
    }
  }
}

void SetTargetsBeforeMove(Rig& rig) {
  for (size_t i = 0; i < rig.sources.size(); ++i) {
    const BlockSource& source = rig.sources[i];
    RowBlock& block = rig.system.blocks[i];
    if (source.rigid()) {
      SetRigidTarget(source, rig.h(), block);
    } else if (source.role == Role::kDrive) {
      block.target = DriveTarget(rig, i);
    } else if (source.role == Role::kLimit) {
      SetSoftLimitTarget(source, rig.system, rig.h(), block);
    } else if (source.role == Role::kLock) {
      block.target = -Pace(source.feel) * source.Error();
    }
  }
}

double BendTargetsAlongCurves(Rig& rig, double trust) {
  const double h = rig.h();
  const std::vector<Vec6>& velocities = rig.system.velocities;
  double largest = 0;
  rig.Foresee();
  for (size_t i = 0; i < rig.readings.size(); ++i) {
    const BlockSource& source = rig.sources[i];
    RowBlock& block = rig.system.blocks[i];
    if (!source.rigid() || !block.held()) continue;
    const double turn = h * std::sqrt(std::max(velocities[block.a].angular().squaredNorm(),
                                               velocities[block.b].angular().squaredNorm()));
    const double share = trust * std::clamp(2 - 2 * turn / kMaxFollowedTurn, 0.0, 1.0);
    Triple bend = share * ((Widened(rig.readings[i].ahead) - source.value) / h - block.rate);
    for (int row = 0; source.dropped != 0 && row < block.size; ++row) {
      if ((source.dropped >> row & 1) != 0) bend[row] = 0;
    }
    // An angle that wraps round has jumped, not bent.
    if (source.angular && bend.norm() * h > 2 * turn) bend.setZero();
    const Triple before = block.target;
    SetRigidTarget(source, h, block);
    block.target -= bend;
    block.high -= bend[0];
    largest = std::max(largest, (block.target - before).cwiseAbs().maxCoeff());
  }
  return largest;
}

void SetTargetsAfterMove(Rig& rig) {
  for (size_t i = 0; i < rig.sources.size(); ++i) {
    const BlockSource& source = rig.sources[i];
    RowBlock& block = rig.system.blocks[i];
    if (source.rigid()) {
      SetRigidTarget(source, rig.h(), block);
    } else if (source.role == Role::kDrive && source.feel.softness_kind == SoftnessKind::kRigid) {
      block.target = Widened(rig.readings[i].speed);
    }
  }
}

}  // namespace taut
