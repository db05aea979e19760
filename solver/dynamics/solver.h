#ifndef TAUT_SOLVER_DYNAMICS_SOLVER_H_
#define TAUT_SOLVER_DYNAMICS_SOLVER_H_

#include <span>
#include <vector>

#include "solver/dynamics/batch_solver.h"

namespace taut {

// Solves every awake body's contacts and joints, and moves it by one tick.
class Solver {
 public:
  explicit Solver(SimdLevel simd) : kernels_(simd), query_(GetTreeQuery(simd)) {}

  void Solve(State& state, const Islands& islands, StepStats& stats);

  // The bodies that the tick took out of bounds or made non-finite, in no particular order.
  std::span<const LostBody> lost() const { return lost_; }

 private:
  Kernels kernels_;
  TreeQuery query_;
  Schedule schedule_;
  // A thread that waits within a large batch may take up another batch, so each has its own solver.
  std::vector<BatchSolver> large_;
  PerWorker<BatchSolver> small_;
  PerWorker<SolverWorker> workers_;
  std::vector<LostBody> lost_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_DYNAMICS_SOLVER_H_
