// The direct solver's components within one batch. They share no dynamic body.
#ifndef TAUT_SOLVER_DIRECT_BATCH_COMPONENTS_H_
#define TAUT_SOLVER_DIRECT_BATCH_COMPONENTS_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "solver/contacts/contact_kernels.h"
#include "solver/core/stopwatch.h"
#include "solver/direct/atom_kernels.h"
#include "solver/islands/components.h"
#include "solver/islands/schedule.h"

namespace taut {

class ComponentSolver;

struct DirectTick {
  const AtomKernels& kernels;
  Components& components;
  Stopwatch stopwatch;
};

class BatchComponents {
 public:
  BatchComponents();
  BatchComponents(BatchComponents&&) noexcept;
  ~BatchComponents();

  // Takes up the components whose links are in `node`, but for those that have fallen back.
  void Begin(const DirectTick& tick, const SolveContext& context, const Schedule& schedule,
             const Node& node);
  // False if a component has fallen back, which spoils the batch's rows.
  bool Run(const Pass& pass);
  void Inspect(std::vector<Suspect>& suspects) const;
  // For the components whose bodies `accepted` takes. It adds to `manifolds`, and returns what the
  // world's hash gains.
  uint64_t Store(absl::FunctionRef<bool(uint32_t slot)> accepted, uint32_t& manifolds);

  void ListBouncyContacts(std::vector<ContactSite>& sites) const;
  void FollowImpacts(const TwistRow* travel);

  bool empty() const { return components_.empty(); }
  bool bounces() const;

 private:
  bool ForEach(absl::FunctionRef<Fallback(ComponentSolver&, uint32_t component)> work);

  const DirectTick* tick_ = nullptr;
  std::vector<uint32_t> components_;
  std::vector<std::unique_ptr<ComponentSolver>> solvers_;  // never shrinks, to keep its allocations
};

}  // namespace taut

#endif  // TAUT_SOLVER_DIRECT_BATCH_COMPONENTS_H_
