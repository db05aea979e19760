// What the SIMD kernels take and offer, in terms that do not depend on the instruction set.
#ifndef TAUT_SOLVER_ROWS_KERNELS_H_
#define TAUT_SOLVER_ROWS_KERNELS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "solver/state/state.h"
#include "taut/simd.h"

namespace taut {

inline constexpr uint32_t kMaxLanes = 16;

// While it is solved, a body is one 32-byte row in each of several arrays. Constraints load the
// rows of their bodies and transpose them into lanes.
struct alignas(32) TwistRow {
  alignas(16) Vec3 linear;
  alignas(16) Vec3 angular;
};

struct alignas(32) PoseRow {
  alignas(16) Vec3 shift;  // of the centre of mass, since the tick began
  alignas(16) Quat rotation;
};

struct alignas(32) MassRow {
  Symmetric3 inverse_inertia;  // along world axes
  float inverse_mass = 0;
};

// In `travel` and `pose`, the float after the shift is 1 if the last move changed the body's
// MassRow.
struct BodyRows {
  const uint32_t* slots = nullptr;
  TwistRow* velocity = nullptr;
  TwistRow* start_velocity = nullptr;
  TwistRow* travel = nullptr;  // the velocity's integral since the tick began
  PoseRow* pose = nullptr;
  MassRow* mass = nullptr;
  LockSet* locks = nullptr;  // null if no body has any
  float* strain = nullptr;   // the most that the body's contacts sink; see contacts/sinking.h
  const TwistRow* settled_velocity = nullptr;  // as the last sub-step ended; for a log or impacts
  // What this sub-step's impacts add to the velocity and to the move. Null if it has none.
  const TwistRow* impact_velocity = nullptr;
  const TwistRow* impact_travel = nullptr;
};

// A row with error C, effective mass m and accumulated impulse p gets the further impulse
//   dp = -m (damping * Jv + bias_rate * C) - (1 - damping) p,   where bias_rate = tau / h.
struct Softness {
  float damping = 1;
  float bias_rate = 0;
  // For rows that only push.
  float max_push_speed = kInfinity;
  float firm_depth = 1e9F;  // no load presses the row in farther than this
  // Projection closes the rigid rows of joints, and a bias beside it would keep them from resting.
  bool projected = false;

  float rigid_bias_rate() const { return projected ? 0 : bias_rate; }
};

// A gap within this counts as closed, so that a row at rest does not flicker between two rules.
inline constexpr float kClosedGap = 2.5e-4F;  // m or rad

class ContactLog;

struct SolveContext {
  State* state = nullptr;
  SubstepSettings settings;
  float h = 0;  // the sub-step, in seconds
  float inverse_h = 0;
  int substep_factor = 1;  // on the world's sub-steps
  BodyRows rows;
  bool poses_edited = false;  // by something other than the move, so that must read them back
  bool past_cache = false;    // the lanes outgrow a core's cache, so every pass fetches them again
  const float* crush_limits = nullptr;  // see CrushLimits::forces
  ContactLog* log = nullptr;            // null if no contact is logged
};

inline SolveContext SubstepContext(State& state, int substep_factor) {
  const SubstepSettings settings = Subdivided(state.substep_settings, substep_factor);
  const double rate = state.settings.tick_rate * settings.substeps;
  return {&state, settings, static_cast<float>(1 / rate), static_cast<float>(rate), substep_factor};
}

// Memory for lanes, aligned for the widest vector.
struct alignas(64) LaneBlock {
  std::array<std::byte, 64> bytes;
};

// Constraints that share no dynamic body, one to a lane.
struct Bundle {
  using PerLane = std::array<uint32_t, kMaxLanes>;
  using LaneSet = uint16_t;  // one bit each
  static bool Has(LaneSet set, uint32_t lane) { return (set >> lane & 1) != 0; }
  // Lanes past `count` repeat the first item, between two copies of an immovable spare row.
  PerLane items;  // slots of manifolds or joints
  PerLane a, b;   // rows; for a contact with a body that is not dynamic, `a` is that body's slot
  uint32_t count = 0;
  uint32_t variant = 0;                 // the joints' signature, or see contact_kernels.h
  std::byte* lanes = nullptr;           // the kernels' own data, which lasts one tick
  bool yields = false;                  // a joint can break, or a contact can have an impact
  bool locked = false, logged = false;  // of contacts; see special_contacts.h
  bool belts = false;                   // a contact has a body whose surface moves
  bool own_tolerances = false;          // a joint may have another than the world's
  LaneSet stabilized = 0, stabilized_to_tolerance = 0, struck = 0;  // as in Link
  LaneSet rejected = 0;  // their islands will be solved again, so they are not stored
};

// Each sub-step has a biased pass, which corrects errors, then moves the bodies, and then has a
// relaxed pass, which takes the speed of that correction out again.
enum class PassKind : uint8_t {
  kPrepare,  // fill the lanes, and apply the previous tick's impulses
  kBiased,
  kRelaxed,
};

struct Pass {
  PassKind kind = PassKind::kPrepare;
  int substep = 0;
  bool repeat = false;  // a further iteration at the same poses
};

// Rows come in multiples of kMaxLanes. `lanes` has `bytes_per_row` for each.
struct BodyKernels {
  uint32_t lane_count;
  size_t bytes_per_row;
  void (*load)(const SolveContext&, uint32_t first_row, uint32_t end_row, std::byte* lanes);
  void (*accelerate)(const SolveContext&, uint32_t first_row, uint32_t end_row, std::byte* lanes);
  void (*move)(const SolveContext&, uint32_t first_row, uint32_t end_row, std::byte* lanes);
  // After `load` or `accelerate`. The first gives the velocities without the warm start.
  void (*read_free_velocity)(TwistRow* rows, uint32_t first_row, uint32_t end_row,
                             std::byte* lanes);
  void (*add_impacts)(const SolveContext&, uint32_t first_row, uint32_t end_row, std::byte* lanes);
};

// In the order of solving, where the last wins.
enum class LinkKind : uint8_t { kJoint, kDynamicContact, kFixedContact };
inline constexpr size_t kLinkKinds = 3;

// A joint or a manifold whose errors, as a tick ends, are notable beside its tolerance.
struct Suspect {
  LinkKind link_kind;
  uint32_t item;
  uint32_t a, b;  // slots
  float tolerance;
  float gap = 0;    // m; of a contact, how deep it has sunk if it is still sinking
  float angle = 0;  // rad
};

struct ConstraintKernels {
  size_t (*bytes_per_bundle)(uint32_t variant);
  void (*run)(const SolveContext&, const Pass&, const Softness&, std::span<const Bundle>);
  // After the last pass. Null for contacts with fixed bodies, which do not give way.
  void (*inspect)(const SolveContext&, std::span<const Bundle>, std::vector<Suspect>&);
  // Writes the results to the state, and returns what the world's hash gains.
  uint64_t (*store)(const SolveContext&, std::span<const Bundle>);
};

BodyKernels GetBodyKernels(SimdLevel level);
}  // namespace taut

#endif  // TAUT_SOLVER_ROWS_KERNELS_H_
