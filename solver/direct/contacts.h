#ifndef TAUT_SOLVER_DIRECT_CONTACTS_H_
#define TAUT_SOLVER_DIRECT_CONTACTS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "solver/contacts/contact_kernels.h"
#include "solver/direct/rig.h"
#include "solver/rows/link.h"

namespace taut {

// Manifolds as blocks of a rig: one for each point, and one for friction.
class RigContacts {
 public:
  void Clear() {
    contacts_.clear();
    bouncy_.clear();
  }
  void Add(Rig& rig, const Link& link);

  // A contact that has just closed will most likely hold. The rates must be current.
  void GuessActiveSet(Rig& rig) const;
  // To the rig's poses, `seconds` into the tick. `travel` is by node.
  void Follow(Rig& rig, std::span<const Vec6> travel, float seconds);
  // Moves the separations alone, by a further travel.
  void ShiftSeparations(Rig& rig, std::span<const Vec6> travel) const;
  // After the rig's own targets. They read the system's velocities.
  void SetTargetsBeforeMove(Rig& rig) const;
  void SetTargetsAfterMove(Rig& rig) const;
  // Returns what the world's hash gains.
  uint64_t Store(const Rig& rig, State& state) const;

  uint32_t count() const { return contacts_.size(); }
  std::span<const ContactSite> bouncy() const { return bouncy_; }

 private:
  struct Contact {
    uint32_t friction_block() const { return first_block + now.count; }

    Manifold now;
    ContactSite site;
    uint32_t first_block;
    float radius;  // at which friction resists twist; 0 for one point
    Triple belt;   // as in BeltSlipOf
  };

  static void SetRows(Rig& rig, const Contact& contact);

  std::vector<Contact> contacts_;
  std::vector<ContactSite> bouncy_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_DIRECT_CONTACTS_H_
