#include "solver/geometry/triangle_mesh.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "solver/geometry/creases.h"
#include "solver/geometry/wide_vec.h"

namespace taut {
namespace {

// A triangle has no area if it is narrower than either of these.
constexpr double kLeastWidth = 1e-7;  // m
constexpr double kLeastWidthPerLength = 1e-7;
// Bounds the work where a great many triangles share one edge.
constexpr size_t kMaxTrianglesPerEdge = 16;

// Returns the welded index of each given vertex.
std::vector<uint32_t> Weld(const std::vector<Vec3>& given, std::vector<Vec3>& welded) {
  struct Numbered {
    Vec3 place;
    uint32_t index;
  };
  std::vector<Numbered> order;
  order.reserve(given.size());
  for (const Vec3& place : given) order.push_back({place, static_cast<uint32_t>(order.size())});
  std::ranges::sort(order, [](const Numbered& a, const Numbered& b) {
    if (a.place.x != b.place.x) return a.place.x < b.place.x;
    if (a.place.y != b.place.y) return a.place.y < b.place.y;
    return a.place.z != b.place.z ? a.place.z < b.place.z : a.index < b.index;
  });
  std::vector<uint32_t> index_of(given.size());
  for (const auto& [place, index] : order) {
    if (welded.empty() || welded.back() != place) welded.push_back(place);
    index_of[index] = welded.size() - 1;
  }
  welded.shrink_to_fit();
  return index_of;
}

void AddTriangles(const MeshDef& def, TriangleMesh& mesh) {
  const std::vector<uint32_t> index_of = Weld(def.vertices, mesh.vertices);
  std::vector<MeshTriangle> kept;
  std::vector<uint32_t> given_index;
  std::vector<Aabb> boxes;
  kept.reserve(def.indices.size() / 3);
  given_index.reserve(def.indices.size() / 3);
  boxes.reserve(def.indices.size() / 3);
  for (size_t first = 0; first < def.indices.size(); first += 3) {
    MeshTriangle triangle = {.wings = {kOpenEdge, kOpenEdge, kOpenEdge}};
    Aabb box;
    for (int i = 0; i < 3; ++i) {
      triangle.vertices[i] = index_of[def.indices[first + i]];
      box = Union(box, mesh.vertices[triangle.vertices[i]]);
    }
    const auto at = [&](int i) { return Widen(mesh.vertices[triangle.vertices[i]]); };
    const WideVec area = Cross(at(1) - at(0), at(2) - at(0));
    const double length = Length(Widen(Size(box)));
    if (Length(area) <= length * std::max(kLeastWidth, kLeastWidthPerLength * length)) continue;
    triangle.normal = Narrow(Normalized(area));
    kept.push_back(triangle);
    given_index.push_back(first / 3);
    boxes.push_back(box);
    mesh.bounds = Union(mesh.bounds, box);
  }
  std::vector<uint32_t> order;
  mesh.tree = MeshTree(boxes, order);
  mesh.triangles.reserve(order.size());
  mesh.given_index.reserve(order.size());
  for (const uint32_t i : order) {
    mesh.triangles.push_back(kept[i]);
    mesh.given_index.push_back(given_index[i]);
  }
}

// One triangle's side of an edge.
struct EdgeSide {
  uint32_t low, high;  // the edge's vertices
  uint32_t triangle : 30, edge : 2;
};

// By their vertices, and then their triangles: a counting sort on the first, which leaves short
// runs.
std::vector<EdgeSide> SortedSides(const TriangleMesh& mesh) {
  const auto for_each_side = [&](auto visit) {
    for (uint32_t t = 0; t < mesh.triangles.size(); ++t) {
      const std::array<uint32_t, 3>& vertices = mesh.triangles[t].vertices;
      for (uint32_t i = 0; i < 3; ++i) {
        const uint32_t from = vertices[i], to = vertices[(i + 1) % 3];
        visit(EdgeSide{std::min(from, to), std::max(from, to), t, i});
      }
    }
  };
  std::vector<uint32_t> ends(mesh.vertices.size());
  for_each_side([&](const EdgeSide& side) { ++ends[side.low]; });
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), 0U);
  std::vector<EdgeSide> sides(3 * mesh.triangles.size());
  for_each_side([&](const EdgeSide& side) { sides[ends[side.low]++] = side; });
  uint32_t first = 0;
  for (const uint32_t end : ends) {
    std::ranges::sort(
        sides.begin() + std::exchange(first, end), sides.begin() + end, {},
        [](const EdgeSide& side) { return uint64_t{side.high} << 32 | side.triangle; });
  }
  return sides;
}

