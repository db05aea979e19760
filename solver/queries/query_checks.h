#ifndef TAUT_SOLVER_QUERIES_QUERY_CHECKS_H_
#define TAUT_SOLVER_QUERIES_QUERY_CHECKS_H_

#include "absl/status/status.h"
#include "taut/query.h"

namespace taut {

absl::Status CheckQuery(const Query& query);

}  // namespace taut

#endif  // TAUT_SOLVER_QUERIES_QUERY_CHECKS_H_
