// Gears, racks, pulleys and paths. Their rows are not those of one frame in another, so the kernels
// leave them out, and both solvers read them here.
#ifndef TAUT_SOLVER_JOINTS_COUPLING_H_
#define TAUT_SOLVER_JOINTS_COUPLING_H_

#include <array>
#include <cstdint>

#include "solver/state/state.h"

namespace taut {

struct CoupledPose {
  Vec3 shift;  // of the centre of mass, from where the state has it
  Quat rotation;
  Vec3 turn;  // the integral of the spin since then
};

// The rate of `value` is force_b . v_b + torque_b . w_b - force_a . v_a - torque_a . w_a.
struct CoupledRow {
  Vec3 force_a, torque_a, force_b, torque_b;
  float value = 0;
};

struct CouplingReading {
  static constexpr size_t IndexOf(AtomKind kind) {
    return static_cast<size_t>(kind) - static_cast<size_t>(AtomKind::kPathDrive);
  }
  CoupledRow& RowOf(AtomKind kind) { return rows[IndexOf(kind)]; }
  const CoupledRow& RowOf(AtomKind kind) const { return rows[IndexOf(kind)]; }

  std::array<CoupledRow,
             static_cast<size_t>(AtomKind::kProgress) - static_cast<size_t>(AtomKind::kPathDrive)>
      rows;
  Vec3 arm_a, arm_b;  // to where its forces act
  // For the atoms of these names, if the tick ends here. The progress is a gear's or a rack's
  // error, or a place on a path, and then 1.
  Vec3 progress, path_normal;
};

CouplingReading ReadCoupling(const State& state, uint32_t joint_slot, const CoupledPose& a,
                             const CoupledPose& b);
// At the state's own poses.
CouplingReading ReadCoupling(const State& state, uint32_t joint_slot);

float RopeLengthOf(const State& state, const Joint& joint, const PulleyDef& pulley);

}  // namespace taut

#endif  // TAUT_SOLVER_JOINTS_COUPLING_H_
