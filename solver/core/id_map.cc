#include "solver/core/id_map.h"

#include <algorithm>

#include "taut/assert.h"
#include "taut/embed/hash.h"

namespace taut {

uint32_t IdMap::Home(uint32_t id) const { return Hasher(id).value() & (entries_.size() - 1); }

// Where `id` is, or the empty entry where it would go.
uint32_t IdMap::Probe(uint32_t id) const {
  uint32_t index = Home(id);
  while (entries_[index].id != id && entries_[index].id != 0) {
    index = (index + 1) & (entries_.size() - 1);
  }
  return index;
}

uint32_t IdMap::Find(uint32_t id) const {
  return entries_.empty() ? kNone : entries_[Probe(id)].value;
}

void IdMap::Set(uint32_t id, uint32_t value) {
  TAUT_ASSERT(id != 0);
  if (2 * *count_ >= entries_.size()) Grow();
  Entry& entry = entries_.Edit(Probe(id));
  if (entry.id == 0) ++count_.Edit();
  entry = {id, value};
}

void IdMap::Erase(uint32_t id) {
  TAUT_ASSERT(Find(id) != kNone);
  const uint32_t mask = entries_.size() - 1;
  uint32_t hole = Probe(id);
  // Entries that probed past the hole move back into it, so that no tombstones build up.
  for (uint32_t next = (hole + 1) & mask; entries_[next].id != 0; next = (next + 1) & mask) {
    if (((next - Home(entries_[next].id)) & mask) < ((next - hole) & mask)) continue;
    entries_.Edit(hole) = entries_[next];
    hole = next;
  }
  entries_.Edit(hole) = {};
  --count_.Edit();
}

void IdMap::Grow() {
  const std::vector<Entry> old(entries_.begin(), entries_.end());
  entries_.Resize(0);
  entries_.Resize(std::max<size_t>(16, 2 * old.size()));
  for (const Entry& entry : old) {
    if (entry.id != 0) entries_.Edit(Probe(entry.id)) = entry;
  }
}

std::vector<uint32_t> IdMap::SortedIds() const {
  std::vector<uint32_t> ids;
  ids.reserve(size());
  for (const Entry& entry : entries_) {
    if (entry.id != 0) ids.push_back(entry.id);
  }
  std::sort(ids.begin(), ids.end());
  return ids;
}

}  // namespace taut
