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
  GroupSolver solver = GroupSolver::kAutomatic;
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

// Slot 0 stands for no group.
struct Group : GroupQuality {
  GroupId id = 0;
  bool report = false;
  uint32_t members = 0;
  uint32_t name_length = 0;
  std::array<char, limits::kMaxGroupNameBytes> name = {};
};

// What the latest tick that solved a group did with it. No later tick's motion depends on it.
struct GroupWork {
  uint64_t tick = 0;
  GroupState figures;             // but for the id and the errors
  bool fell_back_before = false;  // in the tick before
};

}  // namespace taut

#endif  // TAUT_SOLVER_STATE_GROUP_RECORDS_H_
