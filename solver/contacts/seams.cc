#include "solver/contacts/seams.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "solver/core/parallel.h"
#include "solver/narrow_phase/core_pair.h"

namespace taut {
namespace {

constexpr float kFlush = 1e-3F;      // m
constexpr float kOutOfReach = 1e4F;  // m

bool MeetsFixed(const AwakePair& pair) { return !pair.a_is_dynamic && pair.manifold != kNone; }

// A face holds off all of a convex body, but a compound may have a child down in a pit beside it.
bool ReachesBelow(const State& state, const AwakePair& pair, const Manifold& on_edge,
                  const Vec3& up) {
  const Body& body = state.bodies[pair.b];
  if (body.geometry->kind != ShapeKind::kCompound) return false;
  const Position edge = state.motions[pair.a].center + on_edge.arm_a;
  const PlacedShape child = PlacePart(Place(body, state.motions[pair.b], edge), on_edge.part_b);
  const float depth = SupportDistance(child.geometry->core, Unrotate(child.rotation, -up)) +
                      child.geometry->rounding - Dot(child.position, up);
  return depth > kShallowShare * child.geometry->inner_radius;
}

bool IsBuried(const State& state, const AwakePair& pair, const Manifold& on_edge,
              const AwakePair& other) {
  for (uint32_t slot = other.manifold; slot != kNone; slot = state.manifolds[slot].next) {
    const Manifold& on_face = state.manifolds[slot];
    if (on_face.on_edge || Dot(on_face.normal, on_edge.normal) <= 0) continue;
    const Vec3 between = (state.motions[pair.a].center + on_edge.arm_a) -
                         (state.motions[other.a].center + on_face.arm_a);
    if (std::fabs(Dot(on_face.normal, between)) < kFlush &&
        !ReachesBelow(state, pair, on_edge, on_face.normal))
      return true;
  }
  return false;
}

void SmoothSeamsOfBody(State& state, std::span<AwakePair> pairs) {
  for (AwakePair& pair : pairs) {
    if (!MeetsFixed(pair)) continue;
    for (uint32_t slot = pair.manifold; slot != kNone; slot = state.manifolds[slot].next) {
      const auto buries = [&](const AwakePair& other) {
        return &other != &pair && MeetsFixed(other) &&
               IsBuried(state, pair, state.manifolds[slot], other);
      };
      if (!state.manifolds[slot].on_edge || std::ranges::none_of(pairs, buries)) continue;
      Manifold& manifold = state.manifolds.Edit(slot);
      for (uint32_t i = 0; i < manifold.count; ++i) manifold.separation[i] = kOutOfReach;
      manifold.normal_force = {};
      manifold.friction_force = {};
      pair.slack = 0;
    }
  }
}

}  // namespace

bool IsOnEdgeOfBox(const PlacedShape& a, const LocalManifold& local) {
  const PlacedShape solid = PlacePart(a, local.part_a);
  if (solid.geometry->kind != ShapeKind::kBox) return false;
  const Vec3 along_axes = Abs(Unrotate(solid.rotation, local.normal));
  return Dot(along_axes, Splat(1)) - Component(along_axes, LargestAxis(along_axes)) > 1e-4F;
}

// The pairs are sorted by B, so each body's lie together.
void SmoothSeams(State& state) {
  const std::span<AwakePair> pairs = state.awake_pairs.EditAll();
  // Tasks split them where a body's begin.
  const auto boundary = [&](size_t i) {
    while (i > 0 && i < pairs.size() && pairs[i].b == pairs[i - 1].b) ++i;
    return i;
  };
  ParallelFor(pairs.size(), 4096, [&](uint32_t first, uint32_t last) {
    const size_t limit = boundary(last);
    for (size_t begin = boundary(first), end = begin; begin < limit; begin = end) {
      uint32_t fixed = 0;
      for (; end < limit && pairs[end].b == pairs[begin].b; ++end) {
        fixed += MeetsFixed(pairs[end]) ? 1 : 0;
      }
      if (fixed > 1) SmoothSeamsOfBody(state, pairs.subspan(begin, end - begin));
    }
  });
}

}  // namespace taut
