// Iterates the couplings that the direct solver does not have, and keeps the memory of all.
#ifndef TAUT_SOLVER_SCALAR_COUPLING_ROWS_H_
#define TAUT_SOLVER_SCALAR_COUPLING_ROWS_H_

#include <vector>

#include "solver/joints/coupling.h"
#include "solver/scalar/row.h"

namespace taut {

class CouplingRows {
 public:
  void Run(const ScalarJob& job, const Pass& pass);
  // After the last pass, and before any body is stored.
  void Inspect(const ScalarJob& job, std::vector<Suspect>& suspects);
  // After the joints'. Returns what the world's hash gains.
  uint64_t Store(const ScalarJob& job, Accepted accepted) const;

 private:
  struct Row {
    ScalarRow row;
    TwistRow owed_a, owed_b;  // what the warm start lacks, now that the row has moved
    uint32_t atom;
    float value, impulse;
  };
  struct Coupling {
    RowBody a, b;
    Link link;
    uint32_t first_row, end_row;  // none if it is direct
    Vec3 force_sum, torque_sum;   // on B
    Vec3 arm_b, progress, path_normal;
  };

  void Add(const ScalarJob& job, const Link& link);
  void Refresh(const ScalarJob& job, float seconds, Coupling& coupling);
  void AddUpLoad(Coupling& coupling) const;

  std::vector<Coupling> couplings_;
  std::vector<Row> rows_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_SCALAR_COUPLING_ROWS_H_
