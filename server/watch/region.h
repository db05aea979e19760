// The geometry of interests, in doubles.
#ifndef TAUT_SERVER_WATCH_REGION_H_
#define TAUT_SERVER_WATCH_REGION_H_

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "taut/types.h"

namespace taut::watch {

using Vec3d = std::array<double, 3>;

// Aligned with the world's axes.
struct Box {
  Vec3d center{}, half_extents{};
  bool operator==(const Box&) const = default;
};

// All within `radius` of a box, which serves for both spheres and boxes.
struct Region {
  bool Touches(const Box& box, double margin) const { return Within(box, -1, radius + margin); }
  bool Contains(const Box& box) const { return Within(box, 1, radius); }

  Box Bounds(double margin) const {
    Box bounds = core;
    for (double& half : bounds.half_extents) half += radius + margin;
    return bounds;
  }

  bool operator==(const Region&) const = default;

  Box core;
  double radius = 0;

 private:
  // Of the box's nearest point for a `side` of -1, and its farthest for 1.
  bool Within(const Box& box, double side, double distance) const {
    double squared = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const double apart = std::abs(box.center[axis] - core.center[axis]);
      const double gap =
          std::max(0.0, apart + side * box.half_extents[axis] - core.half_extents[axis]);
      squared += gap * gap;
    }
    return squared <= distance * distance;
  }
};

// What an interest tests of a body.
struct BodyBounds {
  BodyId id = 0;
  uint64_t layers = 0;
  Box bounds;
};

}  // namespace taut::watch

#endif  // TAUT_SERVER_WATCH_REGION_H_
