#include "solver/queries/body_index.h"

#include "solver/broad_phase/bounds.h"

namespace taut {

void BodyIndex::Refresh(const State& state) {
  ++refreshes_;
  if (notes_.size() < state.bodies.slots()) notes_.resize(state.bodies.slots());
  added_.clear();
  for (const AwakeBody& body : state.awake_bodies) Check(state, body.slot);
  for (const uint32_t slot : state.displaced.members()) Check(state, slot);

  std::erase_if(stray_slots_, [&](uint32_t slot) {
    if (notes_[slot].listed == refreshes_) return false;
    notes_[slot].stray = false;
    strays_.Remove(slot);
    return true;
  });
  strays_.Insert(added_);
  strays_.Tidy(added_);
}

void BodyIndex::Check(const State& state, uint32_t slot) {
  const Body& body = state.bodies[slot];
  if (body.geometry == nullptr || body.activity == Activity::kSetAside) return;
  const BodyMotion& motion = state.motions[slot];
  Note& note = notes_[slot];
  // The body's hash tells what is in the slot and where, and the world's that its shape is the
  // same.
  const uint64_t stamp = motion.hash + 2 * state.hash_sum;
  if (note.stamp != stamp) {
    const Aabb bounds =
        ToWorld(Grown(LocalBounds(body, motion), kBoundsError * body.outer_radius), motion.center);
    if (note.stray && bounds != note.bounds) strays_.Move(slot, bounds);
    note.bounds = bounds;
    note.stamp = stamp;
  }
  if (body.broad_phase_layer != BroadPhaseLayer::kNowhere &&
      Contains(state.proxies[slot].bounds, note.bounds))
    return;
  note.listed = refreshes_;
  if (std::exchange(note.stray, true)) return;
  stray_slots_.push_back(slot);
  added_.push_back({note.bounds, slot});
}

}  // namespace taut
