// A mesh or a height field, as code that takes either sees it.
#ifndef TAUT_SOLVER_GEOMETRY_SURFACE_H_
#define TAUT_SOLVER_GEOMETRY_SURFACE_H_

#include <array>
#include <cstdint>
#include <span>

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
    if (mesh_ != nullptr) {
      return mesh_->tree.Query(box, [&](uint32_t item) {
        SpendWork(kWorkOfATriangle);
        visit(mesh_->triangles[item], item);
      });
    }
    return field_->Query(box, [&](uint32_t column, uint32_t row) {
      SpendWork(2 * kWorkOfATriangle);
      for (uint32_t half = 0; half < 2; ++half) {
        visit(field_->Triangle(column, row, half), field_->TriangleNumber(column, row, half));
      }
    });
  }

 private:
  const TriangleMesh* mesh_;
  const HeightField* field_;
  const Vec3* vertices_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_GEOMETRY_SURFACE_H_
