// Decides how each of a tick's links is solved, and books the work to its group.
#ifndef TAUT_SOLVER_QUALITY_GRADER_H_
#define TAUT_SOLVER_QUALITY_GRADER_H_

#include <cstdint>
#include <span>
#include <vector>

#include "solver/direct/parts.h"
#include "solver/quality/burdens.h"
#include "solver/quality/ladder.h"

namespace taut {

class Grader {
 public:
  void Grade(State& state, std::span<Link> links);
  // After the solve, whose threads took `seconds`.
  void RecordEfforts(State& state, std::span<const Link> links, double seconds);
  void ReviewTolerances(State& state);

  DirectParts& parts() { return parts_; }
  const Burdens& burdens() const { return burdens_; }
  // The slots of the groups that this tick solves, in no particular order.
  std::span<const uint32_t> groups() const { return groups_; }

 private:
  void FindOwners(State& state, std::span<Link> links);
  void FindParts(const State& state, std::span<Link> links);
  double RecordPart(State& state, uint32_t part);

  DirectParts parts_;
  std::vector<Link*> owned_;  // by any group
  std::vector<Link*> graded_joints_;
  Burdens burdens_;
  std::vector<uint32_t> groups_;
  std::vector<Strain> strains_;  // by group slot
};

}  // namespace taut

#endif  // TAUT_SOLVER_QUALITY_GRADER_H_
