#include "solver/geometry/mass.h"

#include <Eigen/Eigenvalues>
#include <Eigen/Geometry>
#include <utility>

#include "absl/strings/str_cat.h"
#include "taut/embed/checks.h"
#include "taut/limits.h"

namespace taut {
namespace {

// Past this, a made-up inertia would overflow Euler's equations.
constexpr double kMaxMomentRatio = 1e9;

struct Principal {
  Eigen::Vector3d moments;
  Quat axes;
};

Principal Diagonalize(const Symmetric3& m) {
  if (m.xy == 0 && m.xz == 0 && m.yz == 0) return {{m.xx, m.yy, m.zz}, {}};
  Eigen::Matrix3d tensor;
  tensor << m.xx, m.xy, m.xz, m.xy, m.yy, m.yz, m.xz, m.yz, m.zz;
  // The iterative method, since the closed form calls libm's trigonometry.
  const Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> solver(tensor);
  Eigen::Matrix3d axes = solver.eigenvectors();
  if (axes.determinant() < 0) axes.col(2) *= -1;
  const Eigen::Quaternionf q = Eigen::Quaterniond(axes).normalized().cast<float>();
  return {solver.eigenvalues(), {q.x(), q.y(), q.z(), q.w()}};
}

// A needle spins up so easily about its length that contacts, which are straight lines for a tick,
// can pump energy into it. So it gets the least moment of a rod about 40 times as long as it is
// thick.
void Thicken(Principal& principal, Symmetric3& inertia) {
  constexpr double kMaxDerivedRatio = 250;
  Eigen::Index least = 0;
  const double lack =
      principal.moments.maxCoeff() / kMaxDerivedRatio - principal.moments.minCoeff(&least);
  if (lack <= 0) return;
  principal.moments[least] += lack;
  const Mat3 axes = ToMatrix(principal.axes);
  const Vec3 u = least == 0 ? axes.x : least == 1 ? axes.y : axes.z;
  const Vec3 v = static_cast<float>(lack) * u;
  inertia = {inertia.xx + u.x * v.x, inertia.yy + u.y * v.y, inertia.zz + u.z * v.z,
             inertia.xy + u.x * v.y, inertia.xz + u.x * v.z, inertia.yz + u.y * v.z};
}

absl::Status CheckMoments(absl::string_view field, const Eigen::Vector3d& moments) {
  for (const double moment : moments) {
    if (moment >= limits::kMinMoment && moment <= limits::kMaxMoment) continue;
    return FieldError(
        field, absl::StrCat("gives a principal moment of ", moment, ", but each must be from ",
                            limits::kMinMoment, " to ", limits::kMaxMoment));
  }
  return absl::OkStatus();
}

absl::Status CheckInertia(const Symmetric3& m) {
  for (const auto& [field, value] : {std::pair{"inertia.xx", m.xx},
                                     {"inertia.yy", m.yy},
                                     {"inertia.zz", m.zz},
                                     {"inertia.xy", m.xy},
                                     {"inertia.xz", m.xz},
                                     {"inertia.yz", m.yz}}) {
    TAUT_RETURN_IF_ERROR(CheckRange(field, value, -limits::kMaxMoment, limits::kMaxMoment));
  }
  const Eigen::Vector3d moments = Diagonalize(m).moments;
  TAUT_RETURN_IF_ERROR(CheckMoments("inertia", moments));
  if (moments.maxCoeff() <= kMaxMomentRatio * moments.minCoeff()) return absl::OkStatus();
  return FieldError("inertia", absl::StrCat("its principal moments must be within a factor of ",
                                            kMaxMomentRatio, " of each other"));
}

absl::Status CheckGiven(const BodyProperties& p) {
  if (p.mass) TAUT_RETURN_IF_ERROR(CheckRange("mass", *p.mass, limits::kMinMass, limits::kMaxMass));
  TAUT_RETURN_IF_ERROR(CheckRange("density", p.density, limits::kMinDensity, limits::kMaxDensity));
  if (p.center_of_mass) {
    TAUT_RETURN_IF_ERROR(CheckComponents("center_of_mass", *p.center_of_mass, limits::kMaxLength));
  }
  return p.inertia ? CheckInertia(*p.inertia) : absl::OkStatus();
}

}  // namespace

absl::StatusOr<BodyMass> ComputeMass(const BodyProperties& properties, const Geometry* geometry) {
  TAUT_RETURN_IF_ERROR(CheckGiven(properties));
  BodyMass result;
  MassProperties& mass = result.properties;
  mass.center_of_mass =
      properties.center_of_mass.value_or(geometry != nullptr ? geometry->centroid : Vec3{});
  if (properties.motion != Motion::kDynamic) return result;

  if (geometry == nullptr && !(properties.mass && properties.inertia)) {
    return FieldError("shape", "a dynamic body needs a shape, or else both mass and inertia");
  }
  mass.mass = properties.mass ? *properties.mass : properties.density * geometry->volume;
  if (!(mass.mass >= limits::kMinMass && mass.mass <= limits::kMaxMass)) {
    return FieldError("density",
                      absl::StrCat("gives a mass of ", mass.mass, ", which must be from ",
                                   limits::kMinMass, " to ", limits::kMaxMass));
  }
  mass.inertia = properties.inertia ? *properties.inertia : mass.mass * geometry->unit_inertia;
  Principal principal = Diagonalize(mass.inertia);
  if (!properties.inertia) Thicken(principal, mass.inertia);
  TAUT_RETURN_IF_ERROR(CheckMoments(properties.mass ? "mass" : "density", principal.moments));
  const Eigen::Vector3f inverse = principal.moments.cwiseInverse().cast<float>();
  result.inverse_moments = {inverse.x(), inverse.y(), inverse.z()};
  result.principal_axes = principal.axes;
  return result;
}

}  // namespace taut
