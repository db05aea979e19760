#include "solver/events/contact_watch.h"

#include <optional>
#include <utility>

#include "solver/dynamics/kernels.h"
#include "solver/events/manifold_reading.h"
#include "solver/events/pair_events.h"

namespace taut {
namespace {

// The points of a resting body take turns to carry it, at speeds below this.
constexpr float kLeastImpactSpeed = 0.05F;  // m/s

bool HasListener(const State& state, uint32_t a, uint32_t b) {
  return state.bodies[a].listens || state.bodies[b].listens;
}

// The two bodies of a pair, by id.
struct Ends {
  Ends(const State& state, const Pair& pair) : low(pair.a), high(pair.b) {
    if (state.bodies[high].id < state.bodies[low].id) std::swap(low, high);
  }

  // The first of them whose properties pass `asks`, or kNone.
  uint32_t Asker(const State& state, auto&& asks) const {
    if (asks(state.details[low].properties)) return low;
    return asks(state.details[high].properties) ? high : kNone;
  }

  void Raise(State& state, EventKind kind, uint32_t asker, const EventContact& contact) const {
    if (asker == low) RaisePairEvent(state, kind, low, high, contact);
    if (asker == high) RaisePairEvent(state, kind, high, low, Reversed(contact));
  }

  uint32_t low, high;
};

// Of one manifold.
struct Impact {
  Impact(const Manifold& manifold, const ContactTally& tally) {
    for (uint32_t i = 0; i < manifold.count; ++i) {
      if (!(tally.Impulse(i) > 0)) continue;
      pushed = true;
      if (tally.start_force[i] > 0 || !(tally.approach[i] >= kLeastImpactSpeed)) continue;
      speed = Max(speed, tally.approach[i]);
      impulses[i] = tally.Impulse(i);
      unfinished |= manifold.normal_force[i] > 0 && manifold.separation[i] > kClosedGap;
    }
    unfinished &= !(tally.bounce > 0);
  }

