// Rays and their hits as parallel arrays.
#ifndef TAUT_SERVER_SIMULATION_READS_PACKED_RAYS_H_
#define TAUT_SERVER_SIMULATION_READS_PACKED_RAYS_H_

#include "absl/status/status.h"
#include "taut/query.h"
#include "taut/v1/query.pb.h"

namespace taut::simulation {

absl::Status CheckSizes(const v1::RaysQuery& rays);
// These two are for rays that have passed that check.
inline int CountOf(const v1::RaysQuery& rays) { return rays.directions_size() / 3; }
RayQuery RayAt(const v1::RaysQuery& rays, int index);

// An error names the first ray that was refused, within a query.
absl::Status AppendFirstHits(const Answers& answers, v1::RayHits& hits);

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_READS_PACKED_RAYS_H_
