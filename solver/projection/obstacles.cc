#include "solver/projection/obstacles.h"

#include <algorithm>

#include "solver/broad_phase/bounds.h"
#include "solver/broad_phase/filter.h"
#include "solver/core/work_meter.h"
#include "solver/geometry/compound.h"

namespace taut {
namespace {

// Collision tests agree with each other no better.
constexpr float kDepthNoise = 1e-4F;  // m
constexpr int kPushRounds = 4;
constexpr uint64_t kWorkPerTest = 24;

// Returns whether the pose was too deep.
bool PushOut(std::span<const Barrier> barriers, PoseRow& pose) {
  bool pushed = false;
  for (int round = 0; round < kPushRounds; ++round) {
    for (const Barrier& barrier : barriers) {
      const float room = barrier.RoomAt(pose);
      if (room > -kDepthNoise) continue;
      pose.shift -= room * barrier.normal;
      pushed = true;
    }
    if (!pushed) break;
  }
  return pushed;
}

}  // namespace

float Barrier::RoomAt(const PoseRow& pose) const {
  return Dot(normal, pose.shift + Rotate(pose.rotation, point)) - level;
}

void Obstacles::Begin(const State& state, TreeQuery query,
                      std::span<const uint32_t> stale_proxies) {
  state_ = &state;
  query_ = query;
  stale_proxies_ = stale_proxies;
  work = 0;
}

void Obstacles::Collide(uint32_t slot, uint32_t obstacle, const PoseRow& pose, const Vec3& travel,
                        float margin) {
  const Body& body = state_->bodies[slot];
  const PlacedShape placed = {body.geometry, pose.shift - Rotate(pose.rotation, body.local_center),
                              pose.rotation};
  const PlacedShape fixed =
      Place(state_->bodies[obstacle], state_->motions[obstacle], state_->motions[slot].center);
  CollideCache cache;
  taut::Collide({fixed, placed, travel, margin}, cache, collision_);
  work += kWorkPerTest;
  SpendWork(kWorkOfAConvexPair);
}

float Obstacles::DepthAtStart(uint32_t slot, uint32_t obstacle) {
  Collide(slot, obstacle, {{}, state_->motions[slot].rotation}, {}, 0);
  float depth = 0;
  for (const LocalManifold& manifold : std::span(collision_.manifolds).first(collision_.count)) {
    for (int i = 0; i < manifold.count; ++i) depth = Max(depth, -manifold.separations[i]);
  }
  return depth;
}

std::span<const Barrier> Obstacles::Find(uint32_t slot, const PoseRow& pose, const Vec3& travel,
                                         float margin) {
  const Body& body = state_->bodies[slot];
  barriers_.clear();
  if (body.geometry == nullptr) return barriers_;
  const Aabb reach = Swept(Grown({pose.shift, pose.shift}, body.outer_radius + margin), travel);
  hits_.assign(stale_proxies_.begin(), stale_proxies_.end());
  query_(state_->tree(BroadPhaseLayer::kFixed), ToWorld(reach, state_->motions[slot].center),
         hits_);
  std::ranges::sort(hits_, {}, [&](uint32_t hit) { return state_->bodies[hit].id; });
  hits_.erase(std::unique(hits_.begin(), hits_.end()), hits_.end());

  for (const uint32_t hit : hits_) {
    const Body& obstacle = state_->bodies[hit];
    if (obstacle.dynamic() || obstacle.geometry == nullptr || !MayBlock(*state_, hit, slot)) {
      continue;
    }
    const size_t first = barriers_.size();
    Collide(slot, hit, pose, travel, margin);
    for (const LocalManifold& manifold : std::span(collision_.manifolds).first(collision_.count)) {
      const float rounding = GeometryOfPart(*body.geometry, manifold.part_b).rounding;
      const Vec3 center = pose.shift + manifold.time * travel;
      for (int i = 0; i < manifold.count; ++i) {
        const Vec3 core =
            manifold.points[i] + (manifold.separations[i] + rounding) * manifold.normal;
        barriers_.push_back({manifold.normal, Unrotate(pose.rotation, core - center),
                             Dot(manifold.normal, manifold.points[i]) + rounding});
      }
    }
    if (barriers_.size() == first) continue;
    const float depth = DepthAtStart(slot, hit);
    for (Barrier& barrier : std::span(barriers_).subspan(first)) barrier.level -= depth;
  }
  return barriers_;
}

// The barriers on the way are known by a few points of the body, and a turn may bring others
// deeper, so the pose is tested again where it ends.
PoseRow Obstacles::Slide(uint32_t slot, const PoseRow& from, const PoseRow& goal) {
  PoseRow to = goal;
  const Body& body = state_->bodies[slot];
  const float angle = 2 * Length(VectorPart(to.rotation * Conjugate(from.rotation)));
  const std::span<const Barrier> on_the_way =
      Find(slot, from, to.shift - from.shift, TurnTravel(body, 1.6F * angle) + kDepthNoise);
  if (on_the_way.empty()) return to;
  PushOut(on_the_way, to);
  for (int round = 0; round < kPushRounds; ++round) {
    if (!PushOut(Find(slot, to, {}, 0), to)) return to;
  }
  return from;
}

}  // namespace taut
