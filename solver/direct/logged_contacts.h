// Fills in the tallies of the contacts that a rig solves.
#ifndef TAUT_SOLVER_DIRECT_LOGGED_CONTACTS_H_
#define TAUT_SOLVER_DIRECT_LOGGED_CONTACTS_H_

#include <cstdint>
#include <vector>

#include "solver/contacts/contact_log.h"
#include "solver/direct/rig.h"

namespace taut {

class LoggedContacts {
 public:
  void Clear() { entries_.clear(); }
  // For a pair's list of manifolds, whose blocks the rig has from `first_block` on.
  void Add(const Rig& rig, ContactLog& log, uint32_t first_manifold, uint32_t first_block);

  // These read the system's velocities.
  void BeginSubstep(const System& system) const;
  void NoteApproach(const System& system) const;
  // And this its impulses.
  void NoteImpulses(const System& system) const;

 private:
  struct Entry {
    Manifold::PerPoint Approach(const System& system) const;
    Manifold::PerPoint Impulses(const System& system) const;

    LoggedContact* tally;
    uint32_t first_block, count;
  };

  std::vector<Entry> entries_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_DIRECT_LOGGED_CONTACTS_H_
