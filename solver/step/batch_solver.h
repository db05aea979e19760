// Takes one batch through a tick.
//
// Each pass climbs the batch's tree solving joints, solves the boosted, scalar and direct rows at
// the top, and comes down solving contacts. Those with fixed bodies are at the leaves, so for every
// body they come last.
#ifndef TAUT_SOLVER_STEP_BATCH_SOLVER_H_
#define TAUT_SOLVER_STEP_BATCH_SOLVER_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "solver/core/parallel.h"
#include "solver/direct/batch_components.h"
#include "solver/impacts/impact_solver.h"
#include "solver/quality/verdicts.h"
#include "solver/step/advance.h"
#include "solver/step/bundler.h"
#include "solver/step/scalar_rows.h"

namespace taut {

struct SolverWorker : AdvanceResult {
  Bundler bundler;
  uint32_t manifolds = 0;
  uint32_t leaves = 0;
  double seconds = 0;
};

// What all the batches of a tick share.
struct SolverTick {
  State& state;
  const Kernels& kernels;
  TreeQuery query;
  const Islands& islands;
  const Blows& blows;
  const float* crush_limits;
  const Schedule& schedule;
  DirectTick direct;
  Verdicts& verdicts;
  PerWorker<SolverWorker>& workers;
  ContactLog* log;
  ScalarSources scalar;
};

class BatchSolver {
 public:
  // It stores the results, but for islands that miss their tolerance.
  void Solve(const SolverTick& tick, const Batch& batch);

 private:
  ScalarJob scalar_job() const {
    return {context_, tick_->schedule, nodes_, tick_->direct.components};
  }
  bool TryTick();
  void AllocateRows(const Batch& batch);
  void ForLevel(uint32_t level, absl::FunctionRef<void(uint32_t)> work) const;
  uint32_t CountLinks(LinkKind link_kind) const;
  bool LevelHas(uint32_t level, LinkKind link_kind) const;

  void Load(uint32_t node);
  void Prepare();
  bool SolveSubstep(int substep, bool bounces);
  void Bounce(int substep);
  void ForContactRuns(
      absl::FunctionRef<void(uint32_t node, const ContactLaneKernels&, std::span<const Bundle>)>
          work);
  void ForBodyNodes(absl::FunctionRef<void(uint32_t node)> work);
  bool Sweep(const Pass& pass, bool integrates);
  void Integrate(uint32_t node, const Pass& pass);
  void Climb(uint32_t node, const Pass& pass);
  void Descend(uint32_t node, const Pass& pass);
  void SolveBoosted(Pass pass, bool integrates);
  void Execute(uint32_t node, const Run& run, const Pass& pass);

  void Inspect();
  bool Accepts(uint32_t slot) const;
  void MarkRejectedLanes(NodeLanes& lanes) const;
  void AdvanceBodies(uint32_t node, SolverWorker& worker);
  void Store(uint32_t node);

  const SolverTick* tick_ = nullptr;
  uint32_t depth_ = 0;
  bool keeps_settled_ = false;
  bool rejects_ = false;  // any of its islands
  std::span<const Node> nodes_;
  SolveContext context_;
  // The pass that has yet to come down through the leaves. They finish it and begin the next in one
  // task, which saves a barrier.
  std::optional<Pass> unfinished_;

  BatchComponents direct_;
  ScalarRows scalar_;
  ImpactSolver impacts_;
  std::vector<ContactSite> sites_;
  std::vector<NodeLanes> lanes_;
  std::vector<uint32_t> slots_;
  std::vector<TwistRow> velocity_, start_velocity_, settled_velocity_, free_velocity_, travel_;
  std::vector<float> strain_;
  std::vector<PoseRow> pose_;
  std::vector<MassRow> mass_;
  std::vector<LockSet> locks_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_STEP_BATCH_SOLVER_H_
