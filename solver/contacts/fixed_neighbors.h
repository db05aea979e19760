// Tells the narrow phase of the static and kinematic bodies around a pair, for the seams between
// them.
#ifndef TAUT_SOLVER_CONTACTS_FIXED_NEIGHBORS_H_
#define TAUT_SOLVER_CONTACTS_FIXED_NEIGHBORS_H_

#include <span>
#include <vector>

#include "solver/narrow_phase/seams.h"
#include "solver/state/state.h"

namespace taut {

// They are those that B has a pair with, so every filter applies. One serves pair after pair.
class PairNeighbors final : public FixedNeighbors {
 public:
  // Gives them to a query from B's centre, unless A is dynamic.
  void AttachTo(CollideQuery& query, const State& state, const AwakePair& pair) {
    state_ = &state;
    pair_ = &pair;
    shape_a_ = &query.a;
    found_ = changed_contact = false;
    query.neighbors = pair.a_is_dynamic ? nullptr : this;
  }

  std::span<const Neighbor> Find() override;

 private:
  const State* state_ = nullptr;
  const AwakePair* pair_ = nullptr;
  const PlacedShape* shape_a_ = nullptr;
  bool found_ = false;
  std::vector<uint32_t> slots_;
  std::vector<Neighbor> neighbors_;  // by id
};

}  // namespace taut

#endif  // TAUT_SOLVER_CONTACTS_FIXED_NEIGHBORS_H_
