#include "solver/queries/query_executor.h"

#include "solver/queries/batch_runner.h"
#include "solver/queries/body_index.h"
#include "solver/queries/query_checks.h"
#include "solver/queries/search.h"

namespace taut {
namespace {

struct PresentScene {
  void Walk(auto make_probe, const float& limit, auto visit) const {
    index.Walk(state, make_probe, limit, [&](uint32_t slot) {
      visit(state.bodies[slot], state.motions[slot], state.details[slot].properties);
    });
  }

  const State& state;
  const BodyIndex& index;
};

}  // namespace

struct QueryExecutor::Memory {
  BatchRunner runner;
  BodyIndex index;
};

QueryExecutor::QueryExecutor() = default;
QueryExecutor::~QueryExecutor() = default;

void QueryExecutor::Ask(const State& state, std::span<const Query> queries, Answers& answers) {
  if (queries.empty()) {
    answers = {};
    return;
  }
  if (memory_ == nullptr) memory_ = std::make_unique<Memory>();
  memory_->index.Refresh(state);
  const PresentScene scene = {state, memory_->index};
  const auto answer_one = [&](size_t i, std::vector<Hit>& hits) {
    absl::Status status = CheckQuery(queries[i]);
    if (status.ok()) AppendHits(scene, queries[i], hits);
    return status;
  };
  memory_->runner.Run(queries.size(), answer_one, answers);
}

}  // namespace taut
