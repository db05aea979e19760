#ifndef TAUT_SOLVER_QUERIES_SEARCH_H_
#define TAUT_SOLVER_QUERIES_SEARCH_H_

#include <vector>

#include "solver/queries/body_index.h"
#include "taut/query.h"

namespace taut {

// Appends the hits of a valid query, in their order.
void AppendHits(const State& state, const BodyIndex& index, const Query& query,
                std::vector<Hit>& hits);

}  // namespace taut

#endif  // TAUT_SOLVER_QUERIES_SEARCH_H_
