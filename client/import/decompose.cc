// Approximate convex decomposition. As in V-HACD (Mamou, 2016), the solid is cut by planes into too
// many pieces, and the best pairs are then joined again. As in CoACD (Wei, Liu, Ling and Su, 2022),
// the cuts go through the triangles themselves, and a piece is judged by how far its hull stands
// out from the solid, which keeps hollows open.
#include "client/import/decompose.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <optional>
#include <set>
#include <tuple>
#include <utility>

#include "client/import/placing.h"
#include "client/import/solid.h"
#include "meshoptimizer.h"
#include "taut/limits.h"

namespace taut::importer {
namespace {

constexpr double kAim = 0.005;  // of the diagonal
constexpr size_t kWantedTriangles = 1 << 12, kMostTriangles = 1 << 14;
constexpr size_t kMostComponents = 256;
constexpr size_t kFaceCuts = 5;
constexpr int kTrialCorners = 48, kPieceCorners = 64;

// What is behind it is kept.
struct Wall {
  Point normal;
  double offset = 0;

  double Height(const Point& point) const { return normal.dot(point) - offset; }
};

Facet FacetOf(const Surface& surface, const Triangle& triangle) {
  const auto [a, b, c] = triangle.corners;
  return {surface.points[a], surface.points[b], surface.points[c]};
}

double SignedVolume(const Surface& surface) {
  const Point center = BoundsOf(surface.points).center();
  double volume = 0;
  for (const Triangle& triangle : surface.triangles) {
    const Facet facet = FacetOf(surface, triangle);
    volume += NormalOf(facet).dot(facet[0] - center) / 6;
  }
  return volume;
}

// Returns the error.
double Simplify(Surface& surface) {
  if (surface.triangles.size() <= kWantedTriangles) return 0;
  std::vector<float> points;
  for (const Point& p : surface.points) points.insert(points.end(), p.begin(), p.end());
  std::vector<uint32_t> all;
  for (const Triangle& t : surface.triangles)
    all.insert(all.end(), t.corners.begin(), t.corners.end());
  std::vector<uint32_t> kept(all.size());
  float error = 0;
  size_t count =
      meshopt_simplify(kept.data(), all.data(), all.size(), points.data(), surface.points.size(),
                       12, 3 * kWantedTriangles, kAim / 2, 0, &error);
  if (count > 3 * kMostTriangles) {
    count = meshopt_simplifySloppy(kept.data(), all.data(), all.size(), points.data(),
                                   surface.points.size(), 12, 3 * kMostTriangles, 1, &error);
  }
  const double size = BoundsOf(surface.points).sizes().maxCoeff();
  surface.triangles.clear();
  for (size_t i = 0; i < count; i += 3)
    surface.triangles.push_back({{kept[i], kept[i + 1], kept[i + 2]}});
  DropUnusedPoints(surface);
  return error * size;
}

// Props are often built of convex parts that merely touch, and those are the best first cuts. So
// only an edge of exactly two triangles connects them.
std::vector<Surface> ComponentsOf(const Surface& surface) {
  std::vector<uint32_t> leaders(surface.triangles.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto find = [&](uint32_t i) {
    while (leaders[i] != i) i = leaders[i] = leaders[leaders[i]];
    return i;
  };
  std::map<std::pair<uint32_t, uint32_t>, std::vector<uint32_t>> edges;
  for (uint32_t i = 0; i < leaders.size(); ++i) {
    const std::array<uint32_t, 3>& corners = surface.triangles[i].corners;
    for (int k = 0; k < 3; ++k) edges[std::minmax(corners[k], corners[(k + 1) % 3])].push_back(i);
  }
  for (const auto& [ends, sides] : edges) {
    const uint32_t leader = find(sides[0]);
    if (sides.size() == 2) leaders[find(sides[1])] = leader;
  }
  std::map<uint32_t, std::vector<Triangle>> groups;
  for (uint32_t i = 0; i < leaders.size(); ++i) groups[find(i)].push_back(surface.triangles[i]);
  if (groups.size() > kMostComponents) return {surface};
  std::vector<Surface> components;
  for (auto& [leader, triangles] : groups) {
    DropUnusedPoints(components.emplace_back(Surface{surface.points, std::move(triangles)}));
  }
  return components;
}

// A triangle that lies in the wall belongs to the side that it faces away from.
Surface ClipSurface(const Surface& surface, const Wall& wall, double slack) {
  std::vector<double> heights;
  heights.reserve(surface.points.size());
  for (const Point& point : surface.points) {
    heights.push_back(std::abs(wall.Height(point)) < slack ? 0 : wall.Height(point));
  }
  Surface kept = {.points = surface.points};
  for (const Triangle& triangle : surface.triangles) {
    const auto [a, b, c] = triangle.corners;
    const auto [lowest, highest] = std::minmax({heights[a], heights[b], heights[c]});
    if (lowest >= 0 && (highest > 0 || NormalOf(FacetOf(surface, triangle)).dot(wall.normal) <= 0))
      continue;
    std::array<uint32_t, 4> polygon{};
    int count = 0;
    for (const auto& [from, to] : {std::pair(a, b), std::pair(b, c), std::pair(c, a)}) {
      if (heights[from] <= 0) polygon[count++] = from;
      if (heights[from] * heights[to] >= 0) continue;
      polygon[count++] = kept.points.size();
      const double share = heights[from] / (heights[from] - heights[to]);
      kept.points.emplace_back(surface.points[from] +
                               share * (surface.points[to] - surface.points[from]));
    }
    for (int i = 2; i < count; ++i)
      kept.triangles.push_back({{polygon[0], polygon[i - 1], polygon[i]}});
  }
  DropUnusedPoints(kept);
  return kept;
}

// The part of the solid that is behind all of some walls.
struct Piece {
  Surface surface;
  std::vector<Wall> walls;
  std::vector<Point> inner;  // where three walls meet within the solid
  Hull hull;
  double error = 0;

  std::vector<Point> Points() const {
    std::vector<Point> points = surface.points;
    points.insert(points.end(), inner.begin(), inner.end());
    return points;
  }
};

using Halves = std::array<Piece, 2>;

Wall Across(const Piece& piece, int axis, double share) {
  const Eigen::AlignedBox3d bounds = BoundsOf(piece.hull.corners);
  return {Point::Unit(axis), bounds.min()[axis] + share * bounds.sizes()[axis]};
}

// Pieces that have been joined.
struct Cluster {
  std::vector<Point> points, corners;
  double volume = 0;
  bool joined = false;
};

class Decomposer {
 public:
  Decomposer(const Surface& surface, double tolerance)
      : solid_(surface), tolerance_(tolerance), slack_(tolerance / 200) {}

  // Over a grid on each facet, in rows along its longest edge.
  double ErrorOf(const Hull& hull, double floor) const {
    const double spacing = std::max(2 * tolerance_, BoundsOf(hull.corners).diagonal().norm() / 24);
    double error = floor;
    for (Facet f : hull.facets) {
      for (int turn = 0; turn < 2; ++turn) {
        if ((f[1] - f[0]).norm() < std::max((f[2] - f[1]).norm(), (f[0] - f[2]).norm()))
          f = {f[1], f[2], f[0]};
      }
      const double length = (f[1] - f[0]).norm();
      const int rows = 1 + static_cast<int>(NormalOf(f).norm() / (length * spacing));
      for (int row = 0; row < rows; ++row) {
        const double up = (row + 0.3) / rows;
        const int columns = 1 + 2 * std::lround((1 - up) * length / (2 * spacing));
        for (int column = 0; column < columns; ++column) {
          const Point base = f[0] + (column + 0.5) / columns * (f[1] - f[0]);
          error = solid_.Distance(base + up * (f[2] - base), error);
        }
      }
    }
    return error;
  }

  // Always cuts the worst piece.
  std::vector<Cluster> Split(std::vector<Surface> components, size_t max_pieces) const {
    std::vector<Piece> pieces;
    for (Surface& component : components) {
      Piece& piece = pieces.emplace_back(Piece{.surface = std::move(component)});
      piece.hull = Trial(piece.Points());
      piece.error = ErrorOf(piece.hull, tolerance_);
    }
    while (pieces.size() < max_pieces) {
      Piece& worst = *std::ranges::max_element(pieces, {}, &Piece::error);
      if (worst.error <= tolerance_) break;
      std::optional<Halves> halves = BestCut(worst);
      worst.error = 0;
      if (!halves) continue;
      for (Piece& half : *halves) half.error = ErrorOf(half.hull, tolerance_);
      worst = std::move((*halves)[0]);
      pieces.push_back(std::move((*halves)[1]));
    }
    std::vector<Cluster> clusters;
    for (const Piece& piece : pieces) {
      if (!piece.hull.facets.empty())
        clusters.push_back({piece.Points(), piece.hull.corners, piece.hull.volume});
    }
    return clusters;
  }

  // Always joins the pair with the least error, or within the tolerance, the least added volume.
  void Join(std::vector<Cluster>& clusters, size_t max_hulls) const {
    Offers offers;
    double reach = tolerance_;  // grows if what touches is not enough
    size_t offered = 0;
    for (size_t left = clusters.size(); left > 1;) {
      for (; offered < clusters.size(); ++offered) Offer(clusters, offered, reach, offers);
      const bool must = left > max_hulls;
      if (must && (offers.empty() || std::get<0>(*offers.begin()) > 16 * reach)) {
        reach *= 4;
        offered = 0;
        continue;
      }
      if (offers.empty() || (!must && std::get<0>(*offers.begin()) > tolerance_)) break;
      const size_t a = std::get<2>(*offers.begin()), b = std::get<3>(*offers.begin());
      std::erase_if(offers, [&](const auto& offer) {
        const auto& [error, growth, i, j] = offer;
        return i == a || i == b || j == a || j == b;
      });
      Cluster both = {Both(clusters[a].points, clusters[b].points)};
      Hull hull = Trial(both.points);
      both.corners = std::move(hull.corners);
      both.volume = hull.volume;
      clusters[a] = clusters[b] = {.joined = true};
      clusters.push_back(std::move(both));
      --left;
    }
    std::erase_if(clusters, std::mem_fn(&Cluster::joined));
  }

 private:
  using Offers = std::set<std::tuple<double, double, size_t, size_t>>;

  static std::vector<Point> Both(std::vector<Point> a, const std::vector<Point>& b) {
    a.insert(a.end(), b.begin(), b.end());
    return a;
  }

  Hull Trial(std::span<const Point> points) const {
    return Wrap(points, tolerance_ / 4, kTrialCorners);
  }

  void Offer(const std::vector<Cluster>& clusters, size_t b, double reach, Offers& offers) const {
    if (clusters[b].joined) return;
    const Eigen::AlignedBox3d bounds = BoundsOf(clusters[b].corners);
    for (size_t a = 0; a < b; ++a) {
      if (clusters[a].joined || BoundsOf(clusters[a].corners).exteriorDistance(bounds) > reach)
        continue;
      const Hull hull = Trial(Both(clusters[a].corners, clusters[b].corners));
      offers.emplace(ErrorOf(hull, tolerance_),
                     hull.volume - clusters[a].volume - clusters[b].volume, a, b);
    }
  }

  // The planes of the largest faces that the hull hides, and some across each axis.
  std::vector<Wall> CutsFor(const Piece& piece) const {
    std::map<std::array<double, 4>, std::pair<double, Wall>> faces;
    for (const Triangle& triangle : piece.surface.triangles) {
      const Facet facet = FacetOf(piece.surface, triangle);
      const Point normal = NormalOf(facet).normalized();
      const Wall wall = {normal, normal.dot(facet[0])};
      if (std::ranges::none_of(piece.hull.corners,
                               [&](const Point& p) { return wall.Height(p) > tolerance_; }))
        continue;
      const Point rough = (64 * normal).array().round();
      const std::array key = {rough.x(), rough.y(), rough.z(),
                              std::round(wall.Height(piece.hull.corners[0]) / tolerance_)};
      faces.try_emplace(key, 0, wall).first->second.first += NormalOf(facet).norm();
    }
    std::multimap<double, Wall, std::greater<>> by_area;
    for (const auto& [key, face] : faces) by_area.insert(face);
    std::vector<Wall> cuts;
    for (const auto& [area, wall] : by_area) {
      if (cuts.size() < kFaceCuts) cuts.push_back(wall);
    }
    for (int axis = 0; axis < 3; ++axis) {
      for (const double share : {0.5, 0.25, 0.75}) cuts.push_back(Across(piece, axis, share));
    }
    return cuts;
  }

  std::optional<Halves> Cut(const Piece& piece, const Wall& cut) const {
    Halves halves = {Clip(piece, cut), Clip(piece, {-cut.normal, -cut.offset})};
    if (halves[0].hull.facets.empty() || halves[1].hull.facets.empty()) return std::nullopt;
    return halves;
  }

  // The least volume that one more cut through its middle leaves.
  double VolumeAhead(const Piece& piece) const {
    double least = piece.hull.volume;
    for (int axis = 0; axis < 3; ++axis) {
      if (const auto halves = Cut(piece, Across(piece, axis, 0.5))) {
        least = std::min(least, (*halves)[0].hull.volume + (*halves)[1].hull.volume);
      }
    }
    return least;
  }

  // By the volume of the two hulls, with a little favour for even ones. No one cut takes much from
  // a ring or a cup, so there it looks a cut further.
  std::optional<Halves> BestCut(const Piece& piece) const {
    std::optional<Halves> best;
    double least = INFINITY;
    const auto consider = [&](const Wall& cut, const auto& volume_of) {
      std::optional<Halves> halves = Cut(piece, cut);
      if (!halves) return;
      const auto& [a, b] = *halves;
      const double cost =
          volume_of(a) + volume_of(b) + 0.05 * std::abs(a.hull.volume - b.hull.volume);
      if (cost >= least) return;
      least = cost;
      best = std::move(halves);
    };
    for (const Wall& cut : CutsFor(piece))
      consider(cut, [](const Piece& half) { return half.hull.volume; });
    if (!best || least < 0.85 * piece.hull.volume) return best;

    const Wall first = (*best)[0].walls.back();
    least = INFINITY;
    for (const Wall& cut :
         {first, Across(piece, 0, 0.5), Across(piece, 1, 0.5), Across(piece, 2, 0.5)}) {
      consider(cut, [&](const Piece& half) { return VolumeAhead(half); });
    }
    return best;
  }

  Piece Clip(const Piece& piece, const Wall& cut) const {
    Piece part = {ClipSurface(piece.surface, cut, slack_), piece.walls};
    for (const Point& point : piece.inner) {
      if (cut.Height(point) <= slack_) part.inner.push_back(point);
    }
    for (size_t i = 0; i < piece.walls.size(); ++i) {
      for (size_t j = 0; j < i; ++j) {
        const Wall &a = piece.walls[i], &b = piece.walls[j];
        const double determinant = cut.normal.dot(a.normal.cross(b.normal));
        if (std::abs(determinant) < 1e-6) continue;
        const Point corner =
            (cut.offset * a.normal.cross(b.normal) + a.offset * b.normal.cross(cut.normal) +
             b.offset * cut.normal.cross(a.normal)) /
            determinant;
        if (IsWithin(piece, corner)) part.inner.push_back(corner);
      }
    }
    part.walls.push_back(cut);
    part.hull = Trial(part.Points());
    return part;
  }

  bool IsWithin(const Piece& piece, const Point& point) const {
    const auto behind_wall = [&](const Wall& wall) { return wall.Height(point) <= slack_; };
    const auto behind_facet = [&](const Facet& f) {
      return NormalOf(f).normalized().dot(point - f[0]) <= tolerance_;
    };
    return std::ranges::all_of(piece.walls, behind_wall) &&
           std::ranges::all_of(piece.hull.facets, behind_facet) && solid_.Contains(point, slack_);
  }

  Solid solid_;
  double tolerance_, slack_;
};

// How deep a triangle lies under the hull, or nothing if the surface does not fill it. It is far
// cheaper than a Solid, and settles most crates and balls.
std::optional<double> DentOf(const Surface& surface, const Hull& hull, double tolerance) {
  if (SignedVolume(surface) < 0.95 * hull.volume) return std::nullopt;
  double deepest = 0;
  for (const Triangle& triangle : surface.triangles) {
    const Facet facet = FacetOf(surface, triangle);
    const Point center = (facet[0] + facet[1] + facet[2]) / 3;
    double depth = INFINITY;
    for (const Facet& f : hull.facets)
      depth = std::min(depth, NormalOf(f).normalized().dot(f[0] - center));
    deepest = std::max(deepest, depth);
    if (deepest > tolerance) return std::nullopt;
  }
  return deepest;
}

}  // namespace

Decomposition Decompose(Surface surface, size_t max_hulls) {
  const double tolerance = kAim * BoundsOf(surface.points).diagonal().norm();
  const std::optional<FittedHull> whole =
      FitHull(surface.points, tolerance / 10, limits::kMaxHullVertices);
  if (!whole) return {};
  const double simplified = Simplify(surface);
  if (surface.triangles.empty()) return {{whole->hull}, simplified};
  if (SignedVolume(surface) < 0) {
    for (Triangle& triangle : surface.triangles)
      std::swap(triangle.corners[1], triangle.corners[2]);
  }
  if (const std::optional<double> dent = DentOf(surface, whole->hull, tolerance)) {
    return {{whole->hull}, std::max(whole->error, *dent + simplified)};
  }
  const Decomposer decomposer(surface, tolerance);
  const double least = tolerance / 100;
  const double standing_out = decomposer.ErrorOf(whole->hull, least);
  Decomposition one = {{whole->hull}, std::max(whole->error, standing_out + simplified)};
  if (max_hulls == 1 || standing_out <= tolerance) return one;

  std::vector<Surface> components = ComponentsOf(surface);
  const size_t max_pieces = components.size() + 4 * max_hulls;
  std::vector<Cluster> clusters = decomposer.Split(std::move(components), max_pieces);
  decomposer.Join(clusters, max_hulls);
  Decomposition result;
  for (const Cluster& cluster : clusters) {
    std::optional<FittedHull> fit = FitHull(cluster.points, tolerance / 4, kPieceCorners);
    if (!fit) continue;  // a sliver, too small for the solver
    result.error = decomposer.ErrorOf(fit->hull, std::max({result.error, fit->error, least}));
    result.hulls.push_back(std::move(fit->hull));
  }
  result.error += simplified;
  return result.hulls.empty() || result.error >= one.error ? one : result;
}

}  // namespace taut::importer
