#ifndef TAUT_SOLVER_CORE_SHORTLIST_H_
#define TAUT_SOLVER_CORE_SHORTLIST_H_

#include <array>
#include <cstddef>

#include "taut/assert.h"

namespace taut {

// Picks from up to kMost candidates, where the choice is too hard to predict to branch on.
template <typename T, size_t kMost>
class Shortlist {
 public:
  void AddIf(const T& item, auto... conditions) {
    TAUT_ASSERT(size_ < kMost);
    items_[size_] = item;
    size_ += (static_cast<size_t>(conditions) & ...);
  }

  size_t size() const { return size_; }
  const T* begin() const { return items_.data(); }
  const T* end() const { return items_.data() + size_; }

 private:
  std::array<T, kMost> items_;
  size_t size_ = 0;
};

}  // namespace taut

#endif  // TAUT_SOLVER_CORE_SHORTLIST_H_
