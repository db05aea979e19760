#include "solver/rows/locks.h"

#include <array>

namespace taut {

// A lock about e answers with the impulse that cancels the spin about e: W - W e e^T W / (e^T W e).
Symmetric3 LockAxes(const Symmetric3& inverse_inertia, LockSet locks) {
  if (locks.angular_count() == 0) return inverse_inertia;
  const auto [xx, yy, zz, xy, xz, yz] = inverse_inertia;
  std::array<std::array<double, 3>, 3> w = {{{xx, xy, xz}, {xy, yy, yz}, {xz, yz, zz}}};
  for (int axis = 0; axis < 3; ++axis) {
    if (!locks.angular(axis)) continue;
    const std::array<double, 3> column = w[axis];
    const double inverse = column[axis] > 0 ? 1 / column[axis] : 0;
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j < 3; ++j) {
        w[i][j] = i == axis || j == axis ? 0 : w[i][j] - column[i] * column[j] * inverse;
      }
    }
  }
  const auto at = [&](int i, int j) { return static_cast<float>(w[i][j]); };
  return {Max(at(0, 0), 0), Max(at(1, 1), 0), Max(at(2, 2), 0), at(0, 1), at(0, 2), at(1, 2)};
}

Vec3 SpinFrom(const Vec3& angular_impulse, const Body& body, const Quat& rotation) {
  const Quat axes = rotation * body.principal_axes;
  const auto unlocked = [&](const Vec3& impulse) {
    return Rotate(axes, Scale(body.inverse_moments, Unrotate(axes, impulse)));
  };
  if (body.locks.angular_count() == 0) return unlocked(angular_impulse);
  const Vec3 x = unlocked({1, 0, 0});
  const Vec3 y = unlocked({0, 1, 0});
  return LockAxes({x.x, y.y, unlocked({0, 0, 1}).z, x.y, x.z, y.z}, body.locks) * angular_impulse;
}

}  // namespace taut
