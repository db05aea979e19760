#ifndef TAUT_SOLVER_QUALITY_FEEDBACK_H_
#define TAUT_SOLVER_QUALITY_FEEDBACK_H_

#include <cstdint>
#include <vector>

#include "solver/state/state.h"

namespace taut {

GroupState MeasureGroup(const State& state, uint32_t slot);

// These fill an empty list, by id, with groups that ask to be reported: all of them, or those that
// the latest tick solved.
void ListReportedGroups(const State& state, std::vector<GroupState>& states);
void ListSolvedGroups(const State& state, std::vector<GroupState>& states);

}  // namespace taut

#endif  // TAUT_SOLVER_QUALITY_FEEDBACK_H_
