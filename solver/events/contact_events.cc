#include "solver/events/contact_events.h"

#include <optional>
#include <utility>

#include "solver/events/manifold_reading.h"
#include "solver/events/pair_events.h"
#include "solver/rows/kernels.h"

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

  // The first of them that asks for contacts, or kNone.
  uint32_t Listener(const State& state) const {
    if (state.details[low].properties.report_contacts) return low;
    return state.details[high].properties.report_contacts ? high : kNone;
  }

  void Raise(State& state, EventKind kind, uint32_t listener, const EventContact& contact) const {
    if (listener == low) RaisePairEvent(state, kind, low, high, contact);
    if (listener == high) RaisePairEvent(state, kind, high, low, Reversed(contact));
  }

  uint32_t low, high;
};

// Whether `slot` is a character on its feet, and this is where it treads on something that does not
// come at it. Those are taken up and set down at every stair. `normal` points at the character.
bool IsFootstep(const State& state, uint32_t slot, uint32_t other, const Vec3& normal) {
  constexpr float kLeastLean = 0.05F;  // a wall has less
  const uint32_t found = state.character_slots.Find(state.bodies[slot].id);
  if (found == kNone || !state.characters[found].grounded()) return false;
  if (Dot(normal, ToMatrix(state.motions[slot].rotation).y) < kLeastLean) return false;
  const Character& character = state.characters[found];
  if (state.bodies[other].id == character.state.ground) return true;
  if (state.bodies[other].dynamic()) return false;
  const BodyMotion& motion = state.motions[other];
  const Vec3 velocity = motion.linear_velocity +
                        Cross(motion.angular_velocity, state.motions[slot].center - motion.center);
  return Dot(velocity - character.carried, normal) < kLeastImpactSpeed;
}

// Of one manifold.
struct Impact {
  Impact(const State& state, const Pair& pair, const Manifold& manifold,
         const LoggedContact& tally) {
    for (uint32_t i = 0; i < manifold.count; ++i) {
      if (!(tally.Impulse(i) > 0)) continue;
      pushed = true;
      if (tally.start_force[i] > 0 || !(tally.approach[i] >= kLeastImpactSpeed)) continue;
      speed = Max(speed, tally.approach[i]);
      impulses[i] = tally.Impulse(i);
      unfinished |= manifold.normal_force[i] > 0 && manifold.separation[i] > kClosedGap;
    }
    unfinished &= !tally.bounced;
    if (speed > 0 && (IsFootstep(state, pair.b, pair.a, manifold.normal) ||
                      IsFootstep(state, pair.a, pair.b, -manifold.normal))) {
      speed = 0;
      unfinished = false;
    }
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

ContactLog& ContactEvents::OpenLog(const State& state) {
  log_.Clear();
  logged_pairs_.clear();
  if (state.feature_counts.contact_listeners == 0) return log_;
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
ContactEvents::PairReading ContactEvents::Read(const State& state, const Pair& pair) {
  PairReading reading;
  const Manifold* chief = nullptr;
  Manifold::PerPoint weights = {};
  float speed = 0;
  for (uint32_t slot = pair.manifold; slot != kNone; slot = state.manifolds[slot].next) {
    const Manifold& manifold = state.manifolds[slot];
    const LoggedContact* tally = log_.Find(slot);
    const Impact impact(state, pair, manifold, tally != nullptr ? *tally : LoggedContact{});
    const float gap = LeastSeparation(manifold);
    if (impact.speed > speed || (speed == 0 && gap < reading.gap)) {
      chief = &manifold;
      speed = impact.speed;
      weights = speed > 0 ? impact.impulses : ClosedPoints(manifold);
    }
    reading.gap = Min(gap, reading.gap);
    reading.loaded |= manifold.normal_force != Manifold::PerPoint{};
    // So that its end comes after its hit, in the next tick.
    reading.loaded |= tally != nullptr && tally->bounced;
    reading.pushed |= impact.pushed;
    reading.unfinished |= impact.unfinished;
  }
  if (chief == nullptr) return reading;
  reading.impact = speed > 0;
  reading.contact = SurfacesOf(state, pair, *chief);
  reading.contact.point =
      state.motions[pair.a].center + (chief->arm_a + MeanOffset(*chief, weights));
  reading.contact.speed = speed;
  reading.contact.impulse = ImpulseAlong(state, pair, chief->normal);
  if (Ends(state, pair).low == pair.a) reading.contact = Reversed(reading.contact);
  return reading;
}

// `normal` runs from A to B.
float ContactEvents::ImpulseAlong(const State& state, const Pair& pair, const Vec3& normal) {
  float sum = 0;
  for (uint32_t slot = pair.manifold; slot != kNone; slot = state.manifolds[slot].next) {
    const LoggedContact* tally = log_.Find(slot);
    if (tally == nullptr) continue;
    const Manifold& manifold = state.manifolds[slot];
    float impulse = 0;
    for (uint32_t i = 0; i < manifold.count; ++i) impulse += tally->Impulse(i);
    sum += impulse * Max(Dot(manifold.normal, normal), 0);
  }
  return sum;
}

// For a pair that was not logged, a second call does nothing.
void ContactEvents::Review(State& state, const Pair& pair) {
  const Ends ends(state, pair);
  const uint32_t slot = state.contact_pairs.Find(pair.a, pair.b);
  const ContactPair old = slot != kNone ? state.contact_pairs[slot] : ContactPair{pair.a, pair.b};
  ContactPair contact_pair = old;
  PairReading reading = Read(state, pair);
  if (const std::optional<EventContact> arrival = std::exchange(contact_pair.arrival, {})) {
    const float speed = Max(reading.contact.speed, arrival->speed);
    reading.contact = *arrival;
    reading.contact.speed = speed;
    reading.contact.impulse +=
        ImpulseAlong(state, pair, ends.low == pair.b ? arrival->normal : -arrival->normal);
    reading.pushed = reading.impact = true;
  } else if (reading.unfinished) {
    contact_pair.arrival = reading.contact;
    reading.pushed = reading.impact = false;
  }

  if (reading.impact) RaiseHit(state, pair.a, pair.b, reading.contact);
  const uint32_t listener = ends.Listener(state);
  if (contact_pair.listener == 0 && listener != kNone &&
      (reading.pushed || reading.gap < kTouchingGap)) {
    ends.Raise(state, EventKind::kContactBegan, listener, reading.contact);
    contact_pair.listener = state.bodies[listener].id;
  }
  if (contact_pair.listener != 0 &&
      (listener == kNone || !(reading.loaded || reading.gap <= kPartedGap))) {
    RaiseContactEnded(state, contact_pair);
    contact_pair.listener = 0;
  }

  if (contact_pair.listener == old.listener && contact_pair.arrival == old.arrival) return;
  if (slot != kNone) state.contact_pairs.Remove(slot);
  if (contact_pair.listener != 0 || contact_pair.arrival) state.contact_pairs.Add(contact_pair);
}

void ContactEvents::Raise(State& state, std::span<const uint32_t> changed) {
  if (state.feature_counts.contact_listeners == 0 && state.contact_pairs.count() == 0) return;
  for (const uint32_t pair : logged_pairs_) Review(state, state.pairs[pair]);
  const auto review_unless_logged = [&](const Pair& pair) {
    if (pair.manifold == kNone || log_.Find(pair.manifold) == nullptr) Review(state, pair);
  };
  for (const uint32_t slot : changed) {
    state.contact_pairs.ForEach(slot, [&](uint32_t, uint32_t other) {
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
