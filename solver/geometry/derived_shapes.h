#ifndef TAUT_SOLVER_GEOMETRY_DERIVED_SHAPES_H_
#define TAUT_SOLVER_GEOMETRY_DERIVED_SHAPES_H_

#include <cstdint>
#include <map>
#include <memory>
#include <span>

#include "taut/body.h"
#include "taut/shape.h"

namespace taut {

// Makes the shapes that bodies have by their scale, their children or their patches, and lets those
// that are alike share one. A patched shape's definition has no heights.
class DerivedShapes {
 public:
  // Errors name "scale", "children" or "patched_heights".
  absl::StatusOr<std::shared_ptr<const Shape>> Find(const std::shared_ptr<const Shape>& shape,
                                                    const BodyProperties& properties);
  // The same, where `earlier` differs from the result only by `latest`, which has been checked.
  std::shared_ptr<const Shape> FindPatched(const std::shared_ptr<const Shape>& shape,
                                           const BodyProperties& properties, const Shape& earlier,
                                           const HeightPatch& latest);

 private:
  static std::shared_ptr<const Shape> Patched(const std::shared_ptr<const Shape>& shape,
                                              const Shape& earlier,
                                              std::span<const HeightPatch> patches);
  std::weak_ptr<const Shape>& Entry(const Shape& shape, const BodyProperties& properties);

  std::map<uint64_t, std::weak_ptr<const Shape>> shapes_;  // by the hash of what makes them
  size_t next_sweep_ = 0;  // the size at which the unused are dropped
};

// Errors name its members.
absl::Status CheckHeightPatch(const HeightPatch& patch, const HeightFieldDef& field);

}  // namespace taut

#endif  // TAUT_SOLVER_GEOMETRY_DERIVED_SHAPES_H_
