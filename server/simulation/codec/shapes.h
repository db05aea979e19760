// Shapes between the API and the solver, inline or by the key of an upload.
#ifndef TAUT_SERVER_SIMULATION_CODEC_SHAPES_H_
#define TAUT_SERVER_SIMULATION_CODEC_SHAPES_H_

#include <cstddef>
#include <memory>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "taut/shape.h"
#include "taut/v1/shape.pb.h"

namespace taut::simulation {

using ShapePtr = std::shared_ptr<const Shape>;

// What each `upload` in a request stands for: a prepared shape, or the error of a command that
// names it.
using Uploads = absl::flat_hash_map<std::string, absl::StatusOr<ShapePtr>>;

// A measure of a shape's size and of the work of preparing it, in which each number of a mesh
// counts 1. A message and its definition measure the same, and a primitive is 0.
size_t ComplexityOf(const v1::Shape& shape);
size_t ComplexityOf(const ShapeDef& def);
size_t ComplexityOf(const CompoundChild& child);
// A larger shape reads back as its key. It is also about the size of each part of an upload that is
// read back.
inline constexpr size_t kMaxInlineComplexity = 1 << 16;

std::string KeyOf(const Shape& shape);
absl::Status NoSuchUpload(absl::string_view field, absl::string_view key);

// Errors name the field within `shape`, which is not an upload.
absl::StatusOr<ShapeDef> DecodeShape(const v1::Shape& shape);
absl::StatusOr<ShapePtr> MakeShape(const v1::Shape& shape, const Uploads& uploads);

v1::Shape Encode(ShapeId id, const Shape& shape);
// Sets `part` to the part with this number, from 0, in packed form. True if another follows.
bool EncodePart(const ShapeDef& def, size_t number, v1::Shape& part);

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_CODEC_SHAPES_H_
