#include "solver/queries/batch_runner.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "solver/core/parallel.h"
#include "taut/embed/checks.h"

namespace taut {
namespace {

constexpr size_t kTasksWorthSharing = 2;
constexpr size_t kMaxKeptHits = 1024;  // the room that a task keeps between batches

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

void BatchRunner::Run(size_t queries, AnswerOne answer_one, Answers& answers) {
  answers.statuses.resize(queries);
  answers.ends.resize(queries);
  answers.hits.clear();
  RunRounds(answer_one, answers);
  for (Task& task : tasks_) {
    if (task.hits.capacity() > kMaxKeptHits) task = {};
  }
}

void BatchRunner::RunRounds(AnswerOne answer_one, Answers& answers) {
  const size_t queries = answers.ends.size();
  for (size_t round = 0; round < queries; round += kTaskQueries * kRoundTasks) {
    const size_t count = std::min((queries - round + kTaskQueries - 1) / kTaskQueries, kRoundTasks);
    ParallelFor(count, kTasksWorthSharing, [&](uint32_t begin, uint32_t end) {
      for (uint32_t task = begin; task < end; ++task) {
        RunTask(answer_one, round + task * kTaskQueries, answers);
      }
    });
    for (size_t task = 0; task < count; ++task) {
      if (!Gather(round + task * kTaskQueries, answers)) return;
    }
  }
}

void BatchRunner::RunTask(AnswerOne answer_one, size_t first, Answers& answers) {
  std::vector<Hit>& hits = TaskOf(first).hits;
  hits.clear();
  for (size_t i = first; i < std::min(first + kTaskQueries, answers.ends.size()); ++i) {
    answers.statuses[i] = answer_one(i, hits);
    answers.ends[i] = hits.size();
  }
}

bool BatchRunner::Gather(size_t first, Answers& answers) {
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

}  // namespace taut
