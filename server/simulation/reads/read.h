// Answers to the API's requests that only read a world.
#ifndef TAUT_SERVER_SIMULATION_READS_READ_H_
#define TAUT_SERVER_SIMULATION_READS_READ_H_

#include <cstddef>
#include <cstdint>

#include "absl/status/statusor.h"
#include "server/simulation/state_machine/simulation.h"
#include "taut/v1/draw.pb.h"
#include "taut/v1/query.pb.h"
#include "taut/v1/read.pb.h"

namespace taut::simulation {

// The most items on a page, for a request's `page_size`.
absl::StatusOr<size_t> PageSize(uint32_t requested);

absl::StatusOr<v1::GetShapeResponse> Read(const Simulation& simulation,
                                          const v1::GetShapeRequest& request);
absl::StatusOr<v1::GetBodyResponse> Read(const Simulation& simulation,
                                         const v1::GetBodyRequest& request);
absl::StatusOr<v1::GetConstraintResponse> Read(const Simulation& simulation,
                                               const v1::GetConstraintRequest& request);
absl::StatusOr<v1::GetGroupResponse> Read(const Simulation& simulation,
                                          const v1::GetGroupRequest& request);

absl::StatusOr<v1::ListShapesResponse> Read(const Simulation& simulation,
                                            const v1::ListShapesRequest& request);
absl::StatusOr<v1::ListBodiesResponse> Read(const Simulation& simulation,
                                            const v1::ListBodiesRequest& request);
absl::StatusOr<v1::ListConstraintsResponse> Read(const Simulation& simulation,
                                                 const v1::ListConstraintsRequest& request);
absl::StatusOr<v1::ListGroupsResponse> Read(const Simulation& simulation,
                                            const v1::ListGroupsRequest& request);
absl::StatusOr<v1::ListRaisedRigsResponse> Read(const Simulation& simulation,
                                                const v1::ListRaisedRigsRequest& request);
absl::StatusOr<v1::ListIgnoredPairsResponse> Read(const Simulation& simulation,
                                                  const v1::ListIgnoredPairsRequest& request);
absl::StatusOr<v1::ListPrefabsResponse> Read(const Simulation& simulation,
                                             const v1::ListPrefabsRequest& request);
absl::StatusOr<v1::ListInstancesResponse> Read(const Simulation& simulation,
                                               const v1::ListInstancesRequest& request);

absl::StatusOr<v1::ListSourcesResponse> Read(const Simulation& simulation,
                                             const v1::ListSourcesRequest& request);

absl::StatusOr<v1::QueryResponse> Read(const Simulation& simulation,
                                       const v1::QueryRequest& request,
                                       const Interrupt& interrupt = nullptr);
absl::StatusOr<v1::DrawResponse> Read(const Simulation& simulation, const v1::DrawRequest& request,
                                      const Interrupt& interrupt = nullptr);

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_READS_READ_H_
