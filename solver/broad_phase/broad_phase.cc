#include "solver/broad_phase/broad_phase.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "solver/broad_phase/bounds.h"
#include "solver/broad_phase/filter.h"
#include "solver/broad_phase/layers.h"
#include "solver/core/prefetch.h"
#include "solver/core/scratch.h"
#include "solver/core/work_meter.h"
#include "solver/state/activity.h"
#include "taut/assert.h"

namespace taut {
namespace {

// Wider bounds need fewer searches, but make more pairs that do not touch.
constexpr float kRoomPerRadius = 0.1F;
constexpr float kMinRoom = 0.01F, kMaxRoom = 0.1F;  // m
constexpr float kTicksAhead = 3;
constexpr uint32_t kPairsWhenCrowded = 16;

// Orders bodies by the size of their bounds, then by id.
bool IsSmaller(const State& state, uint32_t slot, float size, uint32_t other, float other_size) {
  return size != other_size ? size < other_size : state.bodies[slot].id < state.bodies[other].id;
}

// The narrow phase does this for awake pairs. A body that was loaded asleep brings its own.
void RemovePartedPairs(State& state, uint32_t slot) {
  state.pairs.ForEach(slot, [&](uint32_t pair, uint32_t other) {
    if (!state.pairs[pair].listed &&
        !Overlap(state.proxies[slot].bounds, state.proxies[other].bounds))
      RemovePair(state, pair);
  });
}

void AddPair(State& state, uint32_t a, uint32_t b, std::vector<AwakePair>& awake) {
  TAUT_ASSERT(CanPair(state.bodies[a], state.bodies[b]));
  TAUT_ASSERT(state.pairs.Find(a, b) == kNone);
  const uint32_t slot = state.pairs.Add({.a = a, .b = b});
  if (state.bodies[a].awake() || state.bodies[b].awake()) {
    awake.push_back(ListPair(state, slot));
  } else if (!state.bodies[a].dynamic() && !state.bodies[b].fresh) {
    WakeBody(state, b);  // something was put where it sleeps
  }
}

}  // namespace

void BroadPhase::Forecast(State& state, uint32_t slot, bool displaced, float margin,
                          Worker& worker) {
  const Body& body = state.bodies[slot];
  const BroadPhaseLayer layer = BroadPhaseLayerFor(body);
  if (body.broad_phase_layer != layer) worker.misplaced.push_back(slot);
  if (layer == BroadPhaseLayer::kNowhere) return;
  if (!body.dynamic() && layer == BroadPhaseLayer::kMoving) worker.kinematic.push_back(slot);
  const BodyMotion& motion = state.motions[slot];
  Proxy& proxy = state.proxies.Edit(slot);
  const float seconds = state.tick_seconds();
  const Float4 shift = seconds * Packed(motion.linear_velocity);
  const Vec3 turn = seconds * motion.angular_velocity;
  proxy.next = {Unpacked(shift), TurnTravel(body, motion.rotation, turn, Length(turn))};

  PackedBox local = PackedLocalBounds(body, motion);
  if (proxy.next.turn > 0) local = local.Grown(proxy.next.turn).Within(body.outer_radius);
  if (body.vehicle) {
    const Aabb& reach = VehicleOf(state, slot).model->reach;
    const float swing = Min(Length(turn), 2) * Length(Max(Abs(reach.min), Abs(reach.max)));
    local = PackedBox(
        Union(local.Unpacked(), Grown(RotatedBounds(reach, ToMatrix(motion.rotation)), swing)));
  }
  if (proxy.probe > 0) {
    const Float4 up = Packed(proxy.probe * ToMatrix(motion.rotation).y);
    local = local.Swept(up).Swept(-up).Grown(Length(proxy.next.shift));
  }
  const PackedBox needed = ToWorld(local.Swept(shift).Grown(margin / 2), motion.center);
  const float room = Clamp(kRoomPerRadius * body.outer_radius, kMinRoom, kMaxRoom);
  const Float4 limit = Splat4(2 * body.outer_radius);
  const Float4 ahead = Min(Max(kTicksAhead * shift, -limit), limit);
  const PackedBox roomy = body.awake() || body.dynamic() ? needed.Grown(room).Swept(ahead) : needed;

  const bool unsure = displaced || proxy.crowded;
  const PackedBox bounds = PackedBox::Load(proxy.bounds);
  if (!unsure && bounds.Contains(needed) && bounds.SumOfSides() <= roomy.SumOfSides() + 6 * room) {
    return;
  }
  changes_[slot] = unsure ? Change::kUnsure : Change::kMoved;
  previous_[slot] = std::exchange(proxy.bounds, roomy.Unpacked());
  worker.moved.push_back(slot);
  if (body.broad_phase_layer == BroadPhaseLayer::kNowhere) return;
  state.tree(body.broad_phase_layer).Shift(slot, proxy.bounds);
  worker.shifted[static_cast<size_t>(body.broad_phase_layer)].push_back(slot);
}

void BroadPhase::UpdateBounds(State& state, bool only_displaced) {
  changes_.resize(state.bodies.slots());
  previous_.resize(state.bodies.slots());
  workers_.Prepare();
  const float margin = ContactMargin(state);
  ParallelFor(only_displaced ? 0 : state.awake_bodies.size(), 256,
              [&](uint32_t begin, uint32_t end) {
                Worker& worker = workers_.local();
                for (uint32_t i = begin; i < end; ++i) {
                  const uint32_t slot = state.awake_bodies[i].slot;
                  Forecast(state, slot, state.displaced.Contains(slot), margin, worker);
                }
              });
  for (const uint32_t slot : state.displaced.members()) {
    if (only_displaced || !state.bodies[slot].awake())
      Forecast(state, slot, true, margin, workers_.local());
  }

  if (only_displaced) {
    moved_earlier_.insert(moved_earlier_.end(), moved_.begin(), moved_.end());
  } else {
    moved_earlier_.clear();
  }
  Collect(workers_, &Worker::moved, moved_);
  Collect(workers_, &Worker::kinematic, only_displaced ? slots_ : kinematic_);
  for (size_t broad_phase_layer = 0; broad_phase_layer < kBroadPhaseLayers; ++broad_phase_layer) {
    Collect(
        workers_, [&](Worker & worker) -> auto& { return worker.shifted[broad_phase_layer]; },
        slots_);
    state.trees[broad_phase_layer].Cover(slots_);
  }
  Collect(workers_, &Worker::misplaced, slots_);
  ReinsertProxies(state, slots_);
  for (BoundsTree& tree : state.trees) tree.Tidy(entries_[0]);
}

void BroadPhase::ReinsertProxies(State& state, std::span<const uint32_t> slots) {
  for (auto& entries : entries_) entries.clear();
  for (const uint32_t slot : slots) {
    RemoveProxy(state, slot);
    const BroadPhaseLayer broad_phase_layer = BroadPhaseLayerFor(state.bodies[slot]);
    if (broad_phase_layer == BroadPhaseLayer::kNowhere) continue;
    state.bodies.Edit(slot).broad_phase_layer = broad_phase_layer;
    entries_[static_cast<int>(broad_phase_layer)].push_back({state.proxies[slot].bounds, slot});
  }
  for (size_t i = 0; i < entries_.size(); ++i) state.trees[i].Insert(entries_[i]);
}

bool BroadPhase::IsNew(const State& state, uint32_t slot, uint32_t other) const {
  const Proxy& proxy = state.proxies[other];
  if (changes_[slot] == Change::kUnsure || changes_[other] == Change::kUnsure || proxy.crowded) {
    return MayCollide(state, slot, other) && state.pairs.Find(slot, other) == kNone;
  }
  const Aabb& before = changes_[other] == Change::kMoved ? previous_[other] : proxy.bounds;
  return !Overlap(previous_[slot], before) && MayCollide(state, slot, other);
}

// Lists the solid bodies whose bounds overlap this one's. A crowd would take time by the square of
// its size, so this stops once the body is sure to be crowded. It then returns false, and lists
// only what is not dynamic.
bool BroadPhase::FindHits(const State& state, uint32_t slot, std::vector<uint32_t>& hits) const {
  const Aabb& bounds = state.proxies[slot].bounds;
  const auto is_neighbor = [&](uint32_t other) {
    return other != slot && SumOfSides(state.proxies[other].bounds) >= SumOfSides(bounds) &&
           IsNew(state, slot, other);
  };
  bool has_room = true;
  for (size_t enough = limits::kMaxNeighbors + 2; has_room; enough *= 3) {
    hits.clear();
    query_(state.tree(BroadPhaseLayer::kMoving), bounds, hits, enough);
    query_(state.tree(BroadPhaseLayer::kSleeping), bounds, hits, enough);
    if (hits.size() < enough) break;
    has_room = std::cmp_less_equal(std::ranges::count_if(hits, is_neighbor), limits::kMaxNeighbors);
  }
  if (!has_room) hits.clear();
  if (!state.bodies[slot].dynamic()) return has_room;
  if (!has_room) {
    std::ranges::copy_if(kinematic_, std::back_inserter(hits), [&](uint32_t other) {
      return Overlap(bounds, state.proxies[other].bounds);
    });
  }
  query_(state.tree(BroadPhaseLayer::kFixed), bounds, hits);
  return has_room;
}

// Where both bodies have changed, the one with the smaller bounds reports the pair.
void BroadPhase::Search(const State& state, uint32_t slot, Worker& worker) const {
  const Body& body = state.bodies[slot];
  if (!body.solid()) return;
  size_t neighbors = FindHits(state, slot, worker.hits) ? 0 : limits::kMaxNeighbors + 1;
  const float size = SumOfSides(state.proxies[slot].bounds);
  const size_t first = worker.found.size();
  for (const uint32_t other : worker.hits) {
    Prefetch(state.bodies[other].motion);
    Prefetch(state.proxies[other]);
  }
  for (const uint32_t other : worker.hits) {
    const bool is_dynamic = state.bodies[other].dynamic();
    if (other == slot || (is_dynamic && neighbors > limits::kMaxNeighbors)) continue;
    if (!IsNew(state, slot, other)) continue;
    const float other_size = SumOfSides(state.proxies[other].bounds);
    if (other_size >= size) ++neighbors;
    if (changes_[other] != Change::kNone && !IsSmaller(state, slot, size, other, other_size))
      continue;
    const bool other_first = !is_dynamic || (body.dynamic() && state.bodies[other].id < body.id);
    worker.found.push_back(other_first ? Candidate{other, slot} : Candidate{slot, other});
  }
  SpendWork(worker.hits.size());
  if (neighbors <= limits::kMaxNeighbors)
    return SpendMemory(kBytesOfAPair * (worker.found.size() - first));
  worker.crowded.push_back(slot);
  // It keeps a few pairs with what is not dynamic, so that it does not fall through the floor.
  const auto begin = worker.found.begin() + first;
  const auto end = std::remove_if(begin, worker.found.end(), [&](Candidate pair) {
    return !body.dynamic() || state.bodies[pair.a].dynamic();
  });
  std::ranges::sort(begin, end, {}, [&](Candidate pair) { return state.bodies[pair.a].id; });
  const size_t room = kPairsWhenCrowded - std::min(state.pairs.Degree(slot), kPairsWhenCrowded);
  worker.found.resize(first + std::min<size_t>(end - begin, room));
}

void BroadPhase::FindPairs(State& state, std::vector<AwakePair>& awake) {
  ParallelFor(moved_.size(), 64, [&](uint32_t begin, uint32_t end) {
    Worker& worker = workers_.local();
    for (uint32_t i = begin; i < end; ++i) Search(state, moved_[i], worker);
  });
  for (Worker& worker : workers_) {
    for (const auto [a, b] : worker.found) AddPair(state, a, b, awake);
    ClearScratch(worker.found);
  }
  MarkCrowded(state);
  WakeVacated(state);
  for (const uint32_t slot : state.displaced.members()) {
    state.bodies.Edit(slot).fresh = false;
    if (!state.bodies[slot].awake()) RemovePartedPairs(state, slot);
  }
  state.displaced.Clear();
  state.fresh_sleepers = 0;
}

void BroadPhase::MarkCrowded(State& state) {
  Collect(workers_, &Worker::crowded, slots_);
  for (const uint32_t slot : slots_) {
    const BodyDetails& details = state.details[slot];
    if (state.proxies[slot].crowded) continue;
    state.events.PushBack(
        {EventKind::kBodyCrowded, state.bodies[slot].id, details.properties.tag, state.tick});
  }
  for (const uint32_t slot : moved_) {
    changes_[slot] = Change::kNone;
    state.proxies.Edit(slot).crowded = false;
  }
  for (const uint32_t slot : slots_) state.proxies.Edit(slot).crowded = true;
}

void BroadPhase::WakeVacated(State& state) {
  for (const auto& [box, sleepers] : state.vacated) {
    slots_.clear();
    query_(state.tree(BroadPhaseLayer::kSleeping), box, slots_);
    for (const uint32_t slot : slots_) {
      if (state.bodies[slot].fresh && state.details[slot].earlier_sleepers < sleepers)
        WakeBody(state, slot);
    }
  }
  state.vacated.Resize(0);
}

}  // namespace taut
