// The ranges that the solver accepts. A value outside them is refused.
#ifndef TAUT_LIMITS_H_
#define TAUT_LIMITS_H_

#include <cstddef>

namespace taut::limits {

inline constexpr size_t kMaxShapes = 1 << 16;
inline constexpr size_t kMaxBodies = 1 << 20;
inline constexpr size_t kMaxConstraints = 1 << 20;
inline constexpr size_t kMaxIgnoredPairs = 1 << 20;
inline constexpr size_t kMaxGroups = 1 << 12;
inline constexpr size_t kMaxGroupNameBytes = 128;
inline constexpr size_t kMaxNameBytes = 1024;  // of a body or a constraint

inline constexpr double kMinTickRate = 1, kMaxTickRate = 1000;  // Hz
inline constexpr int kMaxSubsteps = 64;
inline constexpr int kMaxIterations = 16;
inline constexpr int kMaxMultiplier = 64;
inline constexpr int kMaxPriority = 15;
inline constexpr float kMinTolerance = 1e-5F, kMaxTolerance = 1;  // m
// A direct system that passes either of these is iterated. The first counts the blocks that loops
// make its factorisation update; a tree has none. The second is for a sub-step, in the units of
// GroupState::work. Both may change with the simulation version.
inline constexpr size_t kMaxDirectFill = 1 << 16;
inline constexpr size_t kMaxDirectWork = 1 << 22;
// What the world's tolerance may add to the work of one rig in a tick, unless three times the
// rig's own is more.
inline constexpr size_t kRigWorkBudget = 1 << 21;
// An island of over 1,024 bodies with more joints and contacts between them than this is dear to
// raise, so the world's tolerance is four times as wide there.
inline constexpr size_t kMaxStrictLinks = 1 << 12;

inline constexpr double kMaxDistance = 1e7;  // m from the origin, along each axis
// Radii and half extents; coordinates within a shape; a joint's distance from its bodies.
inline constexpr float kMinLength = 1e-4F, kMaxLength = 1e5F;  // m
inline constexpr size_t kMaxHullPoints = 4096;                 // given
inline constexpr size_t kMaxHullVertices = 128;                // that end up as corners
inline constexpr size_t kMaxMeshTriangles = 1 << 22;
inline constexpr size_t kMaxMeshVertices = 1 << 22;
inline constexpr size_t kMaxHeightFieldSamples = size_t{4097} * 4097;
inline constexpr size_t kMaxCompoundChildren = 1 << 12;
inline constexpr size_t kMaxScaledTriangles = 1
                                              << 16;   // of a mesh or a height field with a `scale`
inline constexpr size_t kMaxHeightPatches = 1 << 14;   // of a body
inline constexpr size_t kMaxPatchedSamples = 1 << 20;  // in all of those
inline constexpr size_t kMaxWheels = 32;
inline constexpr size_t kMaxPathPoints = 1 << 12;
inline constexpr size_t kMaxMaterials = 256;  // of a mesh or a height field

inline constexpr size_t kMaxQueryHits = 1 << 12;
// Of one call. The query that would pass it is refused, and so are those after it.
inline constexpr size_t kMaxBatchHits = 1 << 22;
inline constexpr size_t kMaxIgnoredBodies = 1 << 10;  // by one query
inline constexpr float kMaxQueryDistance = 1e6F;      // m

inline constexpr float kMinMass = 1e-6F, kMaxMass = 1e12F;        // kg
inline constexpr float kMinMoment = 1e-15F, kMaxMoment = 1e22F;   // kg m^2
inline constexpr float kMinDensity = 1e-6F, kMaxDensity = 1e12F;  // kg/m^3
inline constexpr float kMaxFriction = 100;
inline constexpr float kMaxDamping = 1000;  // 1/s
inline constexpr float kMaxGravity = 1e4F;  // m/s^2
inline constexpr float kMaxGravityScale = 100;
inline constexpr float kMaxFactor = 1000;  // on tau and damping, and as a damping ratio
inline constexpr float kMinFrequency = 1e-3F, kMaxFrequency = 1e5F;  // Hz
inline constexpr float kMaxSoftness = 1e9F;
inline constexpr float kMaxStiffness = 1e15F;  // and damping, of an Elasticity
inline constexpr float kMaxSkeletonRatio = 1000;
inline constexpr int kMaxInertiaPasses = 64;
// The solver also holds bodies to these two.
inline constexpr float kMaxSpeed = 1e4F;  // m/s
inline constexpr float kMaxSpin = 2e3F;   // rad/s

// A body whose bounds newly overlap those of more than this many bodies of its size or larger gets
// no new contacts until it has room, but for a few with bodies that are not dynamic.
inline constexpr size_t kMaxNeighbors = 512;

}  // namespace taut::limits

#endif  // TAUT_LIMITS_H_
