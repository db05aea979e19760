#ifndef TAUT_SOLVER_STATE_CONTACT_RECORDS_H_
#define TAUT_SOLVER_STATE_CONTACT_RECORDS_H_

#include <array>
#include <cstdint>

#include "solver/core/tracked_array.h"
#include "solver/narrow_phase/collide.h"

namespace taut {

// Two bodies that may collide and whose bounds overlap. B is dynamic; if both are, A has the lower
// id.
struct Pair {
  uint32_t a = kNone, b = kNone;
  uint32_t manifold = kNone;  // the first of a list
  bool listed = false;        // in State::awake_pairs
  CollideCache cache;
};

// Pairs are solved in the order of this.
inline uint64_t PairKey(BodyId a, BodyId b) { return uint64_t{b} << 32 | a; }

// A pair with an awake body. It repeats what the passes over all pairs need, so they read in order.
struct AwakePair {
  uint64_t key = 0;  // PairKey
  uint32_t slot = kNone;
  uint32_t a = 0, b = 0;
  uint32_t manifold = kNone;
  float slack = 0;  // how much farther the bodies may move before their contacts are found again
  bool a_is_dynamic = false;
  bool operator<(const AwakePair& other) const { return key < other.key; }
};

// What carries a direction along as the bodies turn.
enum class Carrier : uint8_t { kWorld, kA, kB };

// How a manifold turns with its bodies within a tick. Its normal stays at right angles to its
// tangent and to `edge`: a face carries both, a crossing of edges one each. Such a manifold lasts
// one tick, so none of this is saved.
struct ManifoldEdges {
  static constexpr float kTimeSteps = 1 << 14;  // in a tick

  Vec3 edge;  // zero if the manifold does not turn
  Carrier of_tangent = Carrier::kWorld, of_edge = Carrier::kWorld;
  uint16_t time = 0;  // the manifold is for the rotations that the bodies will have by then
};

// Up to four points in one plane, as the solver takes them: along world axes, in groups of four
// floats. The axes of the contact are `normal`, `tangent` and normal x tangent.
struct alignas(64) Manifold {
  using PerPoint = std::array<float, kMaxManifoldPoints>;
  // The separation of an unused point: it never pushes, so kernels need not skip it.
  static constexpr float kUnused = 1e9F;

  uint64_t key() const { return PairKey(id_a, id_b); }
  bool turns() const { return !IsZero(edges.edge); }
  float load() const {
    return normal_force[0] + normal_force[1] + normal_force[2] + normal_force[3];
  }

  Vec3 normal;  // from A to B
  float friction = 0;
  Vec3 tangent;
  float restitution = 0;
  Vec3 arm_a;  // from A's centre of mass to the middle of the points
  BodyId id_a = 0;
  Vec3 arm_b;
  BodyId id_b = 0;
  // A point at d from the middle has the levers (d x normal) . tangents.
  PerPoint lever1 = {}, lever2 = {};
  PerPoint separation = {kUnused, kUnused, kUnused, kUnused};
  // Forces, not impulses, so that they still hold when the timestep changes.
  PerPoint normal_force = {};
  Vec3 friction_force;  // along the two tangents, then the torque about the normal
  uint32_t next = kNone;
  // The child, or the triangle by the user's number; otherwise 0. Of several, the nearest.
  uint32_t part_a = 0;
  uint16_t part_b = 0;
  uint8_t count = 0;
  uint64_t hash = 0;
  ManifoldEdges edges;
  float thickness = 0;  // of the thinner part; it says how much sinking shows
  Vec3 rolling_torque;  // on B
};
static_assert(sizeof(Manifold) == 192 && limits::kMaxCompoundChildren <= 1 << 16);

struct IgnoredPair {
  uint32_t a = kNone, b = kNone;
};

}  // namespace taut

#endif  // TAUT_SOLVER_STATE_CONTACT_RECORDS_H_
