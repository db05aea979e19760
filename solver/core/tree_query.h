#ifndef TAUT_SOLVER_CORE_TREE_QUERY_H_
#define TAUT_SOLVER_CORE_TREE_QUERY_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "solver/core/bounds_tree.h"
#include "taut/simd.h"

namespace taut {

class TreeQuery {
 public:
  using Kernel = void (*)(const BoundsTree&, const Aabb&, std::vector<uint32_t>&, size_t);
  explicit TreeQuery(Kernel kernel = nullptr) : kernel_(kernel) {}

  // Appends the items whose boxes overlap `box`, in no particular order. It may stop once `items`
  // has `enough`.
  void operator()(const BoundsTree& tree, const Aabb& box, std::vector<uint32_t>& items,
                  size_t enough = SIZE_MAX) const {
    if (tree.root() != kNone) kernel_(tree, box, items, enough);
  }

 private:
  Kernel kernel_;
};

TreeQuery GetTreeQuery(SimdLevel level);

}  // namespace taut

#endif  // TAUT_SOLVER_CORE_TREE_QUERY_H_
