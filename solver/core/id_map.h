#ifndef TAUT_SOLVER_CORE_ID_MAP_H_
#define TAUT_SOLVER_CORE_ID_MAP_H_

#include <cstdint>
#include <vector>

#include "solver/core/tracked_array.h"

namespace taut {

// A hash table from non-zero ids to numbers. It is not a library's because it must live in tracked
// arrays: creating one body may not make the next save copy every id.
class IdMap {
 public:
  uint32_t size() const { return *count_; }
  uint32_t Find(uint32_t id) const;  // kNone if absent
  void Set(uint32_t id, uint32_t value);
  void Erase(uint32_t id);  // which is present
  std::vector<uint32_t> SortedIds() const;

  void Visit(auto&& visit) {
    visit(entries_);
    count_.Visit(visit);
  }

 private:
  struct Entry {
    uint32_t id = 0;
    uint32_t value = kNone;
  };

  uint32_t Home(uint32_t id) const;
  uint32_t Probe(uint32_t id) const;
  void Grow();

  TrackedArray<Entry> entries_;  // linear probing; a power of two, at most half full
  TrackedValue<uint32_t> count_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_CORE_ID_MAP_H_
