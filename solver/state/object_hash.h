// The world's hash is the wrapping sum of its objects' hashes, so it does not depend on their
// order, and a change costs one subtraction and one addition.
#ifndef TAUT_SOLVER_STATE_OBJECT_HASH_H_
#define TAUT_SOLVER_STATE_OBJECT_HASH_H_

#include <cstdint>
#include <utility>

#include "solver/state/state.h"
#include "taut/embed/hash.h"

namespace taut {

// Stores an object's new hash, and returns what the sum gains.
inline uint64_t ReplaceHash(uint64_t& stored, uint64_t hash) {
  return hash - std::exchange(stored, hash);
}

uint64_t HashShape(ShapeId id, const Shape& shape);
uint64_t HashGroup(const Group& group);
uint64_t HashIgnoredPair(const State& state, const IgnoredPair& pair);
uint64_t HashBodyDefinition(BodyId id, const BodyProperties& properties);
uint64_t HashBody(const State& state, uint32_t slot);
uint64_t HashCharacter(const Character& character);
uint64_t HashVehicle(const Vehicle& vehicle);
uint64_t HashManifold(const Manifold& manifold);
uint64_t HashJointDefinition(const State& state, uint32_t slot);
uint64_t HashJoint(const State& state, uint32_t slot);

// Brings the stored hash and the world's sum up to date.
void RehashBody(State& state, uint32_t slot);
void RehashJoint(State& state, uint32_t slot);
// The only way to change one, since it is hashed and counted.
void SetRigLevel(State& state, uint32_t slot, const RigLevel& level);

uint64_t SumOfObjectHashes(const State& state);
uint64_t HashWorld(const WorldSettings& settings, uint64_t sum_of_object_hashes);

}  // namespace taut

#endif  // TAUT_SOLVER_STATE_OBJECT_HASH_H_
