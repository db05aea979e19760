#include "solver/geometry/materials.h"

#include "solver/geometry/compound.h"

namespace taut {

const Material& MaterialOf(const Geometry& geometry, uint32_t part) {
  static constexpr Material kOfTheBody;
  if (geometry.kind == ShapeKind::kCompound) return geometry.compound->children[part].material;
  if (geometry.materials == nullptr) return kOfTheBody;
  return geometry
      .materials[geometry.triangle_materials != nullptr ? geometry.triangle_materials[part] : 0];
}

}  // namespace taut
