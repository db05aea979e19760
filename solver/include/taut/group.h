// Sets of joints, and of bodies' contacts, that are solved at a quality of their own.
#ifndef TAUT_GROUP_H_
#define TAUT_GROUP_H_

#include <cstdint>
#include <string>

#include "taut/fields.h"
#include "taut/types.h"

namespace taut {

enum class GroupSolver : uint8_t {
  kIterative,  // one row at a time
  kDirect,     // all rows at once, whatever the masses
  kAutomatic,  // for each rig, the cheapest way to meet the world's tolerance
};

// Closes joints by moving their bodies. It changes no velocity.
enum class Projection : uint8_t {
  kNone,
  kPlain,  // both bodies of a joint move, the lighter one more
  kShock,  // the child alone moves, from the root outwards
};

struct GroupDef {
  GroupId id = 0;
  std::string name;
  int multiplier = 1;  // iterations for each one that the rest of the world gets
  GroupSolver solver = GroupSolver::kAutomatic;
  bool direct_motors = true;  // false leaves motors and servos out of a direct solve, and iterates
  Projection projection = Projection::kNone;  // after every tick
  // The largest gap, in metres, that its joints may have. The world raises the quality above what
  // the fields before this ask for, as far and as long as it needs to. With 0, an automatic group
  // has the world's tolerance, and any other has none.
  float tolerance = 0;
  // The most work in a tick, as GroupState counts it, that a tolerance may raise it to. With 0, a
  // tolerance of its own may take any, and the world's has limits::kRigWorkBudget for each rig.
  uint32_t work_budget = 0;
  bool report = false;  // its state is in Changes after every tick that solved it

  static constexpr void ListFields(auto& field) {
    using T = GroupDef;
    field("id", &T::id, {.id = IdSpace::kGroup});
    field("name", &T::name);
    field("multiplier", &T::multiplier);
    field("solver", &T::solver);
    field("direct_motors", &T::direct_motors);
    field("projection", &T::projection);
    field("tolerance", &T::tolerance);
    field("work_budget", &T::work_budget);
    field("report", &T::report);
  }
};

// Why a group that asked for the direct solver iterated.
enum class Fallback : uint8_t {
  kNone,
  kTooLarge,    // see limits::kMaxDirectFill and kMaxDirectWork
  kNoSolution,  // its rows contradict each other, or the solve did not settle
};

struct GroupState {
  GroupId id = 0;
  // The worst of its enabled joints now, as in ConstraintState.
  float linear_error = 0;   // m
  float angular_error = 0;  // rad
  // The rest is of the latest tick, and has its default if that tick did not solve the group.
  GroupSolver solver = GroupSolver::kIterative;
  Fallback fallback = Fallback::kNone;
  int multiplier = 0;       // that it iterated with
  bool projected = false;   // its bodies were moved after the solve
  uint32_t rows = 0;        // of its joints and contacts
  uint32_t iterations = 0;  // passes over those rows, or solves of their system
  uint64_t work = 0;        // in updates of one row, or what costs as much
  double seconds = 0;       // summed over threads; needs World::SetClock, and is not deterministic
  int substeps = 0;         // the most that any of its islands took
  bool operator==(const GroupState&) const = default;

  static constexpr void ListFields(auto& field) {
    using T = GroupState;
    field("id", &T::id, {.id = IdSpace::kGroup});
    field("linear_error", &T::linear_error);
    field("angular_error", &T::angular_error);
    field("solver", &T::solver);
    field("fallback", &T::fallback);
    field("multiplier", &T::multiplier);
    field("projected", &T::projected);
    field("rows", &T::rows);
    field("iterations", &T::iterations);
    field("work", &T::work);
    field("seconds", &T::seconds);
    field("substeps", &T::substeps);
  }
};

}  // namespace taut

#endif  // TAUT_GROUP_H_
