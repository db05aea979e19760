#include "solver/geometry/triangle_mesh.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "solver/geometry/creases.h"
#include "solver/geometry/wide_vec.h"
#include "taut/embed/hash.h"

namespace taut {
namespace {

// A triangle has no area if it is narrower than either of these.
constexpr double kLeastWidth = 1e-7;  // m
constexpr double kLeastWidthPerLength = 1e-7;
// Bounds the work where a great many triangles share one edge.
constexpr size_t kMaxTrianglesPerEdge = 16;

// What for_each(visit) passes on, in the order of bucket_of(item) and then of key_of(item): a
// counting sort, which leaves short runs.
template <typename Item>
std::vector<Item> SortedInBuckets(size_t buckets, auto for_each, auto bucket_of, auto key_of) {
  std::vector<uint32_t> ends(buckets + 1);
  for_each([&](const Item& item) { ++ends[bucket_of(item)]; });
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), 0U);
  std::vector<Item> items(ends.back());
  for_each([&](const Item& item) { items[ends[bucket_of(item)]++] = item; });
  uint32_t first = 0;
  for (const uint32_t end : ends) {
    if (end - first > 1) std::ranges::sort(items.begin() + first, items.begin() + end, {}, key_of);
    first = end;
  }
  return items;
}

// For each vertex, the first that is equal to it.
std::vector<uint32_t> Weld(const std::vector<Vec3>& given) {
  struct Numbered {
    uint64_t xy, z_and_index;
  };
  // Adding zero clears the sign of a negative zero.
  const auto high = [](float x) { return uint64_t{std::bit_cast<uint32_t>(x + 0.0F)} << 32; };
  const auto for_each_vertex = [&](auto visit) {
    for (size_t i = 0; i < given.size(); ++i)
      visit(Numbered{high(given[i].x) | high(given[i].y) >> 32, high(given[i].z) | i});
  };
  const std::vector<Numbered> order = SortedInBuckets<Numbered>(
      given.size(), for_each_vertex,
      [&](const Numbered& v) {
        return (Hasher(v.xy).Add(v.z_and_index >> 32).value() >> 32) * given.size() >> 32;
      },
      [](const Numbered& v) { return std::pair(v.xy, v.z_and_index); });
  std::vector<uint32_t> first_of(given.size());
  const Numbered* first = order.data();
  for (const Numbered& vertex : order) {
    if (vertex.xy != first->xy || (vertex.z_and_index ^ first->z_and_index) >> 32 != 0)
      first = &vertex;
    first_of[static_cast<uint32_t>(vertex.z_and_index)] = static_cast<uint32_t>(first->z_and_index);
  }
  return first_of;
}

// Twice the area, along the normal.
WideVec AreaOf(const Vec3& a, const Vec3& b, const Vec3& c) {
  return Cross(Widen(b) - Widen(a), Widen(c) - Widen(a));
}

// Over the triangles that have an area.
void AddTree(const MeshDef& def, TriangleMesh& mesh) {
  std::vector<MeshTree::Item> items;
  items.reserve(def.indices.size() / 3);
  for (uint32_t given = 0; given < def.indices.size() / 3; ++given) {
    const auto at = [&](size_t i) { return def.vertices[def.indices[size_t{3} * given + i]]; };
    const Aabb box = {Min(at(0), Min(at(1), at(2))), Max(at(0), Max(at(1), at(2)))};
    const WideVec area = AreaOf(at(0), at(1), at(2)), size = Widen(Size(box));
    const double length_squared = Dot(size, size);
    const double width_squared = std::max(
        kLeastWidth * kLeastWidth, kLeastWidthPerLength * kLeastWidthPerLength * length_squared);
    if (Dot(area, area) <= length_squared * width_squared) continue;
    items.emplace_back(box, given);
    mesh.bounds = Union(mesh.bounds, box);
  }
  mesh.tree = MeshTree(std::move(items), mesh.given_index);
}

// Vertices are numbered as the tree's order meets them, so those of a place share cache lines.
void AddTriangles(const MeshDef& def, TriangleMesh& mesh) {
  constexpr uint32_t kUnseen = UINT32_MAX;
  const std::vector<uint32_t> first_of = Weld(def.vertices);
  std::vector<uint32_t> index_of(def.vertices.size(), kUnseen);
  mesh.vertices.reserve(def.vertices.size());
  mesh.triangles.reserve(mesh.given_index.size());
  for (const size_t given : mesh.given_index) {
    MeshTriangle triangle = {.wings = {kOpenEdge, kOpenEdge, kOpenEdge}};
    for (int i = 0; i < 3; ++i) {
      const uint32_t first = first_of[def.indices[3 * given + i]];
      if (index_of[first] == kUnseen) {
        index_of[first] = mesh.vertices.size();
        mesh.vertices.push_back(def.vertices[first]);
      }
      triangle.vertices[i] = index_of[first];
    }
    const auto at = [&](int i) { return mesh.vertices[triangle.vertices[i]]; };
    triangle.normal = Narrow(Normalized(AreaOf(at(0), at(1), at(2))));
    mesh.triangles.push_back(triangle);
  }
  mesh.vertices.shrink_to_fit();
}

// One triangle's side of an edge.
struct EdgeSide {
  uint32_t low, high;  // the edge's vertices
  uint32_t triangle : 30, edge : 2;
};

// By their vertices, and then their triangles.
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
  return SortedInBuckets<EdgeSide>(
      mesh.vertices.size(), for_each_side, [](const EdgeSide& side) { return side.low; },
      [](const EdgeSide& side) { return uint64_t{side.high} << 32 | side.triangle; });
}

void SetWing(const EdgeSide& side, const EdgeSide& other, TriangleMesh& mesh) {
  mesh.triangles[side.triangle].wings[side.edge] =
      mesh.triangles[other.triangle].vertices[(other.edge + 2) % 3];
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
    SetWing(side, other, mesh);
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
    Crease crease = Crease::kConcave;
    for (const EdgeSide& side : group) {
      // Most edges have just two sides, which see the same bend.
      if (&side == &group.back() && group.size() == 2 && crease != Crease::kOpen) {
        SetWing(side, group.front(), mesh);
        MarkEdge(crease, side.edge, mesh.triangles[side.triangle]);
      } else {
        crease = std::max(crease, LinkSide(side, others, mesh));
      }
    }
    crease = std::max(crease, Crease::kFlat);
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
  AddTree(def, mesh);
  AddTriangles(def, mesh);
  LinkTriangles(mesh);
  return mesh;
}

}  // namespace taut
