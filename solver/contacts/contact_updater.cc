#include "solver/contacts/contact_updater.h"

#include <algorithm>
#include <utility>

#include "solver/broad_phase/bounds.h"
#include "solver/broad_phase/filter.h"
#include "solver/contacts/pair_collision.h"
#include "solver/contacts/surfaces.h"
#include "solver/contacts/warm_start.h"
#include "solver/core/prefetch.h"
#include "solver/core/shortlist.h"
#include "solver/core/work_meter.h"
#include "solver/narrow_phase/child_clearances.h"
#include "solver/state/activity.h"
#include "taut/assert.h"

namespace taut {
namespace {

// Whether a body has just landed on a fixed one. The force that stopped it would kick it if it were
// applied again, since one sweep cannot take all of it back.
bool BoreImpact(const State& state, const AwakePair& pair, const Manifold& manifold) {
  constexpr float kLeastSpeed = 0.5F;  // m/s
  if (pair.a_is_dynamic) return false;
  const Vec3 closing = state.proxies[pair.a].last.shift - state.proxies[pair.b].last.shift;
  return Dot(closing, manifold.normal) > kLeastSpeed * state.tick_seconds();
}

// How far touching bodies may move on old manifolds, per metre of the thinner one's inner radius.
// A stale arm on a curve or an edge acts as a small push along the motion, so those get less.
constexpr float kSlackOnFaces = 0.02F;
constexpr float kSlackOnCurves = 0.005F;

constexpr uint32_t kPairsPerTask = 256;
constexpr size_t kCostPerTask = 256;
constexpr size_t kPairsAhead = 3;

// Roughly, in pairs of convex shapes.
size_t CostOf(const Geometry& a, const Geometry& b) {
  const size_t parts = b.kind == ShapeKind::kCompound ? b.compound->children.size() : 1;
  return IsConvex(a.kind) ? parts : 3 * parts;
}

// A stale arm matters by the size of the whole body, and not of its thinnest child or a
// plate's thickness. A plate's points move each time that they are found, which would keep a heap
// of plates trembling.
float SlackRadius(const Geometry& shape) {
  constexpr float kMaxInnerRadii = 8, kMaxInnerRadiiOfPlate = 4;
  if (shape.kind != ShapeKind::kCompound) {
    return Clamp(RimRadius(shape), shape.inner_radius, kMaxInnerRadiiOfPlate * shape.inner_radius);
  }
  const Vec3 size = Size(shape.bounds);
  return Min(Min(size.x, Min(size.y, size.z)) / 2, kMaxInnerRadii * shape.inner_radius);
}

// A manifold that is open bears no load, so it may go stale until it closes.
float SlackFor(const PairFrame& frame, const Collision& collision, float margin) {
  if (collision.count == 0) return Max(collision.clearance - margin / 2, 0);
  if (frame.turns) return 0;
  float radius = SlackRadius(*frame.b.geometry);
  if (frame.a.dynamic()) radius = Min(radius, SlackRadius(*frame.a.geometry));
  float slack = margin / 2;
  for (const LocalManifold& local : std::span(collision.manifolds).first(collision.count)) {
    if (local.time > 0) return 0;
    const float gap = std::ranges::min(std::span(local.separations).first(local.count));
    slack = Min(Max((local.count < 3 ? kSlackOnCurves : kSlackOnFaces) * radius, gap), slack);
  }
  return slack;
}

// Whether the spheres round the bodies stay apart through the tick, and so leave some slack. That
// is too hard to predict to branch on.
bool PassClear(const State& state, AwakePair& pair, const CollisionHorizon& horizon) {
  const Body& b = state.bodies[pair.b];
  const Vec3 between = state.motions[pair.b].center - state.motions[pair.a].center;
  const Vec3 travel =
      horizon.ticks * (state.proxies[pair.b].next.shift - state.proxies[pair.a].next.shift);
  const float radii = state.bodies[pair.a].outer_radius + b.outer_radius;
  // A compound's cache needs what is left of the old slack.
  if (b.geometry->kind == ShapeKind::kCompound) return false;
  pair.slack = Max(Length(between) - radii - horizon.margin / 2, 0);
  return !PassWithin(between, travel, radii + horizon.margin);
}

// A body that is deep inside a one-way body is on its way through, unless it was resting there.
void PassThroughOneWays(const State& state, const AwakePair& pair, float margin,
                        Collision& collision) {
  const auto passes = [&](const LocalManifold& local) {
    const Vec3 normal = {local.normal.x, local.normal.y, local.normal.z};
    const float gap = std::ranges::min(std::span(local.separations).first(local.count));
    return !IsSolidAlong(state, pair.a, normal) || !IsSolidAlong(state, pair.b, -normal) ||
           (gap < -margin && pair.manifold == kNone);
  };
  const auto manifolds = std::span(collision.manifolds).first(collision.count);
  const auto passed = std::remove_if(manifolds.begin(), manifolds.end(), passes);
  if (passed == manifolds.end()) return;
  collision.count -= static_cast<int>(manifolds.end() - passed);
  collision.clearance = 0;
}

void PrefetchPair(const State& state, const AwakePair& pair) {
  Prefetch(state.pairs[pair.slot]);
  Prefetch(state.bodies[pair.a]);
  Prefetch(state.motions[pair.a]);
  Prefetch(state.bodies[pair.b]);
  Prefetch(state.motions[pair.b]);
  if (pair.manifold != kNone) Prefetch(state.manifolds[pair.manifold]);
}

}  // namespace

// A few pairs of compounds may be as much work as thousands of boxes, so the last tick's work sets
// the size of a task.
ContactUpdater::Counts ContactUpdater::Update(State& state, std::span<AwakePair> pairs) {
  const size_t grain = kCostPerTask * pairs.size() / std::max<size_t>(std::exchange(cost_, 0), 1);
  return Run(state, pairs, std::clamp<size_t>(grain, 1, kPairsPerTask));
}

ContactUpdater::Counts ContactUpdater::Run(State& state, std::span<AwakePair> pairs,
                                           uint32_t grain) {
  workers_.Prepare();
  const CollisionHorizon horizon(state);
  ParallelFor(pairs.size(), grain, [&](uint32_t begin, uint32_t end) {
    Worker& worker = workers_.local();
    // In short stretches, so that what one stage reads is still in the cache for the next.
    for (uint32_t first = begin; first < end; first += kPairsPerTask) {
      FindStalePairs(state, pairs.subspan(first, std::min(kPairsPerTask, end - first)), horizon,
                     worker);
      ForEachPrefetched(
          std::span(worker.stale), kPairsAhead,
          [&](const AwakePair* pair) { PrefetchPair(state, *pair); },
          [&](AwakePair* pair) { Recollide(state, *pair, horizon, worker); });
    }
  });
  Counts tally;
  for (Worker& worker : workers_) {
    tally += {std::exchange(worker.collided, 0), static_cast<uint32_t>(worker.parted.size())};
    cost_ += std::exchange(worker.cost, 0);
    Commit(state, worker);
  }
  return tally;
}

// Those that were apart come first. Like pairs take the same branches, which are then predicted.
void ContactUpdater::FindStalePairs(const State& state, std::span<AwakePair> pairs,
                                    const CollisionHorizon& horizon, Worker& worker) {
  Shortlist<AwakePair*, kPairsPerTask> parted, apart, touching, near;
  for (const AwakePair& pair : pairs) Prefetch(state.proxies[pair.a]);
  for (AwakePair& pair : pairs) {
    const Proxy& a = state.proxies[pair.a];
    const Proxy& b = state.proxies[pair.b];
    pair.slack -= RelativeTravel(a.last, b.last);
    const bool overlap = PackedBox::Load(a.bounds).Overlaps(PackedBox::Load(b.bounds));
    const bool stale = !(pair.slack > RelativeTravel(a.next, b.next));
    parted.AddIf(&pair, !overlap);
    apart.AddIf(&pair, overlap, stale, pair.manifold == kNone);
    touching.AddIf(&pair, overlap, stale, pair.manifold != kNone);
  }
  for (AwakePair* pair : apart) near.AddIf(pair, !PassClear(state, *pair, horizon));
  worker.parted.insert(worker.parted.end(), parted.begin(), parted.end());
  worker.stale.assign(near.begin(), near.end());
  worker.stale.insert(worker.stale.end(), touching.begin(), touching.end());
  worker.collided += apart.size() + touching.size();
  SpendWork(4 * (apart.size() + touching.size()));
}

// Their manifolds wait in the workers' lists, which would stay as large as a world's first tick.
ContactUpdater::Counts ContactUpdater::Admit(State& state, std::span<AwakePair> pairs) {
  const size_t most = size_t{kPairsPerTask} * 2 * ThreadCount();
  Counts tally;
  for (size_t first = 0; first < pairs.size(); first += most) {
    tally += Run(state, pairs.subspan(first, std::min(most, pairs.size() - first)), kPairsPerTask);
  }
  return tally;
}

void ContactUpdater::Recollide(State& state, AwakePair& pair, const CollisionHorizon& horizon,
                               Worker& worker) {
  const Body& a = state.bodies[pair.a];
  const Body& b = state.bodies[pair.b];
  TAUT_ASSERT(CanPair(a, b));
  worker.cost += CostOf(*a.geometry, *b.geometry);
  CollideQuery& query = worker.query;
  Collision& collision = worker.collision;
  const PairFrame frame = CollidePair(state, pair, horizon, worker.neighbors, query, collision);
  if (a.one_way || b.one_way) PassThroughOneWays(state, pair, horizon.margin, collision);
  pair.slack = worker.neighbors.changed_contact ? 0 : SlackFor(frame, collision, horizon.margin);
  if (b.geometry->kind == ShapeKind::kCompound)
    ChildClearances::Reserve(pair.slack, state.pairs.Edit(pair.slot).cache);
  if (collision.count == 0 && pair.manifold == kNone) return;

  if (std::ssize(worker.built) < collision.count) worker.built.resize(collision.count);
  const std::span<Manifold> manifolds(worker.built.data(), collision.count);
  for (int i = 0; i < collision.count; ++i) {
    BuildManifold(frame, collision.manifolds[i], manifolds[i]);
  }
  Keep(state, frame, pair, manifolds, worker);
  if (collision.count == 0) return;
  if (!b.awake()) worker.touched.push_back(pair.b);
  if (!a.awake() && a.dynamic()) worker.touched.push_back(pair.a);
}

void ContactUpdater::Keep(State& state, const PairFrame& frame, AwakePair& pair,
                          std::span<Manifold> manifolds, Worker& worker) {
  size_t old_count = 0;
  for (uint32_t old = pair.manifold; old != kNone; old = state.manifolds[old].next, ++old_count) {
    if (!BoreImpact(state, pair, state.manifolds[old]))
      InheritForces(frame, state.manifolds[old], manifolds);
  }
  if (old_count != manifolds.size()) {
    if (manifolds.size() > old_count)
      SpendMemory(kBytesOfAManifold * (manifolds.size() - old_count));
    worker.replacements.push_back({&pair, static_cast<uint32_t>(worker.manifolds.size()),
                                   static_cast<uint32_t>(manifolds.size())});
    worker.manifolds.insert(worker.manifolds.end(), manifolds.begin(), manifolds.end());
    return;
  }
  // The solver hashes each manifold later in this tick, and takes the old hash out of the sum then.
  uint32_t slot = pair.manifold;
  for (Manifold& manifold : manifolds) {
    Manifold& stored = state.manifolds.Edit(slot);
    manifold.hash = stored.hash;
    manifold.next = slot = stored.next;
    stored = manifold;
  }
}

void ContactUpdater::Commit(State& state, Worker& worker) {
  constexpr size_t kAhead = 8;
  const auto prefetch = [&](const AwakePair* pair) {
    state.pairs.PrefetchEdge(pair->slot);
    if (pair->manifold != kNone) Prefetch(state.manifolds[pair->manifold]);
  };
  const auto replace = [&](const Replacement& replacement) {
    const auto [pair, first, count] = replacement;
    RemoveManifolds(state, std::exchange(pair->manifold, kNone));
    for (uint32_t i = first + count; i > first; --i) {
      worker.manifolds[i - 1].hash = 0;
      worker.manifolds[i - 1].next = pair->manifold;
      pair->manifold = state.manifolds.Add(worker.manifolds[i - 1]);
    }
    state.pairs.Edit(pair->slot).manifold = pair->manifold;
  };
  ForEachPrefetched(
      worker.replacements, kAhead, [&](const Replacement& next) { prefetch(next.pair); }, replace);
  ForEachPrefetched(worker.parted, kAhead, prefetch, [&](AwakePair* pair) {
    state.pairs.Edit(pair->slot).listed = false;
    RemovePair(state, std::exchange(pair->slot, kNone));
  });
  for (const uint32_t slot : worker.touched) WakeBody(state, slot);
  worker.replacements.clear();
  worker.manifolds.clear();
  worker.parted.clear();
  worker.touched.clear();
}

}  // namespace taut
