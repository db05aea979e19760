#ifndef TAUT_SOLVER_STATE_RIG_LEVEL_H_
#define TAUT_SOLVER_STATE_RIG_LEVEL_H_

#include <cstdint>

#include "taut/fields.h"
#include "taut/raised_rig.h"

namespace taut {

// How the tolerance has a rig solved. Each of the rig's bodies has a copy, so that rigs can join
// and break up with nothing to merge or split.
struct RigLevel {
  bool stabilized() const { return stabilized_seconds > 0; }
  bool operator==(const RigLevel&) const = default;

  // Factors on the sub-steps that iterating has lately needed. That of its load fades slowly, and
  // that of a hit quickly.
  float demand = 0, surge = 0;
  float stabilized_seconds = 0;  // that are left
  float barred_seconds = 0;      // until the direct solver is tried again
  // Its joints are only as stiff as at this factor, which creeps up to the next. Or a sag that has
  // built up would be let go at once.
  float eased_factor = 1;
  uint8_t substep_factor = 1;
  uint8_t strained_ticks = 0;  // in a row, in which its load asked for more
  bool direct = false;
  bool stacked = false;       // the body's contacts with others that are so belong to the rig
  bool bottlenecked = false;  // a light body passes loads between far heavier ones
  bool at_limit = false;      // no higher level is to be had
  RaiseCause cause = RaiseCause::kLoad;

  static constexpr void ListFields(auto& field) {
    using T = RigLevel;
    field("demand", &T::demand);
    field("surge", &T::surge);
    field("stabilized_seconds", &T::stabilized_seconds);
    field("barred_seconds", &T::barred_seconds);
    field("eased_factor", &T::eased_factor);
    field("substep_factor", &T::substep_factor);
    field("strained_ticks", &T::strained_ticks);
    field("direct", &T::direct);
    field("stacked", &T::stacked);
    field("bottlenecked", &T::bottlenecked);
    field("at_limit", &T::at_limit);
    field("cause", &T::cause);
  }
};

}  // namespace taut

#endif  // TAUT_SOLVER_STATE_RIG_LEVEL_H_
