#ifndef TAUT_SERVER_SHAPES_SHAPE_STORE_H_
#define TAUT_SERVER_SHAPES_SHAPE_STORE_H_

#include <chrono>
#include <cstddef>
#include <mutex>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "server/base/clock.h"
#include "server/shapes/limits.h"
#include "server/simulation/codec/shapes.h"

namespace taut::shapes {

// Cooked shapes, each content held once for all worlds. It keeps a reference to each, so a large
// one is freed by Sweep and never on a world's task. Any thread may call.
class ShapeStore {
 public:
  explicit ShapeStore(size_t max_unused_bytes = kMaxUnusedUploadBytes)
      : max_unused_bytes_(max_unused_bytes) {}

  // The shape that it holds with this content, cooked now if need be.
  absl::StatusOr<simulation::ShapePtr> Cook(ShapeDef def);
  // Null if it holds none with this key.
  simulation::ShapePtr Find(const std::string& key);
  // Keeps a shape from Cook for kUploadLifetime after each use, within the bound on bytes.
  void Retain(const Shape& shape);
  // Takes a shape that was cooked elsewhere, and gives the one that it holds with this content.
  absl::StatusOr<simulation::ShapePtr> Adopt(const simulation::ShapePtr& shape);

  // Drops the shapes that nothing uses and that are not retained. False if that leaves none.
  bool Sweep(Time now);

 private:
  struct Entry {
    simulation::ShapePtr shape;
    size_t complexity = 0;
    Time last_used;
    bool retained = false;
  };

  simulation::ShapePtr FindEqual(const ShapeDef& def, size_t complexity);

  const size_t max_unused_bytes_;
  std::mutex mutex_;
  absl::flat_hash_map<std::string, Entry> entries_;
};

}  // namespace taut::shapes

#endif  // TAUT_SERVER_SHAPES_SHAPE_STORE_H_
