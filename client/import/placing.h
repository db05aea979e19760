// Moves surfaces, and takes transforms apart.
#ifndef TAUT_CLIENT_IMPORT_PLACING_H_
#define TAUT_CLIENT_IMPORT_PLACING_H_

#include <array>
#include <cstdint>
#include <span>
#include <utility>

#include "Eigen/Geometry"
#include "client/import/model.h"

namespace taut::importer {

// A quarter turn, so that nothing is mirrored.
Eigen::Matrix3d TurnUpright(UpAxis up);

// Then no work, and no choice of an origin, goes by points that nothing shows.
void DropUnusedPoints(Surface& surface);

// A mirror reverses the corners, so that each triangle still faces out.
void AppendSurface(const Surface& surface, const Transform& transform, Surface& whole);

// By Gram-Schmidt. What remains of `linear`, which is scale, shear and mirroring, goes in a shape.
Eigen::Matrix3d RotationIn(const Eigen::Matrix3d& linear);
Transform PoseIn(const Transform& transform);
Transform InverseOfPose(const Transform& pose);

// Objects share a shape if their stretches agree to about a millionth, as files hold only floats.
using ShapeKey = std::pair<uint32_t, std::array<double, 9>>;
ShapeKey KeyOf(uint32_t surface, const Eigen::Matrix3d& stretch);

Eigen::AlignedBox3d BoundsOf(std::span<const Point> points);

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_PLACING_H_
