#ifndef TAUT_SOLVER_GEOMETRY_SHARED_ROWS_H_
#define TAUT_SOLVER_GEOMETRY_SHARED_ROWS_H_

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace taut {

// A grid whose copies share every row that they have not edited.
template <typename T>
class SharedRows {
 public:
  SharedRows() = default;
  // A view of items that outlive it and its copies.
  SharedRows(std::span<const T> items, uint32_t columns) : columns_(columns) {
    for (size_t first = 0; first < items.size(); first += columns)
      rows_.push_back(items.data() + first);
    owners_.resize(rows_.size());
  }
  SharedRows(uint32_t columns, uint32_t rows) : columns_(columns) {
    for (uint32_t row = 0; row < rows; ++row)
      rows_.push_back(owners_.emplace_back(std::make_shared<std::vector<T>>(columns))->data());
  }

  const T& operator()(uint32_t column, uint32_t row) const { return rows_[row][column]; }

  // A row that only this grid holds cannot come to be shared meanwhile, since no copy is made of a
  // grid that is being edited.
  std::span<T> Edit(uint32_t row) {
    std::shared_ptr<std::vector<T>>& owner = owners_[row];
    if (owner.use_count() != 1) {
      owner = std::make_shared<std::vector<T>>(rows_[row], rows_[row] + columns_);
      rows_[row] = owner->data();
    }
    return *owner;
  }

 private:
  uint32_t columns_ = 0;
  std::vector<const T*> rows_;
  std::vector<std::shared_ptr<std::vector<T>>> owners_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_GEOMETRY_SHARED_ROWS_H_
