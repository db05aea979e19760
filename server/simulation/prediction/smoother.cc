#include "server/simulation/prediction/smoother.h"

#include <utility>

#include "taut/embed/rotation.h"

namespace taut::prediction {
namespace {

// So that a body comes to be drawn exactly where it is. m or rad.
constexpr float kLeastOffset = 1e-4F;

Vec3 Shrunk(const Vec3& offset, float share) {
  return Length(offset) * share < kLeastOffset ? Vec3{} : share * offset;
}

Vec3 TurnBetween(const Quat& from, const Quat& to) {
  return from == to ? Vec3{} : ToRotationVector(to * Conjugate(from));
}

BodyState Moved(BodyState state, const Vec3& shift, const Vec3& turn) {
  state.position = state.position + shift;
  if (turn != Vec3{}) state.rotation = Normalized(FromRotationVector(turn) * state.rotation);
  return state;
}

}  // namespace

BodyState Smoother::Track::Drawn() const { return Moved(state, shift, turn); }

void Smoother::Replace(const std::vector<BodyState>& states, auto carry) {
  std::vector<Track> tracks;
  tracks.reserve(states.size());
  auto old = tracks_.begin();
  for (const BodyState& state : states) {
    Track& track = tracks.emplace_back(Track{.state = state, .before = state});
    while (old != tracks_.end() && old->state.id < state.id) ++old;
    if (old != tracks_.end() && old->state.id == state.id) carry(*old, track);
  }
  tracks_ = std::move(tracks);
}

void Smoother::Correct(const std::vector<BodyState>& states) {
  Replace(states, [&](const Track& old, Track& track) {
    const BodyState drawn = old.Drawn();
    const Vec3 shift = drawn.position - track.state.position;
    if (!(Length(shift) <= snap_distance_)) return;
    track.before = old.before;
    if (seconds_ == 0) return;
    track.shift = shift;
    track.turn = TurnBetween(track.state.rotation, drawn.rotation);
  });
}

void Smoother::Advance(const std::vector<BodyState>& states, float tick_seconds) {
  const float share = seconds_ / (seconds_ + tick_seconds);
  Replace(states, [&](const Track& old, Track& track) {
    const float speed = Max(Length(old.state.linear_velocity), Length(track.state.linear_velocity));
    const bool teleported = !(Length(track.state.position - old.state.position) <=
                              snap_distance_ + 2 * speed * tick_seconds);
    if (teleported) return;
    track.before = old.Drawn();
    track.shift = Shrunk(old.shift, share);
    track.turn = Shrunk(old.turn, share);
  });
}

std::vector<BodyState> Smoother::Bodies(float fraction) const {
  std::vector<BodyState> bodies;
  bodies.reserve(tracks_.size());
  const float back = 1 - fraction;
  for (const Track& track : tracks_) {
    const BodyState now = track.Drawn();
    bodies.push_back(Moved(now, back * (track.before.position - now.position),
                           back * TurnBetween(now.rotation, track.before.rotation)));
  }
  return bodies;
}

}  // namespace taut::prediction
