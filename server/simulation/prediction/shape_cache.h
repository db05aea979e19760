#ifndef TAUT_SERVER_SIMULATION_PREDICTION_SHAPE_CACHE_H_
#define TAUT_SERVER_SIMULATION_PREDICTION_SHAPE_CACHE_H_

#include <cstdint>
#include <map>

#include "absl/status/statusor.h"
#include "server/simulation/codec/shapes.h"
#include "taut/store/v1/packet.pb.h"
#include "taut/v1/scene.pb.h"

namespace taut::prediction {

// The shapes that a predictor has, by the hash of their content. They outlast its worlds.
class ShapeCache {
 public:
  // All or none. Errors name the field within `scene`.
  absl::Status Preload(const v1::Scene& scene);
  // Keeps its content, if it has that. Errors name the field within `sent`.
  absl::StatusOr<simulation::ShapePtr> Take(const store::v1::SentShape& sent);
  // Before a whole state. The world forgets what it sent at the same limit.
  void ClearIfFull();
  void ListContents(google::protobuf::RepeatedField<uint64_t>& hashes) const;

 private:
  std::map<uint64_t, simulation::ShapePtr> shapes_;
};

}  // namespace taut::prediction

#endif  // TAUT_SERVER_SIMULATION_PREDICTION_SHAPE_CACHE_H_