// Of the triangles that run the other way along the edge, the neighbour is the one that closes in
// most on this one's front.
Crease LinkSide(const EdgeSide& side, std::span<const EdgeSide> others, TriangleMesh& mesh) {
  MeshTriangle& triangle = mesh.triangles[side.triangle];
  const uint32_t from = triangle.vertices[side.edge];
  const uint32_t to = triangle.vertices[(side.edge + 1) % 3];
  const WideVec edge = Widen(mesh.vertices[to]) - Widen(mesh.vertices[from]);
  double least_bend = kInfinity;
  for (const EdgeSide& other : others) {
    const MeshTriangle& next = mesh.triangles[other.triangle];
    if (next.vertices[other.edge] != to) continue;
    const double bend = Bend(edge, triangle.normal, next.normal);
    if (bend >= least_bend) continue;
    least_bend = bend;
    triangle.wings[side.edge] = next.vertices[(other.edge + 2) % 3];
  }
  const Crease crease = CreaseOf(least_bend);
  MarkEdge(crease, side.edge, triangle);
  return crease;
}

using Edges = std::vector<std::pair<uint32_t, uint32_t>>;

void AddRings(const Edges& edges, const std::vector<Junction>& junctions, TriangleMesh& mesh) {
  // Each start is first the end of its ring, and counts down as the ring fills.
  mesh.ring_starts.assign(mesh.vertices.size() + 1, 0);
  for (const auto& [low, high] : edges) {
    if (junctions[low].convexity > 0) ++mesh.ring_starts[low];
    if (junctions[high].convexity > 0) ++mesh.ring_starts[high];
  }
  std::partial_sum(mesh.ring_starts.begin(), mesh.ring_starts.end(), mesh.ring_starts.begin());
  mesh.rings.resize(mesh.ring_starts.back());
  for (const auto& [low, high] : edges) {
    if (junctions[low].convexity > 0) mesh.rings[--mesh.ring_starts[low]] = high;
    if (junctions[high].convexity > 0) mesh.rings[--mesh.ring_starts[high]] = low;
  }
}

void LinkTriangles(TriangleMesh& mesh) {
  const std::vector<EdgeSide> sides = SortedSides(mesh);
  Edges edges;
  edges.reserve(sides.size() / 2 + mesh.vertices.size() / 16);
  std::vector<Junction> junctions(mesh.vertices.size());
  for (auto first = sides.begin(); first != sides.end();) {
    const auto last = std::find_if(first, sides.end(), [&](const EdgeSide& side) {
      return side.low != first->low || side.high != first->high;
    });
    const std::span<const EdgeSide> group(first, last);
    const auto others = group.first(std::min(group.size(), kMaxTrianglesPerEdge));
    Crease crease = Crease::kFlat;
    for (const EdgeSide& side : group) crease = std::max(crease, LinkSide(side, others, mesh));
    junctions[first->low].Add(crease);
    junctions[first->high].Add(crease);
    edges.emplace_back(first->low, first->high);
    first = last;
  }
  for (MeshTriangle& triangle : mesh.triangles) {
    for (uint32_t i = 0; i < 3; ++i) junctions[triangle.vertices[i]].Mark(i, triangle);
  }
  AddRings(edges, junctions, mesh);
}

}  // namespace

TriangleMesh BuildTriangleMesh(const MeshDef& def) {
  TriangleMesh mesh;
  AddTriangles(def, mesh);
  LinkTriangles(mesh);
  return mesh;
}

}  // namespace taut
