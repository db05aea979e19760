// How a world steps, and what a step reports.
#ifndef TAUT_STEP_H_
#define TAUT_STEP_H_

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <vector>

#include "taut/body.h"
#include "taut/constraint.h"
#include "taut/fields.h"
#include "taut/group.h"
#include "taut/limits.h"
#include "taut/types.h"

namespace taut {

// As a restitution threshold: only the speed that steady forces have just given is too slow.
inline constexpr float kAutomaticThreshold = -std::numeric_limits<float>::infinity();

struct WorldSettings {
  double tick_rate = 60;  // Hz
  Vec3 gravity = {0, -9.81F, 0};
  int substeps = 4;
  int iterations = 1;  // of both passes, in each sub-step
  // In each sub-step a joint removes the share `damping` of the velocity that it forbids, and the
  // share `tau` of its position error. 0 <= tau <= damping <= 1, and damping > 0.
  float tau = 0.25F;
  float damping = 0.925F;
  bool allow_sleep = true;
  float max_push_speed = 3;  // m/s at which overlapping bodies part; may be infinite
  // m/s below which nothing bounces; may be infinite.
  float restitution_threshold = kAutomaticThreshold;
  double max_distance = 1e6;  // m from the origin, along any axis, at which the world ends
  // The rate for which `substeps`, `tau`, `damping` and each feel are meant; 0 for no adaptation.
  // At another rate the world takes sub-steps of about the same length, as many as the bounds
  // allow, and converts the rest so that joints feel the same.
  double expected_tick_rate = 0;  // Hz
  int min_substeps = 1, max_substeps = limits::kMaxSubsteps;
  // The largest gap, in metres, that a joint may have, and a loaded contact sink by. A joint may
  // turn past its locks and limits by 15 rad for each metre of it. 0 for none.
  float tolerance = 0.01F;

  static constexpr void ListFields(auto& field) {
    using T = WorldSettings;
    field("tick_rate", &T::tick_rate);
    field("gravity", &T::gravity);
    field("substeps", &T::substeps);
    field("iterations", &T::iterations);
    field("tau", &T::tau);
    field("damping", &T::damping);
    field("allow_sleep", &T::allow_sleep);
    field("expected_tick_rate", &T::expected_tick_rate);
    field("min_substeps", &T::min_substeps);
    field("max_substeps", &T::max_substeps);
    field("max_push_speed", &T::max_push_speed);
    field("restitution_threshold", &T::restitution_threshold, {.omit_if_default = true});
    field("max_distance", &T::max_distance);
    field("tolerance", &T::tolerance);
  }
};

// After adaptation. The settings must be valid.
int SubstepsPerTick(const WorldSettings& settings);

enum class EventKind : uint8_t {
  kConstraintRemoved,  // by request, with one of its bodies, or when neither is dynamic any more
  kBodyOutOfBounds,    // and set aside
  kBodyNotFinite,      // and set aside at its last good pose
  kBodyCrowded,        // see limits::kMaxNeighbors; raised once when it begins
  kConstraintBroken,
  kGroupFellBack,  // from the direct solver to iterating; raised once when it begins
  // Two bodies begin or cease to touch. Every beginning has its end, whatever becomes of them.
  kContactBegan,
  kContactEnded,
  kHit,
  // `id` is the sensor's. Every entry has its exit.
  kSensorEntered,
  kSensorExited,
  kBodySlept,
  kBodyWoke,
  kChildShed,  // by `id`; `other_id` is the new body
};

// Where `id` and `other_id` meet.
struct EventContact {
  Position point;
  Vec3 normal;                        // from the other body to this one
  float speed = 0;                    // m/s at which they approached
  float impulse = 0;                  // N s along the normal, over the tick
  uint32_t part = 0, other_part = 0;  // the child or the triangle, if the shape has any
  uint32_t material = 0, other_material = 0;
  bool operator==(const EventContact&) const = default;
};

// Its tick, kind and two ids tell an event of a tick from every other.
struct Event {
  EventKind kind = EventKind::kConstraintRemoved;
  uint32_t id = 0;     // of the body, the constraint or the group
  uint64_t tag = 0;    // its user tag
  uint64_t tick = 0;   // the tick that raised it; for an edit, the number of ticks done by then
  Vec3 force, torque;  // that broke a constraint, as in ConstraintState
  // The second body of a contact, a hit or a sensor. In the first two, `id` is the body that asked
  // for the event, or the lower id if both did.
  BodyId other_id = 0;
  uint64_t other_tag = 0;
  std::optional<EventContact> contact;  // of kContactBegan and kHit
  uint64_t event_id = 0;                // a server or a LocalWorld gives it; a World leaves it 0
  bool operator==(const Event&) const = default;
};

// What happened since the previous report.
struct Changes {
  std::vector<BodyState> bodies;       // created, edited, moved, woken or fallen asleep; by id
  std::vector<BodyId> removed_bodies;  // by id; never one that is also in `bodies`
  std::vector<ConstraintState> constraints;  // those that ask to be reported; by id
  std::vector<GroupState> groups;            // likewise
  std::vector<CharacterState> characters;    // of those in `bodies`; by id
  std::vector<VehicleState> vehicles;        // likewise
  std::vector<Event> events;                 // those of edits in their order, then a tick's by id
};

// The parts of a tick, in their order. Internal: they, and StepStats::collided, may change in any
// release.
enum class TickStage : uint8_t {
  kPairs,     // waking, bounds, the search for pairs, and characters' plans
  kContacts,  // manifolds
  kIslands,   // and the grading of groups
  kSolve,     // all sub-steps, and sweeps
  kFinish,    // events, projection, characters, sensors and sleep
  kReport,    // the hash and the list of changes
};
inline constexpr std::array<std::string_view, 6> kTickStageNames = {"pairs", "contacts", "islands",
                                                                    "solve", "finish",   "report"};

// The work of the latest tick.
struct StepStats {
  uint32_t awake_bodies = 0;
  uint32_t pairs = 0;      // with overlapping bounds and an awake body
  uint32_t collided = 0;   // pairs whose contacts were found afresh
  uint32_t manifolds = 0;  // solved
  uint32_t joints = 0;     // solved
  uint32_t islands = 0;
  uint32_t raised_rigs = 0;     // see World::raised_rigs
  uint64_t raised_work = 0;     // their sum
  uint32_t solver_threads = 0;  // that took part; this and `seconds` depend on timing
  // By TickStage. Zero without World::SetClock.
  std::array<float, kTickStageNames.size()> seconds{};
};

}  // namespace taut

#endif  // TAUT_STEP_H_
