#ifndef TAUT_SOLVER_STEP_SOLVER_H_
#define TAUT_SOLVER_STEP_SOLVER_H_

#include <span>
#include <vector>

#include "solver/contacts/contact_log.h"
#include "solver/continuous/moving_sweep.h"
#include "solver/islands/crush_limits.h"
#include "solver/quality/quality_selector.h"
#include "solver/step/batch_solver.h"

namespace taut {

// Solves every awake body's contacts and joints, and moves it by one tick.
class Solver {
 public:
  explicit Solver(SimdLevel simd)
      : kernels_(simd), atom_kernels_(GetAtomKernels(simd)), query_(GetTreeQuery(simd)) {}

  // An island that misses its tolerance is solved again, from the same state, at a higher level.
  void Solve(State& state, Islands& islands, QualitySelector& quality, ContactLog& log,
             const ScalarSources& scalar, Stopwatch stopwatch, StepStats& stats);

  // The bodies that the tick took out of bounds or made non-finite, in no particular order.
  std::span<const LostBody> lost() const { return lost_; }
  // Likewise those that went far enough to pass through another.
  std::span<const FastBody> fast() const { return fast_; }
  // Likewise those that a sweep stopped short.
  std::span<const uint32_t> stopped() const { return stopped_; }

 private:
  // Returns the seconds that its threads took.
  double Attempt(State& state, const Islands& islands, QualitySelector& quality, ContactLog& log,
                 const ScalarSources& scalar, Stopwatch stopwatch);
  void Finish(State& state, const Islands& islands, StepStats& stats);

  Kernels kernels_;
  AtomKernels atom_kernels_;
  TreeQuery query_;
  Blows blows_;
  CrushLimits crush_limits_;
  Islands rejected_;
  Schedule schedule_;
  // A thread that waits within a large batch may take up another batch, so each has its own solver.
  std::vector<BatchSolver> large_;
  PerWorker<SolverWorker> workers_;
  MovingSweep moving_sweep_;
  std::vector<FastBody> fast_;
  std::vector<LostBody> lost_;
  std::vector<uint32_t> stopped_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_STEP_SOLVER_H_
