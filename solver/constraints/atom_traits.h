#ifndef TAUT_SOLVER_CONSTRAINTS_ATOM_TRAITS_H_
#define TAUT_SOLVER_CONSTRAINTS_ATOM_TRAITS_H_

#include <bit>

#include "solver/state/joint_records.h"

namespace taut {

constexpr bool IsDrive(AtomKind kind) { return kind < AtomKind::kTwistLimit; }

// It acts on lengths, not angles.
constexpr bool IsLinear(AtomKind kind) {
  using enum AtomKind;
  return kind == kPoint || kind == kPositionDrive ||
         (kind >= kSlideXDrive && kind <= kDistanceDrive) ||
         (kind >= kSlideXLimit && kind <= kDistanceLimit);
}

constexpr int RowCount(AtomKind kind) {
  using enum AtomKind;
  if (kind == kAxisLock) return 2;
  return kind <= kPositionDrive || kind >= kAngleLock ? 3 : 1;
}

constexpr int RowCount(Signature signature) {
  int rows = 0;
  for (; signature != 0; signature &= signature - 1) {
    rows += RowCount(static_cast<AtomKind>(std::countr_zero(signature)));
  }
  return rows;
}

}  // namespace taut

#endif  // TAUT_SOLVER_CONSTRAINTS_ATOM_TRAITS_H_
