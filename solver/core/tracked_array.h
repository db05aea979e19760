// An array that knows what changed, so that saving, restoring and undoing cost what was edited.
#ifndef TAUT_SOLVER_CORE_TRACKED_ARRAY_H_
#define TAUT_SOLVER_CORE_TRACKED_ARRAY_H_

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "taut/assert.h"

namespace taut {

inline constexpr uint32_t kNone = ~uint32_t{0};

template <typename T>
inline constexpr size_t kItemsInAPage = std::bit_floor(16384 / sizeof(T));

// An immutable copy, in pages that other copies may share.
struct SavedArray {
  template <typename T>
  const std::vector<T>& Page(size_t page) const {
    return *static_cast<const std::vector<T>*>(pages[page].get());
  }

  template <typename T>
  const T& At(size_t index) const {
    return Page<T>(index / kItemsInAPage<T>)[index % kItemsInAPage<T>];
  }

  size_t size = 0;
  std::vector<std::shared_ptr<const void>> pages;  // each is a std::vector of the items
};

template <typename T>
class TrackedArray {
 public:
  uint32_t size() const { return static_cast<uint32_t>(items_.size()); }
  bool empty() const { return items_.empty(); }
  const T* data() const { return items_.data(); }
  auto begin() const { return items_.begin(); }
  auto end() const { return items_.end(); }
  const T& operator[](size_t index) const {
    TAUT_ASSERT(index < items_.size());
    return items_[index];
  }

  // Outside a transaction, threads may edit different items at once.
  T& Edit(size_t index) {
    TAUT_ASSERT(index < items_.size());
    // Reading first keeps the cache line shared between cores.
    const std::atomic_ref<uint8_t> dirty(dirty_[index / kPageItems]);
    if (dirty.load(std::memory_order_relaxed) == 0) dirty.store(1, std::memory_order_relaxed);
    if (index < guarded_size_) [[unlikely]] {
      Remember(index);
    }
    return items_[index];
  }

  std::span<T> EditAll() { return EditRange(0, items_.size()); }

  void Resize(size_t size) {
    if (size == items_.size()) return;
    for (size_t i = size; i < std::min(guarded_size_, items_.size()); ++i) Remember(i);
    const size_t boundary = std::min(size, items_.size()) / kPageItems;
    Reserve(size);
    items_.resize(size);
    dirty_.resize((size + kPageItems - 1) / kPageItems, 1);
    if (boundary < dirty_.size()) dirty_[boundary] = 1;
  }

  // Growing by a quarter at a time touches five times the memory that it ends with.
  void ReserveMore(size_t count) {
    if (count > items_.size()) items_.reserve(items_.size() + count);
  }

  void PushBack(const T& item) {
    Resize(items_.size() + 1);
    items_.back() = item;
  }

  T PopBack() {
    TAUT_ASSERT(!items_.empty());
    const T item = items_.back();
    Resize(items_.size() - 1);
    return item;
  }

  // Removes the items that `drop` picks, and keeps the order of the rest.
  template <typename Predicate>
  void RemoveIf(Predicate drop) {
    const std::span<T> items = EditAll();
    Resize(std::remove_if(items.begin(), items.end(), drop) - items.begin());
  }

  // Adds sorted items to a sorted array.
  void Merge(std::span<const T> added) {
    TAUT_ASSERT(std::is_sorted(added.begin(), added.end()));
    if (added.empty()) return;
    size_t old = items_.size();
    Resize(old + added.size());
    const std::span<T> items = EditAll();
    for (size_t left = added.size(); left > 0; --left) {
      for (; old > 0 && added[left - 1] < items[old - 1]; --old) {
        items[old + left - 1] = items[old - 1];
      }
      items[old + left - 1] = added[left - 1];
    }
  }

  // Puts `added` in the place of the items from `first` up to `last`. If they are as many, no other
  // page changes.
  void Splice(size_t first, size_t last, std::span<const T> added) {
    TAUT_ASSERT(first <= last && last <= items_.size());
    const size_t after = items_.size() - last, end = first + added.size();
    if (end != last) {
      Resize(std::max(end, last) + after);
      const std::span<T> moved = EditRange(std::min(end, last), items_.size());
      end > last ? std::copy_backward(moved.begin(), moved.begin() + after, moved.end())
                 : std::copy(moved.end() - after, moved.end(), moved.begin());
      Resize(end + after);
    }
    std::ranges::copy(added, EditRange(first, end).begin());
  }

