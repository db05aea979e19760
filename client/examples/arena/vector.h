// A game has a vector type of its own, and converts at the edge.
#ifndef TAUT_CLIENT_EXAMPLES_ARENA_VECTOR_H_
#define TAUT_CLIENT_EXAMPLES_ARENA_VECTOR_H_

#include <cmath>

#include "taut/v1/math.pb.h"

namespace arena {

struct Vector {
  Vector operator+(const Vector& v) const { return {x + v.x, y + v.y, z + v.z}; }
  Vector operator-(const Vector& v) const { return {x - v.x, y - v.y, z - v.z}; }
  Vector operator*(double s) const { return {s * x, s * y, s * z}; }
  double Length() const { return std::sqrt(x * x + y * y + z * z); }
  Vector WithLength(double length) const { return *this * (Length() > 0 ? length / Length() : 0); }

  void CopyTo(taut::v1::Vec3* out) const {
    out->set_x(x);
    out->set_y(y);
    out->set_z(z);
  }

  double x = 0, y = 0, z = 0;
};

// From a packed array of x, y, z.
Vector VectorAt(const auto& packed, int index) {
  return {packed[3 * index], packed[3 * index + 1], packed[3 * index + 2]};
}

}  // namespace arena

#endif  // TAUT_CLIENT_EXAMPLES_ARENA_VECTOR_H_
