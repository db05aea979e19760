#include "solver/step/solver.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "solver/core/per_thread.h"

namespace taut {
namespace {

// All worlds share it. Its lanes are larger than a small world's state, and stay in the core's
// cache from one world to the next. A tick that is stopped takes it along.
void SolveSmallBatch(const SolverTick& tick, const Batch& batch) {
  auto& spare = PerThread<std::unique_ptr<BatchSolver>>();
  std::unique_ptr<BatchSolver> solver = spare ? std::move(spare) : std::make_unique<BatchSolver>();
  solver->Solve(tick, batch);
  spare = std::move(solver);
}

}  // namespace

void Solver::Solve(State& state, Islands& islands, QualitySelector& quality, ContactLog& log,
                   const ScalarSources& scalar, Stopwatch stopwatch, StepStats& stats) {
  blows_.Find(state, islands);
  crush_limits_.Find(state, islands);
  for (Islands* pending = &islands;; pending = &rejected_) {
    quality.BeginAttempt(state, *pending);
    const double seconds = Attempt(state, *pending, quality, log, scalar, stopwatch);
    if (quality.EndAttempt(state, *pending, seconds)) break;
    if (pending == &islands) rejected_ = islands;
    rejected_.Retain(quality.verdicts().rejected());
  }
  Finish(state, islands, stats);
}

double Solver::Attempt(State& state, const Islands& islands, QualitySelector& quality,
                       ContactLog& log, const ScalarSources& scalar, Stopwatch stopwatch) {
  schedule_.Build(state, islands, quality.substep_factors(), quality.joint_stiffness());
  large_.resize(std::max<size_t>(large_.size(), schedule_.large_batches()));
  workers_.Prepare();
  const SolverTick tick = {state,
                           kernels_,
                           query_,
                           islands,
                           blows_,
                           crush_limits_.forces(),
                           schedule_,
                           {atom_kernels_, quality.components(), stopwatch},
                           quality.verdicts(),
                           workers_,
                           log.empty() ? nullptr : &log,
                           scalar};
  ParallelFor(schedule_.batches().size(), 1, [&](uint32_t begin, uint32_t end) {
    for (uint32_t i = begin; i < end; ++i) {
      const double start = stopwatch.Now();
      const Batch& batch = schedule_.batches()[i];
      i < schedule_.large_batches() ? large_[i].Solve(tick, batch) : SolveSmallBatch(tick, batch);
      workers_.local().seconds += stopwatch.Now() - start;
    }
  });
  double seconds = 0;
  for (SolverWorker& worker : workers_) seconds += std::exchange(worker.seconds, 0);
  return seconds;
}

void Solver::Finish(State& state, const Islands& islands, StepStats& stats) {
  for (const uint32_t slot : islands.kinematic_bodies()) {
    AdvanceKinematic(state, slot, workers_.local());
  }

  Collect(workers_, &SolverWorker::lost, lost_);
  Collect(workers_, &SolverWorker::stopped, stopped_);
  for (SolverWorker& worker : workers_) {
    state.hash_sum += std::exchange(worker.hash_gain, 0);
    stats.manifolds += std::exchange(worker.manifolds, 0);
    stats.solver_threads += std::exchange(worker.leaves, 0) > 0 ? 1 : 0;
  }
  Collect(workers_, &SolverWorker::fast, fast_);
  const bool swept =
      state.feature_counts.continuous > 0 || std::ranges::any_of(fast_, &FastBody::unforeseen);
  if (!swept || fast_.empty()) return;
  std::vector<uint32_t> overflowed;
  for (const LostBody& lost : lost_) {
    if (lost.reason == EventKind::kBodyNotFinite) overflowed.push_back(lost.slot);
  }
  std::ranges::sort(overflowed);
  moving_sweep_.Run(state, query_, fast_, overflowed, stopped_);
}

}  // namespace taut
