#include "solver/direct/batch_components.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "solver/direct/component_solver.h"

namespace taut {

BatchComponents::BatchComponents() = default;
BatchComponents::BatchComponents(BatchComponents&&) noexcept = default;
BatchComponents::~BatchComponents() = default;

void BatchComponents::Begin(const DirectTick& tick, const SolveContext& context,
                            const Schedule& schedule, const Node& node) {
  tick_ = &tick;
  components_.clear();
  for (const LinkKind link_kind :
       {LinkKind::kJoint, LinkKind::kDynamicContact, LinkKind::kFixedContact}) {
    for (const Link& link : schedule.LinksOf(node, link_kind)) {
      if (!tick.components.Solves(link)) continue;
      const uint32_t component = tick.components.ComponentOf(link);
      if (components_.empty() || components_.back() != component) components_.push_back(component);
    }
  }
  std::ranges::sort(components_);
  components_.erase(std::unique(components_.begin(), components_.end()), components_.end());
  while (solvers_.size() < components_.size())
    solvers_.push_back(std::make_unique<ComponentSolver>());
  const auto begin = [&](ComponentSolver& solver, uint32_t component) {
    return solver.Begin(context, tick.kernels, schedule, tick.components, component);
  };
  if (!ForEach(begin)) Begin(tick, context, schedule, node);
}

// The work of a component counts once, however often its neighbours in the batch make it start
// again.
bool BatchComponents::ForEach(absl::FunctionRef<Fallback(ComponentSolver&, uint32_t)> work) {
  if (components_.empty()) return true;
  bool solved = true;
  double now = tick_->stopwatch.Now();
  for (size_t i = 0; i < components_.size(); ++i) {
    ComponentResult& result = tick_->components.ResultOf(components_[i]);
    result.fallback = work(*solvers_[i], components_[i]);
    result.solves = solvers_[i]->system().solves;
    result.work = solvers_[i]->system().work;
    const double before = std::exchange(now, tick_->stopwatch.Now());
    result.seconds += now - before;
    solved &= result.fallback == Fallback::kNone;
  }
  return solved;
}

bool BatchComponents::Run(const Pass& pass) {
  return ForEach([&](ComponentSolver& solver, uint32_t /*component*/) { return solver.Run(pass); });
}

void BatchComponents::Inspect(std::vector<Suspect>& suspects) const {
  for (const auto& solver : std::span(solvers_).first(components_.size()))
    solver->Inspect(suspects);
}

uint64_t BatchComponents::Store(absl::FunctionRef<bool(uint32_t)> accepted, uint32_t& manifolds) {
  uint64_t hash_gain = 0;
  for (size_t i = 0; i < components_.size(); ++i) {
    if (!accepted(tick_->components.BodiesOf(components_[i])[0])) continue;
    hash_gain += solvers_[i]->Store();
    manifolds += solvers_[i]->contacts().count();
  }
  return hash_gain;
}

bool BatchComponents::bounces() const {
  return std::ranges::any_of(std::span(solvers_).first(components_.size()), [](const auto& solver) {
    return !solver->contacts().bouncy().empty();
  });
}

void BatchComponents::ListBouncyContacts(std::vector<ContactSite>& sites) const {
  for (const auto& solver : std::span(solvers_).first(components_.size())) {
    std::ranges::copy(solver->contacts().bouncy(), std::back_inserter(sites));
  }
}

void BatchComponents::FollowImpacts(const TwistRow* travel) {
  for (const auto& solver : std::span(solvers_).first(components_.size()))
    solver->FollowImpacts(travel);
}

}  // namespace taut
