// The direct solver's parts within one batch. They share no dynamic body.
#ifndef TAUT_SOLVER_DIRECT_BATCH_PARTS_H_
#define TAUT_SOLVER_DIRECT_BATCH_PARTS_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "solver/direct/atom_kernels.h"
#include "solver/direct/parts.h"
#include "solver/dynamics/schedule.h"
#include "solver/quality/stopwatch.h"

namespace taut {

class PartSolver;

struct DirectTick {
  const AtomKernels& kernels;
  DirectParts& parts;
  Stopwatch stopwatch;
};

class BatchParts {
 public:
  BatchParts();
  BatchParts(BatchParts&&) noexcept;
  ~BatchParts();

  // Takes up the parts whose links are in `node`, but for those that have fallen back.
  void Begin(const DirectTick& tick, const SolveContext& context, const Schedule& schedule,
             const Node& node);
  // False if a part has fallen back, which spoils the batch's rows.
  bool Run(const Pass& pass);
  // Returns what the world's hash gains.
  uint64_t Store();

  bool empty() const { return parts_.empty(); }
  uint32_t manifolds() const;
  bool bounces() const;

 private:
  bool ForEach(absl::FunctionRef<Fallback(PartSolver&, uint32_t part)> work);

  const DirectTick* tick_ = nullptr;
  std::vector<uint32_t> parts_;
  std::vector<std::unique_ptr<PartSolver>> solvers_;  // never shrinks, to keep its allocations
};

}  // namespace taut

#endif  // TAUT_SOLVER_DIRECT_BATCH_PARTS_H_
