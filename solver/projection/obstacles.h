// Keeps projected bodies out of those that cannot move by themselves. A body may stay as deep in
// each as it was.
#ifndef TAUT_SOLVER_PROJECTION_OBSTACLES_H_
#define TAUT_SOLVER_PROJECTION_OBSTACLES_H_

#include <cstdint>
#include <span>
#include <vector>

#include "solver/core/tree_query.h"
#include "solver/rows/kernels.h"

namespace taut {

// A point of the body that must stay on one side of a plane. Vectors run from the body's centre in
// the state, along world axes.
struct Barrier {
  // How far the point is from being too deep.
  float RoomAt(const PoseRow& pose) const;

  Vec3 normal;  // towards the body
  Vec3 point;   // in the body's own axes; for a rounded shape, on its core
  float level = 0;
};

class Obstacles {
 public:
  // `stale_proxies` has the fixed bodies that were edited since their tree was last brought up to
  // date.
  void Begin(const State& state, TreeQuery query, std::span<const uint32_t> stale_proxies);

  // Those that the body would come within `margin` of on its way from `pose` along `travel`. They
  // last until the next call.
  std::span<const Barrier> Find(uint32_t slot, const PoseRow& pose, const Vec3& travel,
                                float margin);
  // The pose near `goal` that the body reaches from `from` by sliding along what is in its way.
  PoseRow Slide(uint32_t slot, const PoseRow& from, const PoseRow& goal);

  uint64_t work = 0;

 private:
  void Collide(uint32_t slot, uint32_t obstacle, const PoseRow& pose, const Vec3& travel,
               float margin);
  float DepthAtStart(uint32_t slot, uint32_t obstacle);

  const State* state_ = nullptr;
  TreeQuery query_;
  std::span<const uint32_t> stale_proxies_;
  std::vector<uint32_t> hits_;
  std::vector<Barrier> barriers_;
  Collision collision_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_PROJECTION_OBSTACLES_H_
