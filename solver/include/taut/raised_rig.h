// What the tolerance did in a tick. A rig is a set of bodies that joints connect, or contacts that
// carry a great load.
#ifndef TAUT_RAISED_RIG_H_
#define TAUT_RAISED_RIG_H_

#include <cstdint>

#include "taut/fields.h"
#include "taut/types.h"

namespace taut {

enum class RaiseCause : uint8_t {
  kLoad,     // its forces would open its joints, or sink its contacts
  kGap,      // a joint opened
  kAngle,    // a joint turned past a lock or a limit
  kSinking,  // a heavy body sank into a light one
};

// A rig that was solved above the quality that its settings give it.
struct RaisedRig {
  BodyId body = 0;  // the lowest id among its bodies
  uint32_t bodies = 0, joints = 0;
  RaiseCause cause = RaiseCause::kLoad;  // of its latest rise
  bool stabilized = false;
  bool direct = false;
  int substeps = 0;       // that its island took
  uint32_t retries = 0;   // how often its island missed the tolerance, and was solved again
  uint64_t work = 0;      // that all this added, as GroupState counts it
  bool at_limit = false;  // its budget, or `max_substeps`, allows nothing higher
  bool operator==(const RaisedRig&) const = default;

  static constexpr void ListFields(auto& field) {
    using T = RaisedRig;
    field("body", &T::body, {.id = IdSpace::kBody});
    field("bodies", &T::bodies);
    field("joints", &T::joints);
    field("cause", &T::cause);
    field("stabilized", &T::stabilized);
    field("direct", &T::direct);
    field("substeps", &T::substeps);
    field("retries", &T::retries);
    field("work", &T::work);
    field("at_limit", &T::at_limit);
  }
};

}  // namespace taut

#endif  // TAUT_RAISED_RIG_H_
