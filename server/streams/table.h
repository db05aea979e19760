#ifndef TAUT_SERVER_STREAMS_TABLE_H_
#define TAUT_SERVER_STREAMS_TABLE_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <iterator>
#include <list>

#include "absl/container/flat_hash_map.h"

namespace taut::streams {

// The objects of one kind in the order of their latest changes, and the ids of those that were
// removed. So what differs since any revision is found without a look at the rest.
template <typename Value>
class Table {
 public:
  struct Row : Value {
    uint64_t created = 0, changed = 0;  // revisions
  };

  struct Removal {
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
    Removal& removal = removals_.emplace_back(Removal{id, revision, revision});
    if (const auto place = index_.extract(id)) {
      removal.created = place.mapped()->created;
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
  void ForEachRemoval(uint64_t since, auto visit) const {
    for (auto each = removals_.rbegin(); each != removals_.rend() && each->removed > since;
         ++each) {
      visit(*each);
    }
  }

  // Whether ForEachRemoval would miss none.
  bool Reaches(uint64_t revision) const { return revision >= forgotten_; }

  // Forgets the removals up to `revision`, and more if over `most` are left.
  void Forget(uint64_t revision, size_t most) {
    while (!removals_.empty() &&
           (removals_.front().removed <= revision || removals_.size() > most)) {
      forgotten_ = removals_.front().removed;
      removals_.pop_front();
    }
  }

  void Clear(uint64_t revision) {
    *this = {};
    forgotten_ = revision;
  }

 private:
  std::list<Row> rows_;
  absl::flat_hash_map<uint32_t, typename std::list<Row>::iterator> index_;
  std::deque<Removal> removals_;
  uint64_t forgotten_ = 0;
};

}  // namespace taut::streams

#endif  // TAUT_SERVER_STREAMS_TABLE_H_
