#include "solver/direct/logged_contacts.h"

#include <algorithm>

namespace taut {

// Each manifold has a block for each point, and then those for friction.
void LoggedContacts::Add(const Rig& rig, ContactLog& log, uint32_t first_manifold,
                         uint32_t first_block) {
  uint32_t block = first_block;
  for (uint32_t slot = first_manifold; slot != kNone; slot = rig.state().manifolds[slot].next) {
    LoggedContact* tally = log.Find(slot);
    if (tally == nullptr) return;
    tally->Reset();
    while (rig.sources[block].role != Role::kNormal) ++block;
    entries_.push_back({tally, block, rig.state().manifolds[slot].count});
    block += entries_.back().count;
  }
}

Manifold::PerPoint LoggedContacts::Entry::Approach(const System& system) const {
  Manifold::PerPoint speeds = {};
  for (uint32_t i = 0; i < count; ++i) {
    const RowBlock& block = system.blocks[first_block + i];
    speeds[i] =
        Storable(-System::Along(block, system.velocities[block.a], system.velocities[block.b])[0]);
  }
  return speeds;
}

Manifold::PerPoint LoggedContacts::Entry::Impulses(const System& system) const {
  Manifold::PerPoint impulses = {};
  for (uint32_t i = 0; i < count; ++i) {
    impulses[i] = Storable(std::max(system.blocks[first_block + i].impulse[0], 0.0));
  }
  return impulses;
}

void LoggedContacts::BeginSubstep(const System& system) const {
  for (const Entry& entry : entries_) entry.tally->BeginSubstep(entry.Approach(system));
}

void LoggedContacts::NoteApproach(const System& system) const {
  for (const Entry& entry : entries_) entry.tally->NoteApproach(entry.Approach(system));
}

void LoggedContacts::NoteImpulses(const System& system) const {
  for (const Entry& entry : entries_) entry.tally->latest = entry.Impulses(system);
}

}  // namespace taut
