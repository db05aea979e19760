#ifndef TAUT_SOLVER_GEOMETRY_MASS_H_
#define TAUT_SOLVER_GEOMETRY_MASS_H_

#include "absl/status/statusor.h"
#include "solver/geometry/geometry.h"
#include "taut/body.h"

namespace taut {

struct BodyMass {
  MassProperties properties;
  Vec3 inverse_moments;
  Quat principal_axes;
};

// Checks the fields of `properties` that concern mass, and derives what they leave out.
absl::StatusOr<BodyMass> ComputeMass(const BodyProperties& properties, const Geometry* geometry);

}  // namespace taut

#endif  // TAUT_SOLVER_GEOMETRY_MASS_H_
