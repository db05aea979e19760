#ifndef TAUT_SOLVER_WORLD_SAVED_WORLD_H_
#define TAUT_SOLVER_WORLD_SAVED_WORLD_H_

#include <vector>

#include "solver/state/state.h"

namespace taut {

struct SavedWorld {
  StateHeader header;
  std::vector<SavedArray> arrays;  // in the order of State::Visit
};

}  // namespace taut

#endif  // TAUT_SOLVER_WORLD_SAVED_WORLD_H_
