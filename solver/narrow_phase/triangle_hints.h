// The nearest features of two triangles, carried from one call to the next in a pair's cache.
#ifndef TAUT_SOLVER_NARROW_PHASE_TRIANGLE_HINTS_H_
#define TAUT_SOLVER_NARROW_PHASE_TRIANGLE_HINTS_H_

#include <cstdint>

#include "solver/narrow_phase/collide.h"
#include "solver/narrow_phase/core_pair.h"

namespace taut {

// Each takes two words: the triangle's index above its three corners, and the count above the
// body's three vertices.
class TriangleHints {
 public:
  explicit TriangleHints(const CollideCache& last) : last_(last) {}

  // Sets the features of `hint`, if the last call left any for this triangle.
  void Recall(uint32_t triangle, SimplexCache& hint) const {
    const int first = last_.words[0] >> 6 == triangle ? 0 : 2;
    const uint32_t corners = last_.words[first];
    const uint32_t vertices = last_.words[first + 1];
    if (corners >> 6 != triangle) return;
    hint.count = static_cast<int>(vertices >> 24 & 3);
    for (int i = 0; i < 3; ++i) {
      hint.a[i] = corners >> 2 * i & 3;
      hint.b[i] = vertices >> 8 * i;
    }
  }

  void Remember(uint32_t triangle, const SimplexCache& hint) {
    if (used_ == next_.words.size()) return;
    next_.words[used_++] = triangle << 6 | hint.a[0] | hint.a[1] << 2 | hint.a[2] << 4;
    next_.words[used_++] = hint.count << 24 | hint.b[0] | hint.b[1] << 8 | hint.b[2] << 16;
  }

  const CollideCache& next() const { return next_; }

 private:
  static_assert(limits::kMaxMeshTriangles <= 1 << 26 &&
                2 * limits::kMaxHeightFieldSamples <= 1 << 26);

  CollideCache last_;
  CollideCache next_;
  size_t used_ = 0;
};

}  // namespace taut

#endif  // TAUT_SOLVER_NARROW_PHASE_TRIANGLE_HINTS_H_
