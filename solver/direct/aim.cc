#include "solver/direct/aim.h"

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

void AimRigid(const Meaning& meaning, double h, Term& term) {
  if (meaning.role == Role::kLock) {
    term.target.setZero();
  } else {
    term.target[0] = LeastRate(meaning.value[0] - meaning.low, h);
    term.high = -LeastRate(meaning.high - meaning.value[0], h);
  }
}

void AimSoftLimit(const Meaning& meaning, System& system, double h, Term& term) {
  term.target[0] = LeastSoftRate(meaning.value[0] - meaning.low, term.rate[0], meaning.feel, h);
  term.high = -LeastSoftRate(meaning.high - meaning.value[0], -term.rate[0], meaning.feel, h);
  const double end = term.grip == Grip::kHeld ? term.target[0] : term.high;
  if (!term.held() || std::isfinite(end)) return;
  term.grip = Grip::kFree;
  term.impulse.setZero();
  system.Invalidate();
}

}  // namespace

Triple DriveTarget(const Rig& rig, size_t term) {
  const AtomReading& reading = rig.readings[term];
  return Widened(reading.speed) -
         Widened(reading.bias) / std::max<double>(rig.meanings[term].feel.damping, 1e-12);
}

void GuessGrips(Rig& rig) {
  constexpr double kSliding = 1e-3;  // m/s or rad/s
  for (Term& term : rig.system.terms) {
    if (term.law == Law::kRange) {
      const double push = term.impulse[0];
      term.grip = push > 0 ? Grip::kHeld : push < 0 ? Grip::kHeldHigh : Grip::kFree;
    } else if (term.law == Law::kBounded) {
      if (term.supports > 0) {
        term.bound = 0;
        for (uint32_t i = 0; i < term.supports; ++i) {
          term.bound += term.shares[i] * rig.system.terms[term.first_support + i].impulse[0];
        }
      }
      const bool slides = (term.rate - term.target).norm() > kSliding;
      if (term.bound == 0) {
        term.grip = Grip::kFree;
      } else if (slides && term.impulse.norm() > 0.9 * term.bound) {
        term.Slip();
      }
    }
  }
}

void AimBeforeMove(Rig& rig) {
  for (size_t i = 0; i < rig.meanings.size(); ++i) {
    const Meaning& meaning = rig.meanings[i];
    Term& term = rig.system.terms[i];
    if (meaning.rigid()) {
      AimRigid(meaning, rig.h(), term);
    } else if (meaning.role == Role::kDrive) {
      term.target = DriveTarget(rig, i);
    } else if (meaning.role == Role::kLimit) {
      AimSoftLimit(meaning, rig.system, rig.h(), term);
    } else if (meaning.role == Role::kLock) {
      term.target = -Pace(meaning.feel) * meaning.Error();
    }
  }
}

double AimAlongCurves(Rig& rig, double trust) {
  const double h = rig.h();
  const std::vector<Vec6>& velocities = rig.system.velocities;
  double largest = 0;
  rig.Foresee();
  for (size_t i = 0; i < rig.readings.size(); ++i) {
    const Meaning& meaning = rig.meanings[i];
    Term& term = rig.system.terms[i];
    if (!meaning.rigid() || !term.held()) continue;
    const double turn = h * std::sqrt(std::max(velocities[term.a].angular().squaredNorm(),
                                               velocities[term.b].angular().squaredNorm()));
    const double share = trust * std::clamp(2 - 2 * turn / kMaxFollowedTurn, 0.0, 1.0);
    Triple bend = share * ((Widened(rig.readings[i].ahead) - meaning.value) / h - term.rate);
    for (int row = 0; meaning.dropped != 0 && row < term.size; ++row) {
      if ((meaning.dropped >> row & 1) != 0) bend[row] = 0;
    }
    // An angle that wraps round has jumped, not bent.
    if (meaning.angular && bend.norm() * h > 2 * turn) bend.setZero();
    const Triple before = term.target;
    AimRigid(meaning, h, term);
    term.target -= bend;
    term.high -= bend[0];
    largest = std::max(largest, (term.target - before).cwiseAbs().maxCoeff());
  }
  return largest;
}

void AimAfterMove(Rig& rig) {
  for (size_t i = 0; i < rig.meanings.size(); ++i) {
    const Meaning& meaning = rig.meanings[i];
    Term& term = rig.system.terms[i];
    if (meaning.rigid()) {
      AimRigid(meaning, rig.h(), term);
    } else if (meaning.role == Role::kDrive && meaning.feel.temper == Temper::kRigid) {
      term.target = Widened(rig.readings[i].speed);
    }
  }
}

}  // namespace taut