  void BeginTransaction() {
    TAUT_ASSERT(guarded_size_ == 0 && undo_.empty());  // transactions do not nest
    guarded_size_ = items_.size();
  }

  void EndTransaction(bool keep) {
    const size_t size = std::exchange(guarded_size_, 0);
    if (!keep) {
      Resize(size);
      for (size_t i = undo_.size(); i > 0; --i) Edit(undo_[i - 1].first) = undo_[i - 1].second;
    }
    undo_.clear();
    if (undo_.capacity() > kPageItems) undo_.shrink_to_fit();
  }

  SavedArray Save() {
    TAUT_ASSERT(guarded_size_ == 0);
    base_.size = items_.size();
    base_.pages.resize(dirty_.size());
    for (size_t page = 0; page < dirty_.size(); ++page) {
      if (std::exchange(dirty_[page], 0) == 0) continue;
      const auto first = items_.begin() + page * kPageItems;
      base_.pages[page] = std::make_shared<std::vector<T>>(
          first, first + std::min<size_t>(kPageItems, items_.end() - first));
    }
    return base_;
  }

  void Restore(const SavedArray& saved) {
    TAUT_ASSERT(guarded_size_ == 0);
    // Growing by Resize would write each new item twice.
    Resize(saved.size <= items_.size() ? saved.size : items_.size() / kPageItems * kPageItems);
    for (size_t page = 0; page < dirty_.size(); ++page) {
      if (std::exchange(dirty_[page], 0) == 0 && base_.pages[page] == saved.pages[page]) continue;
      std::ranges::copy(saved.Page<T>(page), items_.begin() + page * kPageItems);
    }
    Reserve(saved.size);
    for (size_t page = dirty_.size(); page < saved.pages.size(); ++page)
      items_.insert(items_.end(), saved.Page<T>(page).begin(), saved.Page<T>(page).end());
    dirty_.resize(saved.pages.size(), 0);
    base_ = saved;
  }

 private:
  static constexpr size_t kPageItems = kItemsInAPage<T>;

  // Doubling would leave a third of a world's memory unused, on average.
  void Reserve(size_t size) {
    if (size > items_.capacity()) items_.reserve(std::max(size, items_.capacity() * 5 / 4));
  }

  std::span<T> EditRange(size_t first, size_t last) {
    if (first == last) return {};
    std::fill(&dirty_[first / kPageItems], &dirty_[(last - 1) / kPageItems] + 1, 1);
    for (size_t i = first; i < std::min(guarded_size_, last); ++i) Remember(i);
    return {items_.data() + first, last - first};
  }

  // Only the first note of an item matters. Without dropping the others, a transaction that edits
  // every item again and again would take any memory.
  [[gnu::noinline]] void Remember(size_t index) {
    if (!undo_.empty() && undo_.back().first == index) return;
    if (undo_.size() >= guarded_size_ + guarded_size_ / 2 + kPageItems) {
      std::vector<bool> noted(guarded_size_);
      size_t kept = 0;
      for (const auto& note : undo_) {
        if (!noted[note.first]) undo_[kept++] = note;
        noted[note.first] = true;
      }
      undo_.resize(kept);
    }
    undo_.emplace_back(index, items_[index]);
  }

  std::vector<T> items_;
  std::vector<uint8_t> dirty_;  // by page: it may differ from `base_`
  SavedArray base_;             // the latest save or restore
  size_t guarded_size_ = 0;     // in a transaction, the size at its start
  std::vector<std::pair<size_t, T>> undo_;
};

// Every container of state has `Visit`, which passes each of its arrays to a function.
template <typename T>
class TrackedValue {
 public:
  TrackedValue() { array_.Resize(1); }
  const T& operator*() const { return array_[0]; }
  const T* operator->() const { return array_.data(); }
  T& Edit() { return array_.Edit(0); }
  void Visit(auto&& visit) { visit(array_); }

 private:
  TrackedArray<T> array_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_CORE_TRACKED_ARRAY_H_
