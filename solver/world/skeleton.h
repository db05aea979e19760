#ifndef TAUT_SOLVER_WORLD_SKELETON_H_
#define TAUT_SOLVER_WORLD_SKELETON_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "solver/state/state.h"
#include "taut/authoring.h"

namespace taut {

struct Bone {
  uint32_t slot = 0;                // of the body
  std::vector<uint32_t> children;   // indices of bones, in order
  std::vector<uint32_t> neighbors;  // all that are joined to it
};

// By distance from the root, and then by id. So a parent comes before its children.
absl::StatusOr<std::vector<Bone>> FindBones(const State& state, const Skeleton& skeleton);

}  // namespace taut

#endif  // TAUT_SOLVER_WORLD_SKELETON_H_
