#ifndef TAUT_SERVER_WATCH_TABLE_H_
#define TAUT_SERVER_WATCH_TABLE_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <iterator>
#include <list>

#include "absl/container/flat_hash_map.h"
#include "taut/assert.h"

namespace taut::watch {

// The objects of one kind in the order of their latest changes, and the ids of those that were
// removed. So what differs since any revision is found without a look at the rest.
template <typename Value>
class Table {
 public:
  struct Row : Value {
    uint64_t created = 0, changed = 0;  // revisions
  };

  struct Tombstone {
    uint32_t id = 0;
    uint64_t created = 0, removed = 0;
  };

  // A row keeps its address until it is removed.
  Row* Find(uint32_t id) {
    const auto found = index_.find(id);
    return found == index_.end() ? nullptr : &*found->second;
  }
  const Row* Find(uint32_t id) const { return const_cast<Table*>(this)->Find(id); }

  // Makes the row if there is none. Revisions never fall.
  Row& Change(uint32_t id, uint64_t revision) {
    TAUT_ASSERT(rows_.empty() || rows_.back().changed <= revision);
    const auto [place, is_new] = index_.try_emplace(id);
    if (is_new) {
      place->second = rows_.emplace(rows_.end());
      place->second->created = revision;
    } else {
      rows_.splice(rows_.end(), rows_, place->second);
    }
    place->second->changed = revision;
    return *place->second;
  }

  // It need not have a row.
  void Remove(uint32_t id, uint64_t revision) {
    TAUT_ASSERT(tombstones_.empty() || tombstones_.back().removed <= revision);
    Tombstone& tombstone = tombstones_.emplace_back(Tombstone{id, revision, revision});
    if (const auto place = index_.extract(id)) {
      tombstone.created = place.mapped()->created;
      rows_.erase(place.mapped());
    }
  }

  std::list<Row>& rows() { return rows_; }

  // Oldest first, which for those of one tick is by id.
  void ForEachChanged(uint64_t since, auto visit) const {
    auto row = rows_.end();
    while (row != rows_.begin() && std::prev(row)->changed > since) --row;
    for (; row != rows_.end(); ++row) visit(*row);
  }

  // An id may come more than once, and may be in use again.
  void ForEachTombstone(uint64_t since, auto visit) const {
    for (auto each = tombstones_.rbegin(); each != tombstones_.rend() && each->removed > since;
         ++each) {
      visit(*each);
    }
  }

  // Whether ForEachTombstone would miss none.
  bool Reaches(uint64_t revision) const { return revision >= compacted_; }

  // Forgets the removals up to `revision`, and more if over `most` are left.
  void Compact(uint64_t revision, size_t most) {
    while (!tombstones_.empty() &&
           (tombstones_.front().removed <= revision || tombstones_.size() > most)) {
      compacted_ = tombstones_.front().removed;
      tombstones_.pop_front();
    }
  }

  void Clear(uint64_t revision) {
    *this = {};
    compacted_ = revision;
  }

 private:
  std::list<Row> rows_;
  absl::flat_hash_map<uint32_t, typename std::list<Row>::iterator> index_;
  std::deque<Tombstone> tombstones_;
  uint64_t compacted_ = 0;
};

}  // namespace taut::watch

#endif  // TAUT_SERVER_WATCH_TABLE_H_
