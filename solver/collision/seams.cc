#include "solver/collision/seams.h"

#include <cmath>
#include <span>

namespace taut {
namespace {

constexpr float kFlush = 1e-3F;      // m
constexpr float kOutOfReach = 1e4F;  // m

bool MeetsFixed(const AwakePair& pair) { return !pair.a_is_dynamic && pair.manifold != kNone; }

bool IsBuried(const State& state, const AwakePair& edge, const AwakePair& other) {
  const Manifold& on_edge = state.manifolds[edge.manifold];
  const Manifold& on_face = state.manifolds[other.manifold];
  if (on_face.on_edge || Dot(on_face.normal, on_edge.normal) <= 0) return false;
  const Vec3 between = (state.motions[edge.a].center + on_edge.arm_a) -
                       (state.motions[other.a].center + on_face.arm_a);
  return std::fabs(Dot(on_face.normal, between)) < kFlush;
}

void SmoothSeamsOfBody(State& state, std::span<AwakePair> pairs) {
  for (AwakePair& edge : pairs) {
    if (!MeetsFixed(edge) || !state.manifolds[edge.manifold].on_edge) continue;
    for (const AwakePair& other : pairs) {
      if (!MeetsFixed(other) || !IsBuried(state, edge, other)) continue;
      Manifold& manifold = state.manifolds.Edit(edge.manifold);
      for (uint32_t i = 0; i < manifold.count; ++i) manifold.separation[i] = kOutOfReach;
      manifold.normal_force = {};
      manifold.friction_force = {};
      edge.slack = 0;
      break;
    }
  }
}

}  // namespace

bool IsOnEdgeOfBox(const Quat& rotation, const Vec3& normal) {
  const Vec3 local = Abs(Unrotate(rotation, normal));
  return Dot(local, Splat(1)) - Component(local, LargestAxis(local)) > 1e-4F;
}

// The pairs are sorted by B, so each body's lie together.
void SmoothSeams(State& state) {
  const std::span<AwakePair> pairs = state.awake_pairs.EditAll();
  for (size_t begin = 0, end = 0; begin < pairs.size(); begin = end) {
    uint32_t fixed = 0;
    for (; end < pairs.size() && pairs[end].b == pairs[begin].b; ++end) {
      fixed += MeetsFixed(pairs[end]) ? 1 : 0;
    }
    if (fixed > 1) SmoothSeamsOfBody(state, pairs.subspan(begin, end - begin));
  }
}

}  // namespace taut
