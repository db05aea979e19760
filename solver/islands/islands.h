#ifndef TAUT_SOLVER_ISLANDS_ISLANDS_H_
#define TAUT_SOLVER_ISLANDS_ISLANDS_H_

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "solver/rows/link.h"
#include "solver/state/state.h"

namespace taut {

// The sets of awake dynamic bodies that links connect. They are found afresh in every tick, which
// takes a few nanoseconds a link, and leaves nothing to split, merge or save.
class Islands {
 public:
  using Tie = std::pair<uint32_t, uint32_t>;  // the slots of two dynamic bodies that have no link

  void Find(const State& state, std::span<const Tie> ties);
  // Keeps those that `chosen` marks, by island. The others keep their numbers, and become empty.
  void Retain(std::span<const uint8_t> chosen);

  // Islands are numbered in the order of their lowest ids.
  uint32_t count() const { return sizes_.size(); }
  uint32_t size(uint32_t island) const { return sizes_[island]; }
  bool has_joints(uint32_t island) const { return jointed_[island] != 0; }
  // The greatest that any of its bodies asks for.
  int substep_factor(uint32_t island) const { return factors_[island]; }
  uint32_t IslandOf(uint32_t slot) const { return island_of_[slot]; }
  uint32_t IslandOf(const Link& link) const { return IslandOf(link.dynamic_body()); }

  // All in the order of their ids.
  std::span<const uint32_t> dynamic_bodies() const { return dynamic_; }
  std::span<const uint32_t> kinematic_bodies() const { return kinematic_; }
  std::span<const Link> links() const { return links_; }
  std::span<Link> links() { return links_; }

 private:
  void Prepare(const State& state, uint32_t tasks);
  void JoinLinks(const State& state, uint32_t task, uint32_t tasks);
  void Join(uint32_t a, uint32_t b, bool alone);
  uint32_t ParentOf(uint32_t slot);
  uint32_t Root(uint32_t slot);
  void Number(const State& state);
  bool HoldEveryLink() const;

  std::vector<uint32_t> dynamic_, kinematic_;
  std::vector<Link> links_;
  std::vector<uint32_t> first_links_;         // of each task's contacts, and then the end
  std::vector<uint32_t> parent_, island_of_;  // by slot
  std::vector<uint32_t> sizes_;
  std::vector<uint8_t> jointed_;
  std::vector<uint8_t> factors_, factor_of_;  // by island, and by slot
};

}  // namespace taut

#endif  // TAUT_SOLVER_ISLANDS_ISLANDS_H_
