// The checks that several kinds of shape share.
#ifndef TAUT_SOLVER_GEOMETRY_SHAPE_CHECKS_H_
#define TAUT_SOLVER_GEOMETRY_SHAPE_CHECKS_H_

#include <cstddef>
#include <span>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "taut/errors.h"
#include "taut/shape.h"

namespace taut {

absl::Status CheckSize(absl::string_view field, float value);
absl::Status CheckCount(absl::string_view field, size_t count, size_t least, size_t most);
absl::Status CheckPoints(absl::string_view field, std::span<const Vec3> points);
absl::Status CheckMaterial(const Material& material);

}  // namespace taut

#endif  // TAUT_SOLVER_GEOMETRY_SHAPE_CHECKS_H_
