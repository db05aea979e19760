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

struct ComponentType {
  int code;
  size_t size;
  bool is_unsigned;
  double (*load)(const char*, bool);
};

const ComponentType* ComponentTypeOf(const GltfJson& owner) {
  static constexpr ComponentType kTypes[] = {
      {5120, 1, false, Load<int8_t>},  {5121, 1, true, Load<uint8_t>},
      {5122, 2, false, Load<int16_t>}, {5123, 2, true, Load<uint16_t>},
      {5125, 4, true, Load<uint32_t>}, {5126, 4, false, Load<float>}};
  const ComponentType* type =
      std::ranges::find(kTypes, owner["componentType"].get<int>(), &ComponentType::code);
  return type == std::end(kTypes) ? nullptr : type;
}

absl::Status CheckIndexType(const GltfJson& owner) {
  const ComponentType* type = ComponentTypeOf(owner);
  if (type != nullptr && type->is_unsigned) return absl::OkStatus();
  return Invalid("indices must be unsigned integers, not of componentType ",
                 owner["componentType"].get<int>());
}

}  // namespace

absl::StatusOr<std::vector<double>> GltfAccessors::Read(int index, int width) {
  std::vector<double> numbers;
  TAUT_RETURN_IF_ERROR(
      At(Fill(file_["accessors"][index], width, numbers), "accessors[", index, "]"));
  return numbers;
}

absl::Status GltfAccessors::CheckForm(const GltfJson& accessor, int width) {
  const std::string type = width == 1 ? "SCALAR" : absl::StrCat("VEC", width);
  if (TextIn(accessor, "type") != type) return Invalid("its type must be ", type);
  if (ComponentTypeOf(accessor) == nullptr) {
    return Invalid("glTF has no componentType ", accessor["componentType"].get<int>());
  }
  if (width == 1) TAUT_RETURN_IF_ERROR(CheckIndexType(accessor));
  if (width == 1 && ValueIn(accessor, "normalized", false)) {
    return Invalid("indices cannot be normalized");
  }
  const size_t count = accessor["count"];
  if (count > kMaxVertices) return OverLimit("it may have at most ", kMaxVertices, " elements");
  elements_ += count;
  if (elements_ > kMaxElements) {
    return OverLimit("the meshes may use at most ", kMaxElements, " elements of accessors in all");
  }
  return absl::OkStatus();
}

absl::Status GltfAccessors::Fill(const GltfJson& accessor, int width,
                                 std::vector<double>& numbers) {
  TAUT_RETURN_IF_ERROR(CheckForm(accessor, width));
  numbers.assign(accessor["count"].get<size_t>() * width, 0);
  if (accessor.contains("bufferView")) {
    TAUT_RETURN_IF_ERROR(Decode(accessor, accessor, width, numbers));
  }
  if (accessor.contains("sparse")) {
    TAUT_RETURN_IF_ERROR(At(ApplySparse(accessor, width, numbers), "sparse"));
  }
  const auto bad = std::ranges::find_if_not(numbers, [](double x) { return std::isfinite(x); });
  if (bad == numbers.end()) return absl::OkStatus();
  return Invalid("element ", (bad - numbers.begin()) / width, " is not finite");
}

absl::Status GltfAccessors::Decode(const GltfJson& place, const GltfJson& form, int width,
                                   std::span<double> numbers) {
  const int view = place["bufferView"];
  const absl::StatusOr<absl::string_view> bytes = buffers_.View(view);
  TAUT_RETURN_IF_ERROR(bytes.status());
  const ComponentType& type = *ComponentTypeOf(form);
  const size_t count = numbers.size() / width;
  const size_t element = type.size * width;
  const size_t given = ValueIn<size_t>(file_["bufferViews"][view], "byteStride", 0);
  const size_t stride = given == 0 ? element : given;
  if (stride < element) {
    return Invalid("its elements have ", element, " bytes, but bufferViews[", view,
                   "].byteStride is ", stride);
  }
  if (count == 0) return absl::OkStatus();
  const size_t offset = ValueIn<size_t>(place, "byteOffset", 0);
  if (const size_t end = offset + (count - 1) * stride + element; end > bytes->size()) {
    return Invalid("it ends at byte ", end, ", but bufferViews[", view, "] has ", bytes->size());
  }
  const bool normalized = ValueIn(form, "normalized", false);
  const char* start = bytes->data() + offset;
  for (size_t i = 0; i < count; ++i) {
    for (int k = 0; k < width; ++k) {
      numbers[i * width + k] = type.load(start + i * stride + k * type.size, normalized);
    }
  }
  return absl::OkStatus();
}

absl::Status GltfAccessors::ApplySparse(const GltfJson& accessor, int width,
                                        std::span<double> numbers) {
  const GltfJson& sparse = accessor["sparse"];
  const size_t count = sparse["count"], elements = accessor["count"];
  if (count > elements) return Invalid("it replaces ", count, " of only ", elements, " elements");
  TAUT_RETURN_IF_ERROR(CheckIndexType(sparse["indices"]));
  std::vector<double> places(count);
  std::vector<double> values(count * width);
  TAUT_RETURN_IF_ERROR(Decode(sparse["indices"], sparse["indices"], 1, places));
  TAUT_RETURN_IF_ERROR(Decode(sparse["values"], accessor, width, values));
  for (size_t i = 0; i < count; ++i) {
    const auto place = static_cast<size_t>(places[i]);
    if (place >= elements) {
      return Invalid("index ", i, " is ", place, ", but there are ", elements, " elements");
    }
    std::copy_n(&values[i * width], width, &numbers[place * width]);
  }
  return absl::OkStatus();
}

}  // namespace taut::importer
