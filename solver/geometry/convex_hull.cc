#include "solver/geometry/convex_hull.h"

#include <algorithm>
#include <bitset>
#include <map>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "solver/geometry/hull_triangles.h"
#include "taut/embed/checks.h"

namespace taut {
namespace {

constexpr char kField[] = "convex_hull.points";
// The triangulation may pass through points within edges and faces before it finds the corners.
constexpr int kMaxTrialVertices = 4 * limits::kMaxHullVertices;

using Outline = std::vector<int>;

struct Shell {
  std::vector<Vec3> vertices;
  std::vector<HullTriangle> triangles;  // largest first
  std::vector<Outline> outlines;
  std::vector<WideVec> seed_normals;  // of the triangle that began each
  std::vector<int> face_of_triangle;
};

// Lengths below this are noise: ten steps of the grid, plus the rounding of the coordinates.
double Tolerance(std::span<const Vec3> points) {
  Aabb bounds;
  for (const Vec3& point : points) bounds = Union(bounds, point);
  const auto largest = [](const Vec3& v) { return Component(v, LargestAxis(v)); };
  return 1e-5 * largest(Size(bounds)) + 2.5e-7 * largest(Max(Abs(bounds.min), Abs(bounds.max)));
}

// The corners of the convex polygon around `members`, by Andrew's monotone chain.
Outline OutlineOf(const std::vector<Vec3>& vertices, Outline members, const WideVec& normal,
                  double tolerance) {
  const WideVec across = Widen(Perpendicular(Narrow(normal)));
  const WideVec up = Cross(normal, across);
  const auto at = [&](int i) { return Widen(vertices[i]); };
  std::ranges::sort(members, {},
                    [&](int i) { return std::tuple(Dot(at(i), across), Dot(at(i), up), i); });
  const auto turn = [&](int a, int b, int c) {
    return Dot(Cross(at(b) - at(a), at(c) - at(a)), normal);
  };
  Outline outline;
  for (int half = 0; half < 2; ++half) {
    const size_t start = outline.size();
    for (const int next : members) {
      while (outline.size() >= start + 2 && turn(outline.end()[-2], outline.back(), next) <= 0) {
        outline.pop_back();
      }
      outline.push_back(next);
    }
    outline.pop_back();
    std::ranges::reverse(members);
  }
  for (size_t i = outline.size(); i-- > 0 && outline.size() > 3;) {
    const int before = outline[(i + outline.size() - 1) % outline.size()];
    const int after = outline[(i + 1) % outline.size()];
    if (turn(before, outline[i], after) <= tolerance * Length(at(after) - at(before))) {
      outline.erase(outline.begin() + i);
    }
  }
  return outline;
}

// A face is all the vertices in the plane of a triangle that no larger one's plane holds. Faces
// need not tile the surface exactly, so no tolerance can leave it with a broken topology.
void MergeFaces(Shell& shell, double tolerance) {
  std::ranges::stable_sort(shell.triangles, std::greater(), &HullTriangle::area);
  std::vector<std::bitset<kMaxTrialVertices>> planes;
  for (const HullTriangle& triangle : shell.triangles) {
    const auto holder = std::ranges::find_if(planes, [&](const auto& plane) {
      return std::ranges::all_of(triangle.points, [&](int point) { return plane[point]; });
    });
    shell.face_of_triangle.push_back(holder - planes.begin());
    if (holder != planes.end()) continue;
    auto& plane = planes.emplace_back();
    const WideVec origin = Widen(shell.vertices[triangle.points[0]]);
    Outline members;
    for (int i = 0; i < std::ssize(shell.vertices); ++i) {
      plane[i] = Dot(triangle.normal, Widen(shell.vertices[i]) - origin) >= -tolerance;
      if (plane[i]) members.push_back(i);
    }
    shell.seed_normals.push_back(triangle.normal);
    shell.outlines.push_back(
        OutlineOf(shell.vertices, std::move(members), triangle.normal, tolerance));
  }
}

HullOutcome BuildShell(std::span<const Vec3> points, double tolerance, Shell& shell) {
  shell = {};
  const HullOutcome outcome =
      TriangulateHull(points, tolerance, kMaxTrialVertices, shell.triangles);
  if (outcome != HullOutcome::kSolid) return outcome;
  std::vector<int> vertex_of(points.size(), -1);
  for (HullTriangle& triangle : shell.triangles) {
    for (int& point : triangle.points) {
      if (vertex_of[point] < 0) {
        vertex_of[point] = shell.vertices.size();
        shell.vertices.push_back(points[point]);
      }
      point = vertex_of[point];
    }
  }
  MergeFaces(shell, tolerance);
  return outcome;
}

std::vector<Vec3> CornersOf(const Shell& shell) {
  std::bitset<kMaxTrialVertices> is_corner;
  for (const Outline& outline : shell.outlines) {
    for (const int vertex : outline) is_corner[vertex] = true;
  }
  std::vector<Vec3> corners;
  for (size_t i = 0; i < shell.vertices.size(); ++i) {
    if (is_corner[i]) corners.push_back(shell.vertices[i]);
  }
  return corners;
}

// Fills in the plane that touches the hull along `normal`, and returns how far below it the outline
// dips.
float FitPlane(const Shell& shell, const Outline& outline, const WideVec& normal,
               PolytopeFace& face) {
  face.normal = Narrow(normal);
  face.offset = -kInfinity;
  for (const Vec3& vertex : shell.vertices)
    face.offset = Max(face.offset, Dot(face.normal, vertex));
  float dip = 0;
  for (const int i : outline) dip = Max(dip, face.offset - Dot(face.normal, shell.vertices[i]));
  return dip;
}

void AddFaces(const Shell& shell, double tolerance, PolytopeArrays& parts) {
  for (size_t index = 0; index < shell.outlines.size(); ++index) {
    const Outline& outline = shell.outlines[index];
    const auto at = [&](size_t i) { return Widen(shell.vertices[outline[i]]); };
    WideVec area = {};
    for (size_t i = 2; i < outline.size(); ++i) {
      area = area + Cross(at(i - 1) - at(0), at(i) - at(0));
    }
    if (Dot(area, area) == 0) continue;
    PolytopeFace face = {.first = static_cast<uint16_t>(parts.corners.size()),
                         .count = static_cast<uint16_t>(outline.size())};
    // The unsnapped corners give the more precise normal, except for a sliver.
    if (FitPlane(shell, outline, Normalized(area), face) > 2 * tolerance) {
      FitPlane(shell, outline, shell.seed_normals[index], face);
    }
    parts.faces.push_back(face);
    parts.corners.insert(parts.corners.end(), outline.begin(), outline.end());
  }
}

void AddEdges(const Shell& shell, PolytopeArrays& parts) {
  // By its ends, lowest first: the wing and the face on the side that was seen first.
  std::map<std::pair<uint8_t, uint8_t>, std::pair<uint8_t, int>> seen;
  for (size_t t = 0; t < shell.triangles.size(); ++t) {
    const std::array<int, 3>& points = shell.triangles[t].points;
    const int face = shell.face_of_triangle[t];
    for (int i = 0; i < 3; ++i) {
      const uint8_t wing = points[(i + 2) % 3];
      const auto [other, is_first] =
          seen.try_emplace(std::minmax(points[i], points[(i + 1) % 3]), wing, face);
      if (is_first || other->second.second == face) continue;
      parts.edges.push_back({other->first.first, other->first.second, {other->second.first, wing}});
    }
  }
}

// Sums the tetrahedra from vertex 0 to each triangle. Over one with corners 0, a, b and c, the
// integral of p p^T is V/20 (a a^T + b b^T + c c^T + s s^T), where s = a + b + c.
void AddMass(const Shell& shell, ConvexHull& hull) {
  const WideVec origin = Widen(shell.vertices[0]);
  const auto squares = [](const WideVec& p) { return WideVec{p.x * p.x, p.y * p.y, p.z * p.z}; };
  const auto products = [](const WideVec& p) { return WideVec{p.x * p.y, p.x * p.z, p.y * p.z}; };
  double volume = 0;
  WideVec moment = {};
  WideVec diagonal = {};
  WideVec mixed = {};
  for (const HullTriangle& triangle : shell.triangles) {
    const auto at = [&](int i) { return Widen(shell.vertices[triangle.points[i]]) - origin; };
    const double part = Dot(at(0), Cross(at(1), at(2))) / 6;
    const WideVec sum = at(0) + at(1) + at(2);
    volume += part;
    moment = moment + (part / 4) * sum;
    for (const WideVec& p : {at(0), at(1), at(2), sum}) {
      diagonal = diagonal + (part / 20) * squares(p);
      mixed = mixed + (part / 20) * products(p);
    }
  }
  if (!(volume > 0)) return;
  const WideVec centroid = (1 / volume) * moment;
  const Vec3 d = Narrow((1 / volume) * diagonal - squares(centroid));
  const Vec3 m = Narrow(products(centroid) - (1 / volume) * mixed);
  hull.volume = static_cast<float>(volume);
  hull.centroid = Narrow(origin + centroid);
  hull.unit_inertia = {d.y + d.z, d.x + d.z, d.x + d.y, m.x, m.y, m.z};
  hull.inner_radius = kInfinity;
  for (const PolytopeFace& face : hull.parts.faces) {
    hull.inner_radius = Min(hull.inner_radius, face.offset - Dot(face.normal, hull.centroid));
  }
}

absl::Status FlatError() {
  return FieldError(kField,
                    "must enclose a volume, but are too close to a plane, a line or a point");
}

}  // namespace

absl::StatusOr<ConvexHull> BuildConvexHull(std::span<const Vec3> points) {
  const double tolerance = Tolerance(points);
  Shell shell;
  HullOutcome outcome = BuildShell(points, tolerance, shell);
  if (outcome == HullOutcome::kSolid) {
    const std::vector<Vec3> corners = CornersOf(shell);
    if (corners.size() < shell.vertices.size()) {
      outcome = BuildShell(corners, tolerance, shell);
    }
  }
  if (outcome == HullOutcome::kFlat) return FlatError();
  if (outcome == HullOutcome::kTooManyVertices ||
      shell.vertices.size() > limits::kMaxHullVertices) {
    return FieldError(kField, absl::StrCat("must make a hull of at most ", limits::kMaxHullVertices,
                                           " corners, but make more"));
  }
  ConvexHull hull;
  AddFaces(shell, tolerance, hull.parts);
  AddEdges(shell, hull.parts);
  AddMass(shell, hull);
  if (hull.parts.faces.size() < 4 ||
      hull.inner_radius < std::max(0.5 * limits::kMinLength, 2 * tolerance)) {
    return FlatError();
  }
  hull.parts.vertices = std::move(shell.vertices);
  return hull;
}

}  // namespace taut
