// The kinds of atom. To add one, put it in AtomKind where it should be solved, and give it a row in
// kAtomTraits with an id that no kind has had.
#ifndef TAUT_SOLVER_STATE_ATOM_KINDS_H_
#define TAUT_SOLVER_STATE_ATOM_KINDS_H_

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace taut {

// In the order of solving, where the last wins: drives, then limits, then locks.
enum class AtomKind : uint8_t {
  kPoseDrive,
  kPositionDrive,
  kAxleMotor,
  kAxleFriction,
  kPoseFriction,
  kSlideFriction,
  kFrameMotor,
  kTwistDrive,
  kSwingYDrive,
  kSwingZDrive,
  kSlideXDrive,
  kSlideYDrive,
  kSlideZDrive,
  kDistanceDrive,
  kTwistLimit,
  kSwingYLimit,
  kSwingZLimit,
  kConeLimit,
  kInnerEllipse,
  kOuterEllipse,
  kSlideXLimit,
  kSlideYLimit,
  kSlideZLimit,
  kDistanceLimit,
  kAxisLock,
  kAngleLock,
  kPoint,
  // Those of couplings, which the kernels leave to joints/coupling.h.
  kPathDrive,
  kPathEnds,
  kPathY,
  kPathZ,
  kPathRoll,
  kPathTiltY,
  kPathTiltZ,
  kRope,
  kGearMesh,
  kRackMesh,
  // These have no row. Their `force` is what a coupling remembers from tick to tick.
  kProgress,
  kPathNormal,
};

enum class AtomRole : uint8_t { kDrive, kLimit, kLock };

// What an atom acts on, of B's frame in A's.
enum class Coordinate : uint8_t {
  kRotation,   // three rows
  kPosition,   // three rows
  kAlignment,  // of the X axes; two rows
  kAxisOfA,    // the spin about that X axis, which has no angle
  kAxisOfB,
  kTwist,
  kSwingY,
  kSwingZ,
  kCone,
  kEllipse,
  kSlideX,
  kSlideY,
  kSlideZ,
  kDistance,
  kCoupledLength,
  kCoupledAngle,
  kMemory,
};

struct AtomTraits {
  AtomKind kind;
  uint8_t id;  // stands for the kind in the world's hash, so it never changes
  AtomRole role;
  Coordinate coordinate;
};

inline constexpr auto kAtomTraits = std::to_array<AtomTraits>({
    {AtomKind::kPoseDrive, 0, AtomRole::kDrive, Coordinate::kRotation},
    {AtomKind::kPositionDrive, 1, AtomRole::kDrive, Coordinate::kPosition},
    {AtomKind::kAxleMotor, 2, AtomRole::kDrive, Coordinate::kAxisOfB},
    {AtomKind::kAxleFriction, 3, AtomRole::kDrive, Coordinate::kAxisOfB},
    {AtomKind::kPoseFriction, 25, AtomRole::kDrive, Coordinate::kRotation},
    {AtomKind::kSlideFriction, 26, AtomRole::kDrive, Coordinate::kSlideX},
    {AtomKind::kFrameMotor, 4, AtomRole::kDrive, Coordinate::kAxisOfA},
    {AtomKind::kTwistDrive, 5, AtomRole::kDrive, Coordinate::kTwist},
    {AtomKind::kSwingYDrive, 6, AtomRole::kDrive, Coordinate::kSwingY},
    {AtomKind::kSwingZDrive, 7, AtomRole::kDrive, Coordinate::kSwingZ},
    {AtomKind::kSlideXDrive, 8, AtomRole::kDrive, Coordinate::kSlideX},
    {AtomKind::kSlideYDrive, 9, AtomRole::kDrive, Coordinate::kSlideY},
    {AtomKind::kSlideZDrive, 10, AtomRole::kDrive, Coordinate::kSlideZ},
    {AtomKind::kDistanceDrive, 11, AtomRole::kDrive, Coordinate::kDistance},
    {AtomKind::kTwistLimit, 12, AtomRole::kLimit, Coordinate::kTwist},
    {AtomKind::kSwingYLimit, 13, AtomRole::kLimit, Coordinate::kSwingY},
    {AtomKind::kSwingZLimit, 14, AtomRole::kLimit, Coordinate::kSwingZ},
    {AtomKind::kConeLimit, 15, AtomRole::kLimit, Coordinate::kCone},
    {AtomKind::kInnerEllipse, 16, AtomRole::kLimit, Coordinate::kEllipse},
    {AtomKind::kOuterEllipse, 17, AtomRole::kLimit, Coordinate::kEllipse},
    {AtomKind::kSlideXLimit, 18, AtomRole::kLimit, Coordinate::kSlideX},
    {AtomKind::kSlideYLimit, 19, AtomRole::kLimit, Coordinate::kSlideY},
    {AtomKind::kSlideZLimit, 20, AtomRole::kLimit, Coordinate::kSlideZ},
    {AtomKind::kDistanceLimit, 21, AtomRole::kLimit, Coordinate::kDistance},
    {AtomKind::kAxisLock, 22, AtomRole::kLock, Coordinate::kAlignment},
    {AtomKind::kAngleLock, 23, AtomRole::kLock, Coordinate::kRotation},
    {AtomKind::kPoint, 24, AtomRole::kLock, Coordinate::kPosition},
    {AtomKind::kPathDrive, 27, AtomRole::kDrive, Coordinate::kCoupledLength},
    {AtomKind::kPathEnds, 28, AtomRole::kLimit, Coordinate::kCoupledLength},
    {AtomKind::kPathY, 29, AtomRole::kLimit, Coordinate::kCoupledLength},
    {AtomKind::kPathZ, 30, AtomRole::kLimit, Coordinate::kCoupledLength},
    {AtomKind::kPathRoll, 31, AtomRole::kLimit, Coordinate::kCoupledAngle},
    {AtomKind::kPathTiltY, 32, AtomRole::kLimit, Coordinate::kCoupledAngle},
    {AtomKind::kPathTiltZ, 33, AtomRole::kLimit, Coordinate::kCoupledAngle},
    {AtomKind::kRope, 34, AtomRole::kLimit, Coordinate::kCoupledLength},
    {AtomKind::kGearMesh, 35, AtomRole::kLimit, Coordinate::kCoupledAngle},
    {AtomKind::kRackMesh, 36, AtomRole::kLimit, Coordinate::kCoupledLength},
    {AtomKind::kProgress, 37, AtomRole::kLimit, Coordinate::kMemory},
    {AtomKind::kPathNormal, 38, AtomRole::kLimit, Coordinate::kMemory},
});

constexpr const AtomTraits& TraitsOf(AtomKind kind) {
  return kAtomTraits[static_cast<size_t>(kind)];
}
constexpr Coordinate CoordinateOf(AtomKind kind) { return TraitsOf(kind).coordinate; }
constexpr bool IsDrive(AtomKind kind) { return TraitsOf(kind).role == AtomRole::kDrive; }

constexpr bool IsCoupled(AtomKind kind) { return kind > AtomKind::kPoint; }

// It acts on lengths, not angles.
constexpr bool IsLinear(AtomKind kind) {
  using enum Coordinate;
  const Coordinate c = CoordinateOf(kind);
  return c == kPosition || c == kSlideX || c == kSlideY || c == kSlideZ || c == kDistance ||
         c == kCoupledLength;
}

constexpr int RowCount(AtomKind kind) {
  using enum Coordinate;
  const Coordinate c = CoordinateOf(kind);
  return c == kRotation || c == kPosition ? 3 : c == kAlignment ? 2 : c == kMemory ? 0 : 1;
}

// The kinds of a joint's atoms but for coupled ones, one bit each. Joints that share it share SIMD
// bundles. It follows the order of solving, so it is never hashed or saved.
using Signature = uint32_t;
constexpr Signature SignatureOf(AtomKind kind) {
  return IsCoupled(kind) ? 0 : 1U << static_cast<int>(kind);
}

// Of all the kinds that `picks` takes.
constexpr Signature SignatureWhere(auto picks) {
  Signature signature = 0;
  for (const AtomTraits& traits : kAtomTraits)
    signature |= picks(traits) ? SignatureOf(traits.kind) : 0;
  return signature;
}

constexpr int RowCount(Signature signature) {
  int rows = 0;
  for (; signature != 0; signature &= signature - 1) {
    rows += RowCount(static_cast<AtomKind>(std::countr_zero(signature)));
  }
  return rows;
}

consteval bool AtomTraitsAreSound() {
  for (size_t i = 0; i < kAtomTraits.size(); ++i) {
    if (kAtomTraits[i].kind != static_cast<AtomKind>(i)) return false;
    for (size_t j = 0; j < i; ++j) {
      if (kAtomTraits[j].id == kAtomTraits[i].id ||
          (kAtomTraits[j].role > kAtomTraits[i].role && !IsCoupled(kAtomTraits[i].kind)))
        return false;
    }
  }
  return static_cast<size_t>(AtomKind::kPoint) < 8 * sizeof(Signature);
}
static_assert(AtomTraitsAreSound(), "in the order of AtomKind and of roles, with distinct ids");

}  // namespace taut

#endif  // TAUT_SOLVER_STATE_ATOM_KINDS_H_
