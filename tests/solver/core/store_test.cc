#include <map>
#include <set>

#include "gtest/gtest.h"
#include "solver/core/id_map.h"
#include "tests/solver/support/matchers.h"
#include "tests/solver/support/scenes.h"

namespace taut::testing {
namespace {

std::vector<uint64_t> Contents(const TrackedArray<uint64_t>& array) {
  return {array.begin(), array.end()};
}

void Scramble(TrackedArray<uint64_t>& array, Random& random) {
  for (uint32_t edits = random.Below(6); edits > 0; --edits) {
    const uint32_t value = random.Below(1000000);
    if (random.OneIn(4)) array.Resize(random.Below(9000));
    if (random.OneIn(3)) array.PushBack(value);
    if (array.empty()) continue;
    array.Edit(random.Below(array.size())) = value;
    if (random.OneIn(3)) {
      const uint32_t first = random.Below(array.size());
      const uint32_t last = first + random.Below(array.size() - first + 1);
      const std::vector<uint64_t> added(random.OneIn(2) ? last - first : random.Below(3000) + 1,
                                        value);
      std::vector<uint64_t> expected = Contents(array);
      expected.insert(expected.erase(expected.begin() + first, expected.begin() + last),
                      added.begin(), added.end());
      array.Splice(first, last, added);
      ASSERT_EQ(Contents(array), expected);
    }
    if (random.OneIn(3)) array.PopBack();
    if (random.OneIn(20)) array.RemoveIf([](uint64_t item) { return item % 2 == 1; });
  }
}

TEST(TrackedArray, RestoresAnySaveAndUndoesAnyTransaction) {
  Random random(7);
  TrackedArray<uint64_t> array;
  std::vector<std::pair<SavedArray, std::vector<uint64_t>>> saves;
  for (int round = 0; round < 1000; ++round) {
    Scramble(array, random);
    if (random.OneIn(2)) saves.emplace_back(array.Save(), Contents(array));

    const std::vector<uint64_t> before = Contents(array);
    array.BeginTransaction();
    Scramble(array, random);
    array.EndTransaction(false);
    ASSERT_EQ(Contents(array), before);

    if (saves.empty() || random.OneIn(2)) continue;
    const auto& [saved, contents] = saves[random.Below(saves.size())];
    array.Restore(saved);
    ASSERT_EQ(Contents(array), contents);
  }
}

TEST(TrackedArray, SaveCopiesOnlyThePagesThatChanged) {
  TrackedArray<uint64_t> array;
  array.Resize(100000);
  const SavedArray first = array.Save();
  array.Edit(5000) = 1;
  const SavedArray second = array.Save();
  ASSERT_GT(first.pages.size(), 10);
  size_t copied = 0;
  for (size_t i = 0; i < first.pages.size(); ++i)
    copied += first.pages[i] != second.pages[i] ? 1 : 0;
  EXPECT_EQ(copied, 1);
}

TEST(TrackedArray, UndoesATransactionThatEditsEachItemManyTimes) {
  TrackedArray<uint64_t> array;
  for (uint64_t i = 0; i < 100; ++i) array.PushBack(i);
  array.BeginTransaction();
  Random random(4);
  for (int edit = 0; edit < 50'000; ++edit) array.Edit(random.Below(100)) += 1000;
  array.EndTransaction(/*keep=*/false);
  for (uint64_t i = 0; i < 100; ++i) EXPECT_EQ(array[i], i);
}

TEST(IdMap, SortsManyIdsOfAnySize) {
  Random random(2);
  IdMap map;
  std::set<uint32_t> expected;
  for (const uint32_t bound : {1U << 10, 1U << 20, ~0U}) {
    for (int i = 0; i < 2000; ++i) map.Set(*expected.insert(1 + random.Below(bound)).first, 0);
    EXPECT_EQ(map.SortedIds(), std::vector(expected.begin(), expected.end()));
  }
}

TEST(IdMap, AgreesWithAnOrderedMap) {
  Random random(9);
  IdMap map;
  std::map<uint32_t, uint32_t> expected;
  for (uint32_t round = 0; round < 20000; ++round) {
    const uint32_t id = 1 + random.Below(500);
    ASSERT_EQ(map.Find(id), expected.contains(id) ? expected[id] : kNone);
    if (expected.contains(id) && random.OneIn(2)) {
      map.Erase(id);
      expected.erase(id);
    } else {
      map.Set(id, expected[id] = round);
    }
    ASSERT_EQ(map.size(), expected.size());
  }
  EXPECT_EQ(map.Find(0), kNone);
}

}  // namespace
}  // namespace taut::testing
