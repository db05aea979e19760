#include "solver/direct/batch_parts.h"

#include <algorithm>
#include <utility>

#include "solver/direct/part_solver.h"

namespace taut {

BatchParts::BatchParts() = default;
BatchParts::BatchParts(BatchParts&&) noexcept = default;
BatchParts::~BatchParts() = default;

void BatchParts::Begin(const DirectTick& tick, const SolveContext& context,
                       const Schedule& schedule, const Node& node) {
  tick_ = &tick;
  parts_.clear();
  for (const Priority priority :
       {Priority::kJoint, Priority::kDynamicContact, Priority::kFixedContact}) {
    for (const Link& link : schedule.LinksOf(node, priority)) {
      if (!tick.parts.Solves(link)) continue;
      const uint32_t part = tick.parts.PartOf(link);
      if (parts_.empty() || parts_.back() != part) parts_.push_back(part);
    }
  }
  std::ranges::sort(parts_);
  parts_.erase(std::unique(parts_.begin(), parts_.end()), parts_.end());
  while (solvers_.size() < parts_.size()) solvers_.push_back(std::make_unique<PartSolver>());
  const auto begin = [&](PartSolver& solver, uint32_t part) {
    return solver.Begin(context, tick.kernels, schedule, tick.parts, part);
  };
  if (!ForEach(begin)) Begin(tick, context, schedule, node);
}

// The work of a part counts once, however often its neighbours in the batch make it start again.
bool BatchParts::ForEach(absl::FunctionRef<Fallback(PartSolver&, uint32_t)> work) {
  if (parts_.empty()) return true;
  bool solved = true;
  double now = tick_->stopwatch.Now();
  for (size_t i = 0; i < parts_.size(); ++i) {
    PartResult& result = tick_->parts.ResultOf(parts_[i]);
    result.fallback = work(*solvers_[i], parts_[i]);
    result.solves = solvers_[i]->system().solves;
    result.work = solvers_[i]->system().work;
    const double before = std::exchange(now, tick_->stopwatch.Now());
    result.seconds += now - before;
    solved &= result.fallback == Fallback::kNone;
  }
  return solved;
}

bool BatchParts::Run(const Pass& pass) {
  return ForEach([&](PartSolver& solver, uint32_t /*part*/) { return solver.Run(pass); });
}

uint64_t BatchParts::Store() {
  uint64_t hash_gain = 0;
  for (size_t i = 0; i < parts_.size(); ++i) hash_gain += solvers_[i]->Store();
  return hash_gain;
}

uint32_t BatchParts::manifolds() const {
  uint32_t count = 0;
  for (size_t i = 0; i < parts_.size(); ++i) count += solvers_[i]->contacts().count();
  return count;
}

bool BatchParts::bounces() const {
  return std::ranges::any_of(std::span(solvers_).first(parts_.size()),
                             [](const auto& solver) { return solver->contacts().bounces(); });
}

}  // namespace taut
