#include "solver/core/id_map.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "taut/assert.h"
#include "taut/embed/hash.h"

namespace taut {
namespace {

// By radix, since each page of a list sorts them all.
void SortIds(std::vector<uint32_t>& ids) {
  constexpr int kBits = 11;
  constexpr uint32_t kDigits = 1 << kBits;
  if (ids.size() < kDigits / 4) return std::sort(ids.begin(), ids.end());
  std::vector<uint32_t> sorted(ids.size());
  for (int shift = 0; shift < 32; shift += kBits) {
    std::array<uint32_t, kDigits> places = {};
    for (const uint32_t id : ids) ++places[(id >> shift) % kDigits];
    if (places[(ids[0] >> shift) % kDigits] == ids.size()) continue;
    std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
    for (const uint32_t id : ids) sorted[places[(id >> shift) % kDigits]++] = id;
    ids.swap(sorted);
  }
}

}  // namespace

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
  std::vector<uint32_t> ids(size() + 1);
  size_t count = 0;
  for (const Entry& entry : entries_) {
    ids[count] = entry.id;
    count += entry.id != 0 ? 1 : 0;  // too unpredictable to branch on
  }
  ids.pop_back();
  SortIds(ids);
  return ids;
}

}  // namespace taut
