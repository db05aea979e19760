// The bodies near a character, and casts against them. They are those that it has a Pair with, so
// every filter applies. Vectors run from the character's centre.
#ifndef TAUT_SOLVER_CHARACTERS_SURROUNDINGS_H_
#define TAUT_SOLVER_CHARACTERS_SURROUNDINGS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "solver/queries/shape_queries.h"
#include "solver/state/state.h"

namespace taut {

// How a character treats a body in its way.
enum class Obstacle : uint8_t {
  kWall,    // it steps on it or stops at it: what is not dynamic, and other characters
  kSturdy,  // it steps on it or pushes it
  kLoose,   // it pushes it
};

struct Neighbor {
  Placement Place(float share_of_tick) const {
    return {place.geometry, place.position + Widen(share_of_tick * drift), place.rotation};
  }

  BodyId id;
  uint32_t slot;
  Obstacle obstacle;
  Placement place;
  Vec3 drift;         // over the coming tick, relative to the character's ground
  float caution = 1;  // a factor on how far ahead it is looked for
};

struct Encounter {
  Neighbor* neighbor = nullptr;
  float share = 0;      // of the way
  float overshoot = 0;  // m along the normal by which the way is too long
  ShapeHit hit;
};

class Surroundings {
 public:
  // As they are, with no drift.
  void Gather(const State& state, const Character& character);
  void ForecastDrifts(const State& state, const Character& character);

  std::span<Neighbor> neighbors() { return neighbors_; }
  const Geometry& capsule() const { return *capsule_; }
  // The capsule less its skin, which slips past what the whole one only touches.
  const Geometry& slim() const { return slim_; }
  float skin() const { return skin_; }
  // The last pass of a tick already slows what would touch in the sub-step after it, so a move must
  // be clear for this many times its length.
  float overrun() const { return overrun_; }

  std::optional<Encounter> Cast(const Geometry& shape, const Vec3& from, const Vec3& way,
                                Neighbor& neighbor, float share_of_tick) const;
  // The first body, but for loose ones, that a move over the tick meets.
  std::optional<Encounter> Advance(const Vec3& from, const Vec3& way);
  // The first hit of a ray on what is static or kinematic. It may reach past the character's pairs.
  std::optional<ShapeHit> CastRayAtFixed(const Vec3& from, const Vec3& direction, float distance,
                                         float share_of_tick);

  bool HasRoomFor(const Geometry& capsule, const Vec3& center) const;

 private:
  Geometry Slimmed(const Geometry& capsule) const;

  const State* state_ = nullptr;
  uint32_t body_ = kNone;  // the character's slot
  std::vector<uint32_t> hits_;
  std::vector<Neighbor> neighbors_;  // by id
  const Geometry* capsule_ = nullptr;
  Geometry slim_;
  Quat rotation_;
  float skin_ = 0, overrun_ = 1;
};

std::optional<ShapeHit> CastRay(const Vec3& from, const Vec3& direction, float distance,
                                Placement target);

}  // namespace taut

#endif  // TAUT_SOLVER_CHARACTERS_SURROUNDINGS_H_
