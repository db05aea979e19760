// Slow answers that share no method with the solver's. They read a shape's definition, know each
// part only by how far it reaches in each direction, and search the directions for the plane that
// best parts two of them.
#ifndef TAUT_TESTS_SOLVER_QUERIES_BRUTE_FORCE_H_
#define TAUT_TESTS_SOLVER_QUERIES_BRUTE_FORCE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "solver/geometry/wide_vec.h"
#include "taut/shape.h"

namespace taut::testing {

// The hull of some points, swept by a disc and by a ball.
struct Piece {
  std::vector<WideVec> points;
  double ball_radius = 0;
  double disc_radius = 0;
  WideVec disc_axis = {0, 1, 0};
  std::optional<WideVec> front;  // of a triangle
  uint32_t part = 0;

  WideVec Middle() const;
  double Radius() const;  // about the middle
  double Reach(const WideVec& direction) const;
};

std::vector<Piece> PiecesOf(const ShapeDef& def, const Vec3& position, const Quat& rotation);

// Along `normal`, from the target to the mover, and times its length.
double GapAlong(const Piece& target, const Piece& mover, const WideVec& normal);

// Exact if they are apart. If not, it is minus the length of some way out, and mostly the shortest.
double Gap(const Piece& target, const Piece& mover);

// How far the mover goes along a unit vector before it touches; 0 if it overlaps.
std::optional<double> Travel(const Piece& target, const Piece& mover, const WideVec& direction);

}  // namespace taut::testing

#endif  // TAUT_TESTS_SOLVER_QUERIES_BRUTE_FORCE_H_
