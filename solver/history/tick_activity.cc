#include <algorithm>
#include <cmath>
#include <iterator>

#include "solver/broad_phase/bounds.h"
#include "solver/broad_phase/layers.h"
#include "solver/world/world_impl.h"
#include "taut/embed/float_environment.h"
#include "taut/embed/reach.h"

namespace taut {
namespace {

// Bounds leave half of the contact margin round the forecast path. A body may use half of that.
constexpr float kStrayPerMargin = 0.25F;

bool CanBeMet(const Body& body) {
  return body.geometry != nullptr && body.presence != Presence::kQueryOnly;
}

// What is part of a compound may have been fixed until a hit in this tick.
bool MayHaveBeenFixed(const State& state, uint32_t slot) {
  return !state.bodies[slot].dynamic() || !state.details[slot].properties.children.empty();
}

Aabb SweptSphere(const Position& center, float radius, const Vec3& shift) {
  return ToWorld(Swept(Grown({{}, {}}, radius), shift), center);
}

// A character's rays go past its bounds, and a sensor's bounds may grow after the solve.
bool MayLeaveBounds(const Body& body, const Proxy& proxy, float margin) {
  const float room = kStrayPerMargin * margin - Max(proxy.last.turn - proxy.next.turn, 0);
  return !(room > 0 && LengthSquared(proxy.last.shift - proxy.next.shift) < room * room) ||
         proxy.probe > 0 || body.presence == Presence::kSensor;
}

Aabb ReachOf(const State& state, uint32_t slot, float margin) {
  const Body& body = state.bodies[slot];
  const BodyMotion& motion = state.motions[slot];
  const Proxy& proxy = state.proxies[slot];
  const Vec3 back = -proxy.last.shift;
  if (proxy.probe > 0) {
    const Aabb path = Swept(Grown(LocalBounds(body, motion), margin), back);
    return Union(proxy.bounds, ToWorld(path, motion.center));
  }
  if (std::isfinite(proxy.last.turn)) {
    const Aabb path = Swept(Grown(LocalBounds(body, motion), proxy.last.turn + margin), back);
    return Union(proxy.bounds, ToWorld(path, motion.center));
  }
  const Aabb box =
      Union(proxy.bounds, SweptSphere(motion.center, body.outer_radius + margin, back));
  if (state.joints.Degree(slot) == 0) return box;
  // Projection may have moved it, by a way that is not straight.
  return Grown(box, Length(motion.center - (Position{} + Center(proxy.bounds))));
}

// Adds sorted ids to a sorted list that may have some of them.
void Unite(std::vector<BodyId>& list, std::span<const BodyId> added) {
  if (added.empty()) return;
  const auto middle = list.insert(list.end(), added.begin(), added.end());
  std::inplace_merge(list.begin(), middle, list.end());
  list.erase(std::unique(list.begin(), list.end()), list.end());
}

// Both ascend.
void Subtract(std::vector<BodyId>& list, std::span<const BodyId> removed) {
  auto next = removed.begin();
  size_t kept = 0;
  for (const BodyId id : list) {
    while (next != removed.end() && *next < id) ++next;
    if (next == removed.end() || *next != id) list[kept++] = id;
  }
  list.resize(kept);
}

// Takes `kept` in the place of those of `ids` that the list has. All ascend, and `kept` is of
// `ids`.
void Exchange(std::vector<BodyId>& list, std::span<const BodyId> ids,
              std::span<const BodyId> kept) {
  TAUT_ASSERT(std::ranges::includes(ids, kept));
  const auto first = std::ranges::lower_bound(list, ids.front());
  const auto last = std::upper_bound(first, list.end(), ids.back());
  if (std::equal(first, last, kept.begin(), kept.end())) return;
  std::vector<BodyId> stretch(first, last);
  Subtract(stretch, ids);
  Unite(stretch, kept);
  list.insert(list.erase(first, last), stretch.begin(), stretch.end());
}

}  // namespace

void TickActivity::NoteEdits(const Changes& changes) {
  std::vector<BodyId> ids(changes.bodies.size());
  std::ranges::transform(changes.bodies, ids.begin(), &BodyState::id);
  Unite(edited, ids);
  Unite(edited, changes.removed_bodies);
}

void TickActivity::NoteTick(const World& world, const Changes& changes) {
  const StandardFloatEnvironment environment;
  const State& state = WorldAccess::ImplOf(world).state;
  const Stepper& stepper = WorldAccess::ImplOf(world).stepper;
  solved.resize(state.awake_bodies.size());
  std::ranges::transform(state.awake_bodies, solved.begin(), &AwakeBody::id);
  if (changes.bodies.size() > solved.size() || !changes.removed_bodies.empty()) NoteEdits(changes);
  Subtract(edited, solved);

  const float margin = ContactMargin(state);
  const auto add = [&](uint32_t slot, auto box) {
    const Body& body = state.bodies[slot];
    if (!CanBeMet(body)) return;
    const float rays = state.proxies[slot].probe > 0 ? body.geometry->rounding : 0;
    reaches.push_back({body.id, box(), rays, MayHaveBeenFixed(state, slot)});
  };
  const auto add_stray = [&](uint32_t slot) {
    add(slot, [&] { return ReachOf(state, slot, margin); });
  };
  stepper.broad_phase().ForEachMoved(
      [&](uint32_t slot) { add(slot, [&] { return state.proxies[slot].bounds; }); });
  for (const AwakeBody& body : state.awake_bodies) {
    if (MayLeaveBounds(state.bodies[body.slot], state.proxies[body.slot], margin))
      add_stray(body.slot);
  }
  // A sweep may have moved one that was asleep.
  for (const uint32_t slot : state.displaced.members()) add_stray(slot);
  for (const FastBody& body : stepper.fast()) {
    const float radius = state.bodies[body.slot].outer_radius + margin;
    add(body.slot, [&] { return SweptSphere(body.start, radius, body.shift); });
  }
}

void TickActivity::Replace(std::span<const BodyId> bodies, const TickActivity& again) {
  if (bodies.empty()) return;
  Exchange(solved, bodies, again.solved);
  Exchange(edited, bodies, again.edited);
  std::erase_if(reaches, [&](const Reach& reach) {
    return reach.id - bodies.front() <= bodies.back() - bodies.front() &&
           std::ranges::binary_search(bodies, reach.id);
  });
  reaches.insert(reaches.end(), again.reaches.begin(), again.reaches.end());
}

}  // namespace taut
