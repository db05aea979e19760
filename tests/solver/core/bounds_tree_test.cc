#include <algorithm>
#include <map>

#include "gtest/gtest.h"
#include "solver/core/tree_query.h"
#include "tests/solver/support/matchers.h"
#include "tests/solver/support/scenes.h"

namespace taut::testing {
namespace {

Aabb RandomBox(Random& random, float size) {
  const Vec3 center = random.Within(20);
  const Vec3 half = Abs(random.Within(size));
  return {center - half, center + half};
}

TEST(BoundsTree, AgreesWithBruteForceThroughAnyEdits) {
  Random random(5);
  BoundsTree tree;
  std::map<uint32_t, Aabb> boxes;
  std::vector<BoundsTree::Entry> entries;
  for (int round = 0; round < 12000; ++round) {
    // It grows and empties by turns.
    const bool growing = round / 3000 % 2 == 0;
    const uint32_t item = random.Below(600);
    if (!boxes.contains(item)) {
      if (!growing) continue;
      entries = {{boxes[item] = RandomBox(random, 2), item}};
      tree.Insert(entries);
    } else if (growing && !random.OneIn(4)) {
      tree.Move(item, boxes[item] = RandomBox(random, 2));
    } else {
      boxes.erase(item);
      tree.Remove(item);
    }
    if (random.OneIn(50)) tree.Tidy(entries);

    const Aabb query = RandomBox(random, 8);
    std::vector<uint32_t> expected;
    for (const auto& [id, box] : boxes) {
      if (Overlap(box, query)) expected.push_back(id);
    }
    for (const SimdLevel level : SupportedSimdLevels()) {
      std::vector<uint32_t> found;
      GetTreeQuery(level)(tree, query, found);
      std::ranges::sort(found);
      ASSERT_EQ(found, expected) << "round " << round;
    }
  }
}

TEST(BoundsTree, FindsShiftedItemsWhetherFewOrMany) {
  Random random(6);
  BoundsTree tree;
  std::vector<Aabb> boxes(3000);
  std::vector<BoundsTree::Entry> entries;
  entries.reserve(boxes.size());
  for (uint32_t item = 0; item < boxes.size(); ++item) {
    entries.push_back({boxes[item] = RandomBox(random, 1), item});
  }
  tree.Insert(entries);
  for (const uint32_t stride : {100, 1, 7, 50}) {
    std::vector<uint32_t> shifted;
    for (uint32_t item = 0; item < boxes.size(); item += stride) {
      tree.Shift(shifted.emplace_back(item), boxes[item] = RandomBox(random, 1));
    }
    tree.Cover(shifted);
    for (uint32_t item = 0; item < boxes.size(); ++item) {
      std::vector<uint32_t> found;
      GetTreeQuery(SimdLevel::kScalar)(tree, boxes[item], found);
      ASSERT_EQ(std::ranges::count(found, item), 1) << "stride " << stride;
    }
  }
}

}  // namespace
}  // namespace taut::testing
