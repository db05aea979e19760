#ifndef TAUT_SERVER_SIMULATION_READS_QUERIES_H_
#define TAUT_SERVER_SIMULATION_READS_QUERIES_H_

#include <cstddef>

#include "absl/status/status.h"
#include "server/simulation/state_machine/simulation.h"
#include "taut/v1/query.pb.h"

namespace taut::simulation {

// For one request. Its answers stay under 3 MiB.
inline constexpr size_t kMaxQueries = 1 << 13;
inline constexpr size_t kMaxQueryResults = 1 << 14;  // hits and contacts
inline constexpr size_t kMaxQueryShapeComplexity =
    1 << 18;  // of inline shapes, as ComplexityOf counts

using Queries = google::protobuf::RepeatedPtrField<v1::Query>;

// The errors that fail the whole request. Every other error is in its query's answer.
absl::Status CheckQueries(const Queries& queries);

// One for each query. An error names the field under "queries[i]". If it is interrupted,
// the last have none.
google::protobuf::RepeatedPtrField<v1::Answer> Answer(const Simulation& simulation,
                                                      const Queries& queries,
                                                      const Interrupt& interrupt = nullptr);

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_READS_QUERIES_H_
