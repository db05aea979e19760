// The geometry of interests, which prediction shares.
#ifndef TAUT_SERVER_WATCH_REGION_H_
#define TAUT_SERVER_WATCH_REGION_H_

#include <cstdint>

#include "server/simulation/reads/interest.h"

namespace taut::watch {

using simulation::Area;
using simulation::Box;
using simulation::Interest;
using simulation::Region;
using simulation::Vec3d;

// What an interest tests of a body.
struct BodyBounds {
  BodyId id = 0;
  uint64_t layers = 0;
  Box bounds;
};

}  // namespace taut::watch

#endif  // TAUT_SERVER_WATCH_REGION_H_
