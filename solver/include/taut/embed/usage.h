// What a world costs to keep and to step, for a server that holds worlds to limits. None of this
// changes a result.
#ifndef TAUT_EMBED_USAGE_H_
#define TAUT_EMBED_USAGE_H_

#include <cstddef>

#include "taut/world.h"

namespace taut {

// The direct solver counts as this multiplier, which is about what it costs.
inline constexpr int kDirectMultiplier = 16;

// A group's members are its bodies and constraints, and one with a tolerance counts as direct.
struct Usage {
  size_t bodies = 0, constraints = 0, sensors = 0;
  size_t pieces = 0;     // the bodies that hits could break off
  size_t pairs = 0;      // of bodies that touch or nearly do, or of a sensor and a body in it
  size_t displaced = 0;  // bodies that were made or moved, whose pairs the next tick must find
  size_t passes = 0;     // sub-steps times iterations
  size_t greatest_multiplier = 1;
  size_t largest_direct_group = 0;  // in members
  size_t extra_members = 0;         // over all groups: members x (multiplier - 1)
};

// Its cost follows the number of groups.
Usage UsageOf(const World& world);

struct PairForecast {
  size_t pairs = 0;     // as if no body were crowded
  size_t overlaps = 0;  // of bounds, which the search looks at even if they make no pair
};

// About what the next tick will find. Its cost follows the displaced bodies and their overlaps, and
// it stops counting soon after either figure passes that of `enough`. Nothing crowds a sensor, so
// with over limits::kMaxNeighbors of those it also follows every awake body into them.
PairForecast ForecastPairs(const World& world, const PairForecast& enough);

// Makes room for that many more, which only saves time.
void ReserveObjects(World& world, size_t bodies, size_t constraints);

// Without shapes and scratch space.
size_t StateBytes(const World& world);
// The greatest linear error of an awake joint that is in a group. m.
float WidestGroupGap(const World& world);

}  // namespace taut

#endif  // TAUT_EMBED_USAGE_H_
