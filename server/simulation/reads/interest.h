// An Interest, checked and decoded, and its geometry in doubles.
#ifndef TAUT_SERVER_SIMULATION_READS_INTEREST_H_
#define TAUT_SERVER_SIMULATION_READS_INTEREST_H_

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "taut/types.h"
#include "taut/v1/watch.pb.h"

namespace taut::simulation {

inline constexpr double kMaxInterestLength = 1e8;  // m
inline constexpr size_t kMaxAreas = 16;
inline constexpr size_t kMaxListedBodies = 1 << 16;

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

  void MoveBy(const Position& shift) {
    core.center = {core.center[0] + shift.x, core.center[1] + shift.y, core.center[2] + shift.z};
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

struct Area {
  bool Covers(uint64_t body_layers, const Box& bounds, double margin) const {
    return (!layers || (*layers & body_layers) != 0) &&
           (!region || region->Touches(bounds, margin));
  }
  bool operator==(const Area&) const = default;

  std::optional<Region> region;  // the whole world if empty
  BodyId follow = 0;
  std::optional<uint64_t> layers;
};

struct Interest {
  std::vector<Area> areas;
  std::vector<BodyId> bodies;  // ascending
  double margin = 0;
  bool operator==(const Interest&) const = default;
};

// Errors name the field within `given`.
absl::Status ReadInterest(const v1::Interest& given, Interest& interest);
// That there are at most `most`, and that none is 0.
absl::Status CheckIdList(absl::string_view field,
                         const google::protobuf::RepeatedField<uint32_t>& ids, size_t most);

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_READS_INTEREST_H_
