#include "solver/queries/asker.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "solver/math/checks.h"
#include "solver/math/float_environment.h"
#include "solver/parallel/parallel.h"
#include "solver/queries/query_checks.h"
#include "solver/queries/search.h"
#include "solver/world/parts.h"

namespace taut {
namespace {

// Threads share out the tasks of a round. Its hits are gathered before the next begins, which
// bounds the memory that a batch can take before it is found to have too many.
constexpr size_t kTaskQueries = 32;
constexpr size_t kRoundTasks = 64;
constexpr size_t kRoundQueries = kTaskQueries * kRoundTasks;
constexpr size_t kTasksWorthSharing = 2;
constexpr size_t kMaxKeptHits = 1024;  // the room that a task keeps between batches

struct alignas(128) Task {
  std::vector<Hit> hits;
};

// Queries from `first` on are refused.
void RefuseRest(size_t first, Answers& answers) {
  answers.hits.resize(first == 0 ? 0 : answers.ends[first - 1]);
  std::fill(answers.ends.begin() + first, answers.ends.end(), answers.hits.size());
  std::fill(answers.statuses.begin() + first, answers.statuses.end(),
            FieldError(
                "max_hits",
                absl::StrCat("the batch has reached its limit of ", limits::kMaxBatchHits, " hits"),
                absl::StatusCode::kResourceExhausted));
}

}  // namespace

struct Asker::Memory {
  // Leaves each query's end counted from the start of its task.
  void RunTask(const State& state, std::span<const Query> queries, size_t first, Answers& answers) {
    std::vector<Hit>& hits = TaskOf(first).hits;
    hits.clear();
    for (size_t i = first; i < std::min(first + kTaskQueries, queries.size()); ++i) {
      answers.statuses[i] = CheckQuery(queries[i]);
      if (answers.statuses[i].ok()) AppendHits(state, index, queries[i], hits);
      answers.ends[i] = hits.size();
    }
  }

  // Returns false if the batch can take no more.
  bool Gather(size_t first, Answers& answers) {
    const std::vector<Hit>& hits = TaskOf(first).hits;
    const size_t earlier = answers.hits.size();
    const size_t room = std::min(hits.size(), limits::kMaxBatchHits - earlier);
    answers.hits.insert(answers.hits.end(), hits.begin(), hits.begin() + room);
    for (size_t i = first; i < std::min(first + kTaskQueries, answers.ends.size()); ++i) {
      answers.ends[i] += earlier;
      if (answers.ends[i] <= limits::kMaxBatchHits) continue;
      RefuseRest(i, answers);
      return false;
    }
    return true;
  }

  void Run(const State& state, std::span<const Query> queries, Answers& answers) {
    for (size_t round = 0; round < queries.size(); round += kRoundQueries) {
      const size_t count =
          std::min((queries.size() - round + kTaskQueries - 1) / kTaskQueries, kRoundTasks);
      ParallelFor(count, kTasksWorthSharing, [&](uint32_t begin, uint32_t end) {
        for (uint32_t task = begin; task < end; ++task) {
          RunTask(state, queries, round + task * kTaskQueries, answers);
        }
      });
      for (size_t task = 0; task < count; ++task) {
        if (!Gather(round + task * kTaskQueries, answers)) return;
      }
    }
  }

  Task& TaskOf(size_t query) { return tasks[query / kTaskQueries % kRoundTasks]; }

  BodyIndex index;
  std::array<Task, kRoundTasks> tasks;
};

Asker::Asker() = default;
Asker::~Asker() = default;

void Asker::Ask(const State& state, std::span<const Query> queries, Answers& answers) {
  answers.statuses.resize(queries.size());
  answers.ends.resize(queries.size());
  answers.hits.clear();
  if (queries.empty()) return;
  if (memory_ == nullptr) memory_ = std::make_unique<Memory>();
  memory_->index.Refresh(state);
  memory_->Run(state, queries, answers);
  for (Task& task : memory_->tasks) {
    if (task.hits.capacity() > kMaxKeptHits) task = {};
  }
}

void World::Ask(std::span<const Query> queries, Answers& answers) const {
  const StandardFloatEnvironment environment;
  parts_->asker.Ask(parts_->state, queries, answers);
}

}  // namespace taut
