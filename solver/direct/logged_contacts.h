// Fills in the tallies of the contacts that a rig solves.
#ifndef TAUT_SOLVER_DIRECT_LOGGED_CONTACTS_H_
#define TAUT_SOLVER_DIRECT_LOGGED_CONTACTS_H_

#include <cstdint>
#include <vector>

#include "solver/direct/rig.h"
#include "solver/dynamics/contact_log.h"

namespace taut {

class LoggedContacts {
 public:
  void Clear() { entries_.clear(); }
  // For a pair's list of manifolds, whose terms the rig has from `first_term` on.
  void Add(const Rig& rig, ContactLog& log, uint32_t first_manifold, uint32_t first_term);

  // These read the system's velocities.
  void BeginSubstep(const System& system) const;
  void NoteApproach(const System& system) const;
  // And these its impulses.
  void NoteImpulses(const System& system) const;
  void NoteBounces(const System& system) const;

 private:
  struct Entry {
    Manifold::PerPoint Approach(const System& system) const;
    Manifold::PerPoint Impulses(const System& system) const;

    ContactTally* tally;
    uint32_t first_term, count;
  };

  std::vector<Entry> entries_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_DIRECT_LOGGED_CONTACTS_H_
