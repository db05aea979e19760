#ifndef TAUT_SOLVER_QUERIES_BATCH_RUNNER_H_
#define TAUT_SOLVER_QUERIES_BATCH_RUNNER_H_

#include <array>
#include <cstddef>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "taut/query.h"

namespace taut {

// Shares a batch of queries among threads, and gathers their hits in order.
class BatchRunner {
 public:
  // Appends the hits of the query with that index, or refuses it.
  using AnswerOne = absl::FunctionRef<absl::Status(size_t index, std::vector<Hit>& hits)>;

  // Overwrites `answers`.
  void Run(size_t queries, AnswerOne answer_one, Answers& answers);

 private:
  // Threads share out the tasks of a round. Its hits are gathered before the next begins, which
  // bounds the memory that a batch can take before it is found to have too many.
  static constexpr size_t kTaskQueries = 32;
  static constexpr size_t kRoundTasks = 64;

  struct alignas(128) Task {
    std::vector<Hit> hits;
  };

  void RunRounds(AnswerOne answer_one, Answers& answers);
  // Leaves each query's end counted from the start of its task.
  void RunTask(AnswerOne answer_one, size_t first, Answers& answers);
  // Returns false if the batch can take no more.
  bool Gather(size_t first, Answers& answers);

  Task& TaskOf(size_t query) { return tasks_[query / kTaskQueries % kRoundTasks]; }

  std::array<Task, kRoundTasks> tasks_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_QUERIES_BATCH_RUNNER_H_
