// Decides how each of a tick's links is solved, and books the work to its group.
#ifndef TAUT_SOLVER_QUALITY_QUALITY_SELECTOR_H_
#define TAUT_SOLVER_QUALITY_QUALITY_SELECTOR_H_

#include <cstdint>
#include <span>
#include <vector>

#include "solver/islands/components.h"
#include "solver/projection/overloads.h"
#include "solver/quality/tolerance.h"

namespace taut {

class QualitySelector {
 public:
  void LinkQuality(State& state, std::span<Link> links);
  // After the solve, whose threads took `seconds`.
  void RecordWork(State& state, std::span<const Link> links, double seconds);
  void ReviewTolerances(State& state);

  Components& components() { return components_; }
  const Overloads& overloads() const { return overloads_; }
  // The slots of the groups that this tick solves, in no particular order.
  std::span<const uint32_t> groups() const { return groups_; }

 private:
  void FindOwners(State& state, std::span<Link> links);
  void FindComponents(const State& state, std::span<Link> links);
  double RecordComponent(State& state, uint32_t component);

  Components components_;
  std::vector<Link*> owned_;  // by any group
  std::vector<Link*> joints_with_quality_;
  Overloads overloads_;
  std::vector<uint32_t> groups_;
  std::vector<ErrorEstimate> estimates_;  // by group slot
};

}  // namespace taut

#endif  // TAUT_SOLVER_QUALITY_QUALITY_SELECTOR_H_
