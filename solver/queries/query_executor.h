#ifndef TAUT_SOLVER_QUERIES_QUERY_EXECUTOR_H_
#define TAUT_SOLVER_QUERIES_QUERY_EXECUTOR_H_

#include <memory>
#include <span>

#include "taut/query.h"

namespace taut {

struct State;

// Answers batches of queries. What it keeps between them saves time, and reaches no result.
class QueryExecutor {
 public:
  QueryExecutor();
  ~QueryExecutor();

  void Ask(const State& state, std::span<const Query> queries, Answers& answers);

 private:
  struct Memory;

  std::unique_ptr<Memory> memory_;  // none in a world that is never asked
};

}  // namespace taut

#endif  // TAUT_SOLVER_QUERIES_QUERY_EXECUTOR_H_
