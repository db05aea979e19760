#include "client/import/gltf_accessors.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "client/import/errors.h"
#include "client/import/import_limits.h"

namespace taut::importer {
namespace {

static_assert(std::endian::native == std::endian::little, "as glTF is");

template <typename Number>
double Load(const char* bytes, bool normalized) {
  Number number = 0;
  std::memcpy(&number, bytes, sizeof number);
  if (!normalized || std::is_floating_point_v<Number>) return number;
  return std::max(-1.0, static_cast<double>(number) / std::numeric_limits<Number>::max());
}

using Loader = double (*)(const char*, bool);

Loader LoaderOf(int component_type) {
  switch (component_type) {
    case TINYGLTF_COMPONENT_TYPE_BYTE:
      return Load<int8_t>;
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_BYTE:
      return Load<uint8_t>;
    case TINYGLTF_COMPONENT_TYPE_SHORT:
      return Load<int16_t>;
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_SHORT:
      return Load<uint16_t>;
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_INT:
      return Load<uint32_t>;
    case TINYGLTF_COMPONENT_TYPE_FLOAT:
      return Load<float>;
    default:
      return nullptr;
  }
}

absl::Status CheckIndexType(int component_type) {
  if (component_type == TINYGLTF_COMPONENT_TYPE_UNSIGNED_BYTE ||
      component_type == TINYGLTF_COMPONENT_TYPE_UNSIGNED_SHORT ||
      component_type == TINYGLTF_COMPONENT_TYPE_UNSIGNED_INT) {
    return absl::OkStatus();
  }
  return Invalid("indices must be unsigned integers, not of componentType ", component_type);
}

}  // namespace

absl::StatusOr<std::vector<double>> GltfAccessors::Read(int index, int width) {
  std::vector<double> numbers;
  TAUT_RETURN_IF_ERROR(At(Fill(file_.accessors[index], width, numbers), "accessors[", index, "]"));
  return numbers;
}

absl::Status GltfAccessors::CheckForm(const tinygltf::Accessor& accessor, int width) {
  // The library numbers the type of a vector by its width.
  if (accessor.type != (width == 1 ? TINYGLTF_TYPE_SCALAR : width)) {
    return Invalid("its type must be ", width == 1 ? "SCALAR" : absl::StrCat("VEC", width));
  }
  if (LoaderOf(accessor.componentType) == nullptr) {
    return Invalid("glTF has no componentType ", accessor.componentType);
  }
  if (width == 1) TAUT_RETURN_IF_ERROR(CheckIndexType(accessor.componentType));
  if (width == 1 && accessor.normalized) return Invalid("indices cannot be normalized");
  if (accessor.count > kMaxVertices) {
    return OverLimit("it may have at most ", kMaxVertices, " elements");
  }
  elements_ += accessor.count;
  if (elements_ > kMaxElements) {
    return OverLimit("the meshes may use at most ", kMaxElements, " elements of accessors in all");
  }
  return absl::OkStatus();
}

absl::Status GltfAccessors::Fill(const tinygltf::Accessor& accessor, int width,
                                 std::vector<double>& numbers) {
  TAUT_RETURN_IF_ERROR(CheckForm(accessor, width));
  numbers.assign(accessor.count * width, 0);
  if (accessor.bufferView >= 0) {
    TAUT_RETURN_IF_ERROR(Decode({accessor.bufferView, accessor.byteOffset, accessor.componentType,
                                 accessor.normalized, width},
                                numbers));
  }
  if (accessor.sparse.isSparse) {
    TAUT_RETURN_IF_ERROR(At(ApplySparse(accessor, width, numbers), "sparse"));
  }
  const auto bad = std::ranges::find_if_not(numbers, [](double x) { return std::isfinite(x); });
  if (bad == numbers.end()) return absl::OkStatus();
  return Invalid("element ", (bad - numbers.begin()) / width, " is not finite");
}

absl::Status GltfAccessors::Decode(const Layout& layout, std::span<double> numbers) {
  const tinygltf::BufferView& view = file_.bufferViews[layout.view];
  const absl::StatusOr<absl::string_view> buffer = buffers_.Get(view.buffer);
  TAUT_RETURN_IF_ERROR(buffer.status());
  // Every term is below 2^31, so none of this overflows.
  if (view.byteOffset + view.byteLength > buffer->size()) {
    return Invalid("bufferViews[", layout.view, "] ends at byte ",
                   view.byteOffset + view.byteLength, ", but buffers[", view.buffer, "] has ",
                   buffer->size());
  }
  const size_t count = numbers.size() / layout.width;
  const size_t size = tinygltf::GetComponentSizeInBytes(layout.component_type);
  const size_t element = size * layout.width;
  const size_t stride = view.byteStride == 0 ? element : view.byteStride;
  if (stride < element) {
    return Invalid("its elements have ", element, " bytes, but bufferViews[", layout.view,
                   "].byteStride is ", stride);
  }
  if (count == 0) return absl::OkStatus();
  if (const size_t end = layout.offset + (count - 1) * stride + element; end > view.byteLength) {
    return Invalid("it ends at byte ", end, ", but bufferViews[", layout.view, "] has ",
                   view.byteLength);
  }
  const Loader load = LoaderOf(layout.component_type);
  const char* start = buffer->data() + view.byteOffset + layout.offset;
  for (size_t i = 0; i < count; ++i) {
    for (int k = 0; k < layout.width; ++k) {
      numbers[i * layout.width + k] = load(start + i * stride + k * size, layout.normalized);
    }
  }
  return absl::OkStatus();
}

absl::Status GltfAccessors::ApplySparse(const tinygltf::Accessor& accessor, int width,
                                        std::span<double> numbers) {
  const auto& [count, is_sparse, where, what] = accessor.sparse;
  if (static_cast<size_t>(count) > accessor.count) {
    return Invalid("it replaces ", count, " of only ", accessor.count, " elements");
  }
  TAUT_RETURN_IF_ERROR(CheckIndexType(where.componentType));
  std::vector<double> places(count);
  std::vector<double> values(places.size() * width);
  TAUT_RETURN_IF_ERROR(Decode(
      {where.bufferView, static_cast<size_t>(where.byteOffset), where.componentType, false, 1},
      places));
  TAUT_RETURN_IF_ERROR(Decode({what.bufferView, static_cast<size_t>(what.byteOffset),
                               accessor.componentType, accessor.normalized, width},
                              values));
  for (size_t i = 0; i < places.size(); ++i) {
    const auto place = static_cast<size_t>(places[i]);
    if (place >= accessor.count) {
      return Invalid("index ", i, " is ", place, ", but there are ", accessor.count, " elements");
    }
    std::copy_n(&values[i * width], width, &numbers[place * width]);
  }
  return absl::OkStatus();
}

}  // namespace taut::importer
