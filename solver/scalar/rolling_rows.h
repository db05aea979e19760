// Rolling resistance is a torque against the relative spin, of at most  coefficient x radius x
// load. It slows a body as a force of  coefficient x load  at its axle would.
#ifndef TAUT_SOLVER_SCALAR_ROLLING_ROWS_H_
#define TAUT_SOLVER_SCALAR_ROLLING_ROWS_H_

#include <vector>

#include "solver/scalar/row.h"

namespace taut {

class RollingRows {
 public:
  void Run(const ScalarJob& job, const Pass& pass);
  // After the contacts'. Returns what the world's hash gains.
  uint64_t Store(const ScalarJob& job, Accepted accepted) const;

 private:
  struct Rolling {
    RowBody a, b;
    uint32_t manifold, slot_b;
    float mass, limit;
    Vec3 impulse;
  };

  void Add(const ScalarJob& job, const Link& link);

  std::vector<Rolling> rows_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_SCALAR_ROLLING_ROWS_H_
