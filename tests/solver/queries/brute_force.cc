#include "tests/solver/queries/brute_force.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "taut/embed/rotation.h"
#include "tests/solver/support/builder.h"

namespace taut::testing {
namespace {

using Pieces = std::vector<Piece>;

Pieces Moved(Pieces pieces, const Vec3& position, const Quat& rotation) {
  const Quat unit = Normalized(rotation);
  const auto turn = [&](const WideVec& v) { return Widen(Rotate(unit, Narrow(v))); };
  for (Piece& piece : pieces) {
    for (WideVec& point : piece.points) point = turn(point) + Widen(position);
    piece.disc_axis = Normalized(turn(piece.disc_axis));
    if (piece.front) piece.front = turn(*piece.front);
  }
  return pieces;
}

Piece Triangle(const Vec3& a, const Vec3& b, const Vec3& c, uint32_t part) {
  return {.points = {Widen(a), Widen(b), Widen(c)},
          .front = Normalized(Widen(Cross(b - a, c - a))),
          .part = part};
}

Pieces Split(const SphereDef& def) { return {{{WideVec{}}, def.radius}}; }
Pieces Split(const CapsuleDef& def) {
  return {{{{0, -def.half_height, 0}, {0, def.half_height, 0}}, def.radius}};
}
Pieces Split(const CylinderDef& def) {
  return {{{{0, -def.half_height, 0}, {0, def.half_height, 0}}, 0, def.radius}};
}
Pieces Split(const ConvexHullDef& def) {
  Piece hull;
  for (const Vec3& point : def.points) hull.points.push_back(Widen(point));
  return {hull};
}
Pieces Split(const BoxDef& def) {
  Piece box;
  const auto [x, y, z] = def.half_extents;
  for (int i = 0; i < 8; ++i)
    box.points.push_back({i & 1 ? x : -x, i & 2 ? y : -y, i & 4 ? z : -z});
  return {box};
}

Pieces Split(const MeshDef& def) {
  Pieces pieces;
  for (uint32_t part = 0; part < def.indices.size() / 3; ++part) {
    const auto corner = [&](int i) { return def.vertices[def.indices[3 * part + i]]; };
    pieces.push_back(Triangle(corner(0), corner(1), corner(2), part));
  }
  return pieces;
}

Pieces Split(const HeightFieldDef& def) {
  Pieces pieces;
  for (uint32_t cell = 0; cell < (def.columns - 1) * (def.rows - 1); ++cell) {
    if (std::ranges::count(def.holes, cell) > 0) continue;
    const auto at = [&](uint32_t right, uint32_t down) {
      const uint32_t column = cell % (def.columns - 1) + right;
      const uint32_t row = cell / (def.columns - 1) + down;
      return Vec3{column * def.spacing_x, def.heights[row * def.columns + column],
                  row * def.spacing_z};
    };
    pieces.push_back(Triangle(at(0, 0), at(0, 1), at(1, 0), 2 * cell));
    pieces.push_back(Triangle(at(1, 0), at(0, 1), at(1, 1), 2 * cell + 1));
  }
  return pieces;
}

// Planes and tapered shapes, which the solver turns into boxes and hulls.
Pieces Split(const auto& /*def*/) { std::abort(); }

Pieces Split(const CompoundDef& def) {
  Pieces pieces;
  for (const CompoundChild& child : def.children) {
    const Pieces own = std::visit([](const auto& convex) { return Split(convex); }, child.shape);
    pieces.push_back(Moved(own, child.position, child.rotation)[0]);
    pieces.back().part = pieces.size() - 1;
  }
  return pieces;
}

// Where a function that rises and then falls is highest, by golden sections, and its value there.
std::pair<double, double> Peak(const auto& height) {
  constexpr double kGolden = 0.6180339887498949;
  // Cubing spreads the search over slopes of up to 64,000.
  const auto at = [&](double x) { return std::pair(x, height(x * x * x + x)); };
  double low = -40;
  double high = 40;
  auto left = at(high - kGolden * (high - low));
  auto right = at(low + kGolden * (high - low));
  for (int step = 0; step < 42; ++step) {
    if (left.second < right.second) {
      low = left.first;
      left = std::exchange(right, at(low + kGolden * (high - low)));
    } else {
      high = right.first;
      right = std::exchange(left, at(high - kGolden * (high - low)));
    }
  }
  return {left.first * left.first * left.first + left.first, left.second};
}

// The highest point of a concave function on the plane that touches the unit sphere at `pole`.
WideVec PeakAround(const WideVec& pole, const auto& height) {
  const WideVec east = Normalized(Cross(pole, Widen(Perpendicular(Narrow(pole)))));
  const WideVec north = Cross(pole, east);
  const auto along_north = [&](double u) {
    return Peak([&](double v) { return height(pole + u * east + v * north); });
  };
  const double u = Peak([&](double x) { return along_north(x).second; }).first;
  return pole + u * east + along_north(u).first * north;
}

}  // namespace

WideVec Piece::Middle() const {
  WideVec sum = {};
  for (const WideVec& point : points) sum = sum + point;
  return (1.0 / static_cast<double>(points.size())) * sum;
}

double Piece::Radius() const {
  const WideVec middle = Middle();
  double most = 0;
  for (const WideVec& point : points) most = std::max(most, Length(point - middle));
  return most + ball_radius + disc_radius;
}

double Piece::Reach(const WideVec& direction) const {
  double most = -kInfinity;
  for (const WideVec& point : points) most = std::max(most, Dot(point, direction));
  if (ball_radius > 0) most += ball_radius * Length(direction);
  if (disc_radius > 0) most += disc_radius * Length(Cross(direction, disc_axis));
  return most;
}

Pieces PiecesOf(const ShapeDef& def, const Vec3& position, const Quat& rotation) {
  return Moved(std::visit([](const auto& kind) { return Split(kind); }, def), position, rotation);
}

double GapAlong(const Piece& target, const Piece& mover, const WideVec& normal) {
  return -target.Reach(normal) - mover.Reach(-1 * normal);
}

// Dinkelbach's method, for the greatest ratio of GapAlong to the normal's length.
double Gap(const Piece& target, const Piece& mover) {
  WideVec best = {0, 1, 0};
  double gap = -kInfinity;
  const auto offer = [&](const WideVec& normal) {
    const double other = GapAlong(target, mover, Normalized(normal));
    const bool gained = other > gap + 1e-7;
    if (other > gap) std::tie(gap, best) = std::pair(other, Normalized(normal));
    return gained;
  };
  const auto climb = [&](const WideVec& pole) {
    return offer(PeakAround(pole, [&](const WideVec& normal) {
      return GapAlong(target, mover, normal) - std::max(gap, 0.0) * Length(normal);
    }));
  };
  Random random(1);
  for (int i = 0; i < 3000; ++i) offer(Widen(random.Within(1)));
  if (gap <= 0) climb(Normalized(mover.Middle() - target.Middle()));
  for (int round = 0; round < 10 && climb(best);) ++round;
  return gap;
}

// A plane whose normal has a component of -1 along the direction is crossed after GapAlong. The
// last such crossing is where the mover comes in, and with +1 the first is where it has left.
std::optional<double> Travel(const Piece& target, const Piece& mover, const WideVec& direction) {
  const WideVec off_course = Cross(target.Middle() - mover.Middle(), direction);
  if (Length(off_course) > target.Radius() + mover.Radius()) return std::nullopt;
  const auto gap = [&](const WideVec& normal) { return GapAlong(target, mover, normal); };
  const double enter = gap(PeakAround(-1 * direction, gap));
  const double leave = -gap(PeakAround(direction, gap));
  // A ray leaves a triangle where it comes in.
  if (enter > leave + 1e-5 || leave < 0) return std::nullopt;
  return std::max(enter, 0.0);
}

}  // namespace taut::testing
