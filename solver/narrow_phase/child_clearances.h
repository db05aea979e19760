// How far each child of a compound was from the other shape, less how far they have moved since. A
// child is not looked at while that keeps it out of reach.
#ifndef TAUT_SOLVER_NARROW_PHASE_CHILD_CLEARANCES_H_
#define TAUT_SOLVER_NARROW_PHASE_CHILD_CLEARANCES_H_

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "solver/geometry/compound.h"
#include "solver/narrow_phase/collide.h"

namespace taut {

// They are kept in the pair's cache, in four bits each. Children share those if they are many.
class ChildClearances {
 public:
  // `slack` is what is left of the distance that Reserve was told of. Any cache is safe.
  ChildClearances(const Geometry& compound, const CollideCache& cache, float slack)
      : children_(compound.compound->children.size()),
        per_group_((children_ + kGroups - 1) / kGroups),
        unit_(Max(compound.inner_radius / 8, kLeastUnit)) {
    const float moved = std::bit_cast<float>(cache.words[3]) - slack;
    const int steps = moved > -unit_ && moved < range() ? static_cast<int>(moved / unit_) : kTop;
    moved_ = steps < kTop ? Max(moved - static_cast<float>(steps) * unit_, 0) : 0;
    for (uint32_t i = 0; i < kGroups; ++i) {
      const int level = static_cast<int>(cache.words[i / 8] >> 4 * (i % 8) & kTop);
      groups_[i] = {.level = level == 0 ? 0 : std::max(level - steps, 1)};
    }
  }

  float range() const { return (kTop - 1) * unit_; }  // the most that can be kept
  bool Touched(uint32_t part) const { return GroupOf(part).level == 0; }
  float Of(uint32_t part) const {
    return static_cast<float>(GroupOf(part).level - 1) * unit_ - moved_;
  }

  // `clearance` is 0 for a child with a manifold.
  void Note(uint32_t part, float clearance) {
    Group& group = groups_[part / per_group_];
    group.least = Min(group.least, clearance);
    ++group.noted;
  }

  CollideCache ToCache() const {
    CollideCache cache = {{0, 0, 0, std::bit_cast<uint32_t>(moved_)}};
    for (uint32_t i = 0; i * per_group_ < children_; ++i) {
      const Group& group = groups_[i];
      int level = group.level;
      if (group.noted == std::min(per_group_, children_ - i * per_group_)) {
        const float units = Min((group.least + moved_) / unit_, kTop - 1);
        level = group.least > 0 ? 1 + static_cast<int>(units) : 0;
      }
      cache.words[i / 8] |= static_cast<uint32_t>(level) << 4 * (i % 8);
    }
    return cache;
  }

  // Counts a distance as moved, until the next call says how much of it was not.
  static void Reserve(float distance, CollideCache& cache) {
    cache.words[3] = std::bit_cast<uint32_t>(std::bit_cast<float>(cache.words[3]) + distance);
  }

 private:
  static constexpr uint32_t kGroups = 24;
  static constexpr int kTop = 15;
  static constexpr float kLeastUnit = 0.02F;  // m

  struct Group {
    int level = 0;  // 0 if it touched; otherwise 1 more than its clearance in units
    uint32_t noted = 0;
    float least = kInfinity;
  };

  const Group& GroupOf(uint32_t part) const { return groups_[part / per_group_]; }

  const uint32_t children_, per_group_;
  const float unit_;
  float moved_;  // and not yet taken off the levels
  std::array<Group, kGroups> groups_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_NARROW_PHASE_CHILD_CLEARANCES_H_
