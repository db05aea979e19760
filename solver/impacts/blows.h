// A blow is the hit of a heavy body on lighter ones that cannot get out of its way. Iterating makes
// a spring of those, which throws it back. So their hits are resolved as impacts, also where they
// have no restitution. So is the landing of a body on a resting stack of its like.
#ifndef TAUT_SOLVER_IMPACTS_BLOWS_H_
#define TAUT_SOLVER_IMPACTS_BLOWS_H_

#include <cstdint>
#include <vector>

#include "solver/islands/islands.h"

namespace taut {

class Blows {
 public:
  // Finds each island's hardest few, and marks the links in their paths as `struck`.
  void Find(const State& state, Islands& islands);

  // Whether the body is a light one in the path of a blow.
  bool Reach(uint32_t slot) const { return slot < reached_.size() && reached_[slot] != 0; }
  bool Strike(uint32_t a, uint32_t b) const { return Reach(a) || Reach(b); }
  // Whether its island has a body that is much lighter.
  bool IsHeavy(const Body& body, uint32_t island) const;

 private:
  enum class Role : uint8_t { kNone, kHeavy, kFalls };  // why a body may deal a blow

  struct Blow {
    uint32_t island;
    float hardness;  // its speed times the ratio of the masses
    uint32_t heavy, light;
    Vec3 direction;
    size_t place;  // in the order of ids, for ties
  };

  void FindGrounds(const State& state, const Islands& islands);
  float PaceOf(const State& state, uint32_t slot, uint32_t island) const;
  bool AssignRoles(const State& state, const Islands& islands);
  void AddBlows(const State& state, const Link& link, uint32_t heavy, uint32_t island);
  void MarkPaths(const State& state);
  void MarkPath(const State& state, const Blow& blow);

  std::vector<float> lightest_;  // inverse mass, by island
  std::vector<Vec3> grounds_;    // the velocity of what it stands on, by island
  std::vector<Role> roles_;      // by slot
  std::vector<Blow> blows_;
  std::vector<uint32_t> path_;    // of all blows
  std::vector<uint8_t> reached_;  // by slot
};

}  // namespace taut

#endif  // TAUT_SOLVER_IMPACTS_BLOWS_H_
