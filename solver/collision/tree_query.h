#ifndef TAUT_SOLVER_COLLISION_TREE_QUERY_H_
#define TAUT_SOLVER_COLLISION_TREE_QUERY_H_

#include <cstdint>
#include <vector>

#include "solver/collision/bounds_tree.h"
#include "taut/simd.h"

namespace taut {

// Appends the items whose boxes overlap `box`, in no particular order.
using TreeQuery = void (*)(const BoundsTree& tree, const Aabb& box, std::vector<uint32_t>& items);

TreeQuery GetTreeQuery(SimdLevel level);

}  // namespace taut

#endif  // TAUT_SOLVER_COLLISION_TREE_QUERY_H_
