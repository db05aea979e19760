// A mesh or a height field, as code that takes either sees it.
#ifndef TAUT_SOLVER_GEOMETRY_SURFACE_H_
#define TAUT_SOLVER_GEOMETRY_SURFACE_H_

#include <array>
#include <cstdint>
#include <span>

#include "solver/core/prefetch.h"
#include "solver/core/work_meter.h"
#include "solver/geometry/geometry.h"
#include "solver/geometry/height_field.h"
#include "solver/geometry/triangle_mesh.h"

namespace taut {

// A view.
class Surface {
 public:
  explicit Surface(const Geometry& geometry)
      : mesh_(geometry.mesh.get()),
        field_(geometry.height_field.get()),
        vertices_(mesh_ != nullptr ? mesh_->vertices.data() : nullptr) {}

  [[gnu::always_inline]] Vec3 Vertex(uint32_t index) const {
    if (vertices_ != nullptr) [[likely]]
      return vertices_[index];
    return field_->Vertex(index);
  }
  [[gnu::always_inline]] std::array<Vec3, 3> Corners(const MeshTriangle& triangle) const {
    return {Vertex(triangle.vertices[0]), Vertex(triangle.vertices[1]),
            Vertex(triangle.vertices[2])};
  }
  // As TriangleMesh::Ring. The result may lie in `scratch`.
  std::span<const uint32_t> Ring(uint32_t vertex, std::array<uint32_t, 6>& scratch) const {
    return mesh_ != nullptr ? mesh_->Ring(vertex) : field_->Ring(vertex, scratch);
  }
  // The number that the user knows a triangle by.
  uint32_t PartOf(uint32_t item) const {
    return mesh_ != nullptr ? mesh_->given_index[item] : item;
  }

  // Calls visit(triangle, item) for the triangles whose bounds overlap `box`, and some others, in
  // an order that depends only on those two. `triangle` lasts for that call. Returns a distance
  // that all the rest keep from `box`.
  template <typename Visit>
  float Query(const Aabb& box, Visit visit) const {
    NoSieve none;
    return Query(box, none, visit);
  }

  // The same for those that `sieve` does not exclude; it is like NoSieve. Where there are many, it
  // sees them all first, which takes no branch and lets their loads overlap. It may be passed over
  // where they are few.
  template <typename Sieve, typename Visit>
  float Query(const Aabb& box, Sieve& sieve, Visit visit) const {
    if (mesh_ != nullptr) {
      const auto exclude = [&](const auto&... leaves) {
        SpendWork(kWorkOfATriangle);
        return sieve.Excludes(leaves...);
      };
      return mesh_->tree.QueryInBatches(box, exclude, [&](std::span<uint32_t> items) {
        SpendWork(kWorkOfATriangle * items.size());
        for (const uint32_t item : items) PrefetchTriangle(item);
        if (items.size() > kFewTriangles) items = items.first(Filter(items, sieve));
        for (const uint32_t item : items) visit(mesh_->triangles[item], item);
      });
    }
    size_t count = 0;
    return field_->Query(box, [&](uint32_t column, uint32_t row) {
      SpendWork(2 * kWorkOfATriangle);
      for (uint32_t half = 0; half < 2; ++half) {
        if (++count > kFewTriangles && sieve.Excludes(field_->Corners(column, row, half))) continue;
        visit(field_->Triangle(column, row, half), field_->TriangleNumber(column, row, half));
      }
    });
  }

 private:
  static constexpr size_t kFewTriangles = 2;

  struct NoSieve {
    static bool Excludes(const std::array<Vec3, 3>& /*corners*/) { return false; }
    static Int4 Excludes(const Vec3x4& /*min*/, const Vec3x4& /*max*/, Int4 /*asked*/) {
      return Int4{};
    }
  };

  // A loop of nothing else keeps many of these loads under way at once.
  void PrefetchTriangle(uint32_t item) const {
    for (const uint32_t vertex : mesh_->triangles[item].vertices) Prefetch(vertices_[vertex].x);
    Prefetch(mesh_->given_index[item]);
  }

  size_t Filter(std::span<uint32_t> items, auto& sieve) const {
    size_t kept = 0;
    for (const uint32_t item : items) {
      const auto [a, b, c] = mesh_->triangles[item].vertices;
      items[kept] = item;
      kept += sieve.Excludes({vertices_[a], vertices_[b], vertices_[c]}) ? 0 : 1;
    }
    return kept;
  }

  const TriangleMesh* mesh_;
  const HeightField* field_;
  const Vec3* vertices_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_GEOMETRY_SURFACE_H_