  Manifold::PerPoint impulses = {};
  float speed = 0;  // 0 if there was none
  bool pushed = false, unfinished = false;
};

Manifold::PerPoint ClosedPoints(const Manifold& manifold) {
  Manifold::PerPoint closed = {};
  for (uint32_t i = 0; i < manifold.count; ++i)
    closed[i] = manifold.separation[i] < kTouchingGap ? 1 : 0;
  return closed;
}

}  // namespace

ContactLog& ContactWatch::OpenLog(const State& state) {
  log_.Clear();
  logged_pairs_.clear();
  if (state.census.contact_listeners == 0) return log_;
  for (const AwakePair& pair : state.awake_pairs) {
    if (pair.manifold == kNone || !HasListener(state, pair.a, pair.b)) continue;
    logged_pairs_.push_back(pair.slot);
    for (uint32_t slot = pair.manifold; slot != kNone; slot = state.manifolds[slot].next) {
      log_.Add(slot, state.manifolds[slot]);
    }
  }
  return log_;
}

// The manifold with the fastest impact speaks for the pair, or else the one with the least gap.
ContactWatch::Meeting ContactWatch::Read(const State& state, const Pair& pair) {
  Meeting meeting;
  const Manifold* chief = nullptr;
  Manifold::PerPoint weights = {};
  float speed = 0;
  for (uint32_t slot = pair.manifold; slot != kNone; slot = state.manifolds[slot].next) {
    const Manifold& manifold = state.manifolds[slot];
    const ContactTally* tally = log_.Find(slot);
    const Impact impact(manifold, tally != nullptr ? *tally : ContactTally{});
    const float gap = LeastSeparation(manifold);
    if (impact.speed > speed || (speed == 0 && gap < meeting.gap)) {
      chief = &manifold;
      speed = impact.speed;
      weights = speed > 0 ? impact.impulses : ClosedPoints(manifold);
    }
    meeting.gap = Min(gap, meeting.gap);
    meeting.loaded |= manifold.normal_force != Manifold::PerPoint{};
    meeting.pushed |= impact.pushed;
    meeting.unfinished |= impact.unfinished;
  }
  if (chief == nullptr) return meeting;
  meeting.impact = speed > 0;
  meeting.contact = SurfacesOf(state, pair, *chief);
  meeting.contact.point =
      state.motions[pair.a].center + (chief->arm_a + MeanOffset(*chief, weights));
  meeting.contact.speed = speed;
  meeting.contact.impulse = ImpulseAlong(state, pair, chief->normal);
  if (Ends(state, pair).low == pair.a) meeting.contact = Reversed(meeting.contact);
  return meeting;
}

// `normal` runs from A to B.
float ContactWatch::ImpulseAlong(const State& state, const Pair& pair, const Vec3& normal) {
  float sum = 0;
  for (uint32_t slot = pair.manifold; slot != kNone; slot = state.manifolds[slot].next) {
    const ContactTally* tally = log_.Find(slot);
    if (tally == nullptr) continue;
    const Manifold& manifold = state.manifolds[slot];
    float impulse = Max(tally->bounce, 0);
    for (uint32_t i = 0; i < manifold.count; ++i) impulse += tally->Impulse(i);
    sum += impulse * Max(Dot(manifold.normal, normal), 0);
  }
  return sum;
}

// For a pair that was not logged, a second call does nothing.
void ContactWatch::Review(State& state, const Pair& pair) {
  const Ends ends(state, pair);
  const uint32_t slot = state.touches.Find(pair.a, pair.b);
  const Touch old = slot != kNone ? state.touches[slot] : Touch{pair.a, pair.b};
  Touch touch = old;
  Meeting meeting = Read(state, pair);
  if (const std::optional<EventContact> arrival = std::exchange(touch.arrival, {})) {
    const float speed = Max(meeting.contact.speed, arrival->speed);
    meeting.contact = *arrival;
    meeting.contact.speed = speed;
    meeting.contact.impulse +=
        ImpulseAlong(state, pair, ends.low == pair.b ? arrival->normal : -arrival->normal);
    meeting.pushed = meeting.impact = true;
  } else if (meeting.unfinished) {
    touch.arrival = meeting.contact;
    meeting.pushed = meeting.impact = false;
  }

  if (meeting.impact) {
    const auto asks = [&](const BodyProperties& p) {
      return p.report_hit_speed && *p.report_hit_speed <= meeting.contact.speed;
    };
    ends.Raise(state, EventKind::kHit, ends.Asker(state, asks), meeting.contact);
  }
  const uint32_t asker =
      ends.Asker(state, [](const BodyProperties& p) { return p.report_contacts; });
  if (touch.asker == 0 && asker != kNone && (meeting.pushed || meeting.gap < kTouchingGap)) {
    ends.Raise(state, EventKind::kContactBegan, asker, meeting.contact);
    touch.asker = state.bodies[asker].id;
  }
  if (touch.asker != 0 && (asker == kNone || !(meeting.loaded || meeting.gap <= kPartedGap))) {
    RaiseContactEnded(state, touch);
    touch.asker = 0;
  }

  if (touch.asker == old.asker && touch.arrival == old.arrival) return;
  if (slot != kNone) state.touches.Remove(slot);
  if (touch.asker != 0 || touch.arrival) state.touches.Add(touch);
}

void ContactWatch::Raise(State& state, std::span<const uint32_t> changed) {
  if (state.census.contact_listeners == 0 && state.touches.count() == 0) return;
  for (const uint32_t pair : logged_pairs_) Review(state, state.pairs[pair]);
  const auto review_unless_logged = [&](const Pair& pair) {
    if (pair.manifold == kNone || log_.Find(pair.manifold) == nullptr) Review(state, pair);
  };
  for (const uint32_t slot : changed) {
    state.touches.ForEach(slot, [&](uint32_t, uint32_t other) {
      const uint32_t pair = state.pairs.Find(slot, other);
      review_unless_logged(pair != kNone ? state.pairs[pair] : Pair{slot, other});
    });
  }
  // A sleeping body may have just asked to hear of the contacts that it has.
  for (const uint32_t slot : state.events_due.members()) {
    if (!state.bodies[slot].listens) continue;
    state.pairs.ForEach(slot,
                        [&](uint32_t pair, uint32_t) { review_unless_logged(state.pairs[pair]); });
  }
}

}  // namespace taut
