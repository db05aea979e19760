#ifndef TAUT_SOLVER_STATE_GROUP_RECORDS_H_
#define TAUT_SOLVER_STATE_GROUP_RECORDS_H_

#include <array>
#include <cstdint>

#include "taut/fields.h"
#include "taut/group.h"
#include "taut/limits.h"

namespace taut {

// As in GroupDef.
struct GroupQuality {
  int multiplier = 1;
  GroupSolver solver = GroupSolver::kIterative;
  bool direct_motors = true;
  Projection projection = Projection::kNone;
  float tolerance = 0;
  uint32_t work_budget = 0;
  bool operator==(const GroupQuality&) const = default;

  static constexpr void ListFields(auto& field) {
    using T = GroupQuality;
    field("multiplier", &T::multiplier);
    field("solver", &T::solver);
    field("direct_motors", &T::direct_motors);
    field("projection", &T::projection);
    field("tolerance", &T::tolerance);
    field("work_budget", &T::work_budget);
  }
};

static_assert(kMemberCount<GroupDef> == kMemberCount<GroupQuality> + 3,
              "a Group holds all of its GroupDef: the id, the name, `report` and the quality");

// The qualities that a tolerance chooses from.
enum class QualityLevel : uint8_t { kOwn, kTimes4, kTimes16, kDirect };

// A group starts at the top, since nothing is known of its loads.
struct ToleranceControl {
  QualityLevel wanted = QualityLevel::kDirect;
  QualityLevel level = QualityLevel::kDirect;  // what the budget allows of that
  float calm_seconds = 0;                      // for which a lower level has looked safe
  float patience = 1;                          // the seconds of calm before it descends
  float seconds_since_descent = 1e3F;
  float direct_cost = 0;     // work for each row and sub-step, once it is measured
  float barred_seconds = 0;  // until the direct solver is tried again

  static constexpr void ListFields(auto& field) {
    using T = ToleranceControl;
    field("wanted", &T::wanted);
    field("level", &T::level);
    field("calm_seconds", &T::calm_seconds);
    field("patience", &T::patience);
    field("seconds_since_descent", &T::seconds_since_descent);
    field("direct_cost", &T::direct_cost);
    field("barred_seconds", &T::barred_seconds);
  }
};

// Slot 0 stands for no group.
struct Group : GroupQuality {
  GroupId id = 0;
  bool report = false;
  ToleranceControl control;
  uint32_t members = 0;
  uint32_t name_length = 0;
  std::array<char, limits::kMaxGroupNameBytes> name = {};
};

// What the latest tick that solved a group did with it. No later tick's motion depends on it.
struct GroupWork {
  uint64_t tick = 0;
  GroupState figures;                         // but for the id and the errors
  Projection projection = Projection::kNone;  // that is due after the solve
  bool fell_back_before = false;              // in the tick before
};

}  // namespace taut

#endif  // TAUT_SOLVER_STATE_GROUP_RECORDS_H_
