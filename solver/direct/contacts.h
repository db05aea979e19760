// Manifolds as blocks of a rig: one for each point, one for sliding and one for twisting.
#ifndef TAUT_SOLVER_DIRECT_CONTACTS_H_
#define TAUT_SOLVER_DIRECT_CONTACTS_H_

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "solver/direct/rig.h"
#include "solver/rows/link.h"

namespace taut {

class RigContacts {
 public:
  void Clear() {
    contacts_.clear();
    bounces_ = false;
  }
  void Add(Rig& rig, const Link& link);

  // A contact that has just closed will most likely hold. The rates must be current.
  void GuessActiveSet(Rig& rig) const;
  // From how far each node has moved and turned since the tick began.
  void UpdateSeparations(Rig& rig, std::span<const Vec6> travel) const;
  void NoteLoads(const Rig& rig);
  // Once in each sub-step, after its last solve.
  void AddUpImpulses(const Rig& rig);
  // Returns whether any point bounces.
  bool FindBounces(const Rig& rig, std::span<const Vec6> start_velocities);
  // Makes them component, with the other blocks as they are. False if it found no solution.
  bool SolveBounces(System& system, double failed_rate);
  // Returns what the world's hash gains.
  uint64_t Store(const Rig& rig, State& state) const;

  uint32_t count() const { return contacts_.size(); }
  bool bounces() const { return bounces_; }

 private:
  struct Contact {
    uint32_t manifold, first_block;
    bool loaded = false;                                   // at any time in this tick
    std::array<double, kMaxManifoldPoints> impulses = {};  // over this tick
  };
  struct Bounce {
    uint32_t block;
    double speed;  // at which it should part
    double restitution;
    double allowance;    // the impulse for what gravity adds to `speed`
    double compression;  // the impulse that stopped it
  };

  static void AddManifold(Rig& rig, const Manifold& manifold, uint32_t a, uint32_t b);

  std::vector<Contact> contacts_;
  std::vector<Bounce> found_;
  bool bounces_ = false;
};

}  // namespace taut

#endif  // TAUT_SOLVER_DIRECT_CONTACTS_H_
