// Reads joints' atoms out as plain rows, with the same code that the iterative solver runs.
#ifndef TAUT_SOLVER_DIRECT_ATOM_KERNELS_H_
#define TAUT_SOLVER_DIRECT_ATOM_KERNELS_H_

#include <array>

#include "solver/rows/kernels.h"

namespace taut {

// Kernels store each vector as four floats. An atom of one row uses the first of each.
struct AtomReading {
  struct Row {
    alignas(16) Vec3 force;
    alignas(16) Vec3 torque_a;
    alignas(16) Vec3 torque_b;
  };

  std::array<Row, 3> rows;
  alignas(16) Vec3 value;  // what a lock or a limit measures
  alignas(16) Vec3 ahead;  // the same, at other poses
  alignas(16) Vec3 arm_a;  // to where its force acts
  alignas(16) Vec3 arm_b;
  alignas(16) Vec3 bias;   // a drive's error, times the rate at which it closes that
  alignas(16) Vec3 speed;  // a drive's
  // The J M^-1 J^T that its feel refers to: xx, yy, zz, and then xy, xz, yz.
  alignas(16) Vec3 inverse_effective_mass;
  alignas(16) Vec3 coupling;
  Vec3 force_a;  // of a coupling, as in CoupledRow
};

// Joints with one signature. Lanes past the count repeat the first, bodies and all.
struct AtomBundle : Bundle {
  PerLane first_reading;
  bool has_feel = false;  // or a drive
};

struct AtomKernels {
  uint32_t lane_count;
  size_t (*bytes_per_bundle)(uint32_t signature);
  void (*load)(const SolveContext&, const Softness&, const AtomBundle&);
  // These two use the context's poses and masses. The first sets all but `ahead`, the second that.
  void (*read)(const SolveContext&, const AtomBundle&, AtomReading*);
  void (*foresee)(const SolveContext&, const AtomBundle&, AtomReading*);
};

AtomKernels GetAtomKernels(SimdLevel level);

}  // namespace taut

#endif  // TAUT_SOLVER_DIRECT_ATOM_KERNELS_H_
