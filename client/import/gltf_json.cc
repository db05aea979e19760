#include "client/import/gltf_json.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "absl/strings/match.h"
#include "client/import/errors.h"
#include "client/import/import_limits.h"
#include "nlohmann/json.hpp"

namespace taut::importer {
namespace {

using nlohmann::json;

enum Kind { kObject, kIndex, kWhole, kNumber, kFlag, kName, kText };
enum Need { kOptional, kRequired };
constexpr int kSingle = 0, kAnyLength = -1;

struct Field {
  const char* name;
  Kind kind;
  Need need = kOptional;
  int length = kSingle;            // of a list
  const char* target = nullptr;    // the list that an index is into
  std::span<const Field> members;  // of an object
};

constexpr Field Index(const char* name, const char* target, Need need = kOptional) {
  return {name, kIndex, need, kSingle, target};
}
constexpr Field Object(const char* name, std::span<const Field> members, Need need = kOptional) {
  return {name, kObject, need, kSingle, nullptr, members};
}
constexpr Field List(Field field, int length = kAnyLength) {
  field.length = length;
  return field;
}

constexpr Field kBuffer[] = {{"byteLength", kWhole, kRequired}, {"uri", kText}};
constexpr Field kView[] = {Index("buffer", "buffers", kRequired),
                           {"byteOffset", kWhole},
                           {"byteLength", kWhole, kRequired},
                           {"byteStride", kWhole}};
constexpr Field kSparseValues[] = {Index("bufferView", "bufferViews", kRequired),
                                   {"byteOffset", kWhole}};
constexpr Field kSparseIndices[] = {
    kSparseValues[0], kSparseValues[1], {"componentType", kWhole, kRequired}};
constexpr Field kSparse[] = {{"count", kWhole, kRequired},
                             Object("indices", kSparseIndices, kRequired),
                             Object("values", kSparseValues, kRequired)};
constexpr Field kAccessor[] = {Index("bufferView", "bufferViews"),
                               {"byteOffset", kWhole},
                               {"componentType", kWhole, kRequired},
                               {"normalized", kFlag},
                               {"count", kWhole, kRequired},
                               {"type", kName, kRequired},
                               Object("sparse", kSparse)};
constexpr Field kAttributes[] = {Index("POSITION", "accessors")};
constexpr Field kPrimitive[] = {Object("attributes", kAttributes, kRequired),
                                Index("indices", "accessors"),
                                Index("material", "materials"),
                                {"mode", kWhole},
                                List(Object("targets", kAttributes))};
constexpr Field kMesh[] = {
    {"name", kName}, List(Object("primitives", kPrimitive, kRequired)), List({"weights", kNumber})};
constexpr Field kInstanceAttributes[] = {
    Index("TRANSLATION", "accessors"), Index("ROTATION", "accessors"), Index("SCALE", "accessors")};
constexpr Field kInstances[] = {Object("attributes", kInstanceAttributes, kRequired)};
constexpr Field kNodeExtensions[] = {Object(kInstancing, kInstances)};
constexpr Field kNode[] = {{"name", kName},
                           Index("mesh", "meshes"),
                           Index("skin", "skins"),
                           List(Index("children", "nodes")),
                           List({"matrix", kNumber}, 16),
                           List({"translation", kNumber}, 3),
                           List({"rotation", kNumber}, 4),
                           List({"scale", kNumber}, 3),
                           List({"weights", kNumber}),
                           Object("extensions", kNodeExtensions)};
constexpr Field kScene[] = {List(Index("nodes", "nodes"))};
constexpr Field kMaterial[] = {{"name", kName}};
constexpr Field kAsset[] = {{"version", kName, kRequired}};
// These come first, since they say whether the rest means what it seems to.
constexpr Field kPreamble[] = {Object("asset", kAsset, kRequired),
                               List({"extensionsRequired", kName})};
constexpr Field kContent[] = {
    List(Object("buffers", kBuffer)),     List(Object("bufferViews", kView)),
    List(Object("accessors", kAccessor)), List(Object("materials", kMaterial)),
    List(Object("meshes", kMesh)),        List(Object("nodes", kNode)),
    List(Object("scenes", kScene)),       Index("scene", "scenes")};

absl::Status CheckWhole(const json& root, const Field& field, json& value) {
  constexpr int kMost = std::numeric_limits<int>::max();
  const double number = value.is_number() ? value.get<double>() : -1;
  if (number < 0 || number > kMost || number != std::floor(number)) {
    return Invalid("it must be a whole number from 0 to ", kMost);
  }
  value = static_cast<uint64_t>(number);
  if (field.kind != kIndex) return absl::OkStatus();
  const size_t count = root.contains(field.target) ? root[field.target].size() : 0;
  if (number < count) return absl::OkStatus();
  return Invalid("there is no ", field.target, "[", value.get<int>(), "], as the file has ", count);
}

absl::Status CheckScalar(const json& root, const Field& field, json& value) {
  if (field.kind == kIndex || field.kind == kWhole) return CheckWhole(root, field, value);
  if (field.kind == kNumber) {
    return value.is_number() ? absl::OkStatus() : Invalid("it must be a finite number");
  }
  if (field.kind == kFlag) {
    return value.is_boolean() ? absl::OkStatus() : Invalid("it must be true or false");
  }
  if (!value.is_string()) return Invalid("it must be a string");
  if (field.kind == kName && value.get_ref<std::string&>().size() > kMaxNameBytes) {
    return OverLimit("it may have at most ", kMaxNameBytes, " bytes");
  }
  return absl::OkStatus();
}

// Moves the members that `fields` lists from `from` to `to`. `prefix` is their place.
absl::Status TakeMembers(const json& root, std::span<const Field> fields, const std::string& prefix,
                         json& from, json& to);

absl::Status TakeValue(const json& root, const Field& field, const std::string& place, json& from,
                       json& to) {
  if (field.kind != kObject) {
    to = std::move(from);
    return At(CheckScalar(root, field, to), place);
  }
  if (!from.is_object()) return Invalid(place, ": it must be an object");
  to = json::object();
  return TakeMembers(root, field.members, place + ".", from, to);
}

absl::Status TakeMembers(const json& root, std::span<const Field> fields, const std::string& prefix,
                         json& from, json& to) {
  for (const Field& field : fields) {
    if (!from.contains(field.name)) {
      if (field.need == kRequired) return Invalid(prefix, field.name, ": it is missing");
      continue;
    }
    const std::string place = prefix + field.name;
    json& value = from[field.name];
    if (field.length == kSingle) {
      TAUT_RETURN_IF_ERROR(TakeValue(root, field, place, value, to[field.name]));
      continue;
    }
    if (!value.is_array()) return Invalid(place, ": it must be a list");
    if (field.length != kAnyLength && value.size() != static_cast<size_t>(field.length)) {
      return Invalid(place, ": it must have ", field.length, " numbers, not ", value.size());
    }
    json& list = to[field.name] = json::array();
    for (size_t i = 0; i < value.size(); ++i) {
      TAUT_RETURN_IF_ERROR(
          TakeValue(root, field, absl::StrCat(place, "[", i, "]"), value[i], list.emplace_back()));
    }
  }
  return absl::OkStatus();
}

bool IsSupported(const std::string& extension) {
  constexpr const char* kAboutLooks[] = {"KHR_materials_", "KHR_texture_",  "EXT_texture_",
                                         "MSFT_texture_",  "KHR_technique", "KHR_lights_",
                                         "EXT_lights_"};
  return extension == "KHR_mesh_quantization" || extension == kInstancing ||
         std::ranges::any_of(kAboutLooks,
                             [&](const char* start) { return absl::StartsWith(extension, start); });
}

absl::Status CheckPreamble(const json& kept) {
  const std::string version = kept["asset"]["version"];
  if (version != "2" && !absl::StartsWith(version, "2.")) {
    return Invalid("asset.version: it is glTF ", Quoted(version), ", not 2.0");
  }
  for (const json& extension : kept.value("extensionsRequired", json::array())) {
    if (IsSupported(extension)) continue;
    return absl::UnimplementedError(
        absl::StrCat("extensionsRequired: ", Quoted(extension.get<std::string>()),
                     " cannot be read; export the file without it"));
  }
  return absl::OkStatus();
}

// What tinygltf would settle silently, or refuse without a place.
absl::Status CheckCombinations(json& kept) {
  for (size_t i = 0; const json& node : kept["nodes"]) {
    if (node.contains("matrix") &&
        (node.contains("translation") || node.contains("rotation") || node.contains("scale"))) {
      return Invalid("nodes[", i, "]: a matrix cannot go with a translation, rotation or scale");
    }
    ++i;
  }
  for (size_t i = 0; const json& view : kept["bufferViews"]) {
    if (const int stride = view.value("byteStride", 0); stride % 4 != 0 || stride > 252) {
      return Invalid("bufferViews[", i, "].byteStride: it must be a multiple of 4, up to 252");
    }
    ++i;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<CheckedGltf> CheckGltf(absl::string_view text) {
  json root;
  try {
    root = json::parse(text.begin(), text.end());
  } catch (const json::exception& error) {
    // After the exception's own name, and before a token that may be a whole buffer.
    const absl::string_view message = error.what();
    return Invalid("it is not JSON:", message.substr(message.find(']') + 1, 200));
  }
  if (!root.is_object()) return Invalid("it is not a JSON object");
  json kept = json::object();
  TAUT_RETURN_IF_ERROR(TakeMembers(root, kPreamble, "", root, kept));
  TAUT_RETURN_IF_ERROR(CheckPreamble(kept));
  TAUT_RETURN_IF_ERROR(TakeMembers(root, kContent, "", root, kept));
  TAUT_RETURN_IF_ERROR(CheckCombinations(kept));

  CheckedGltf checked;
  for (const json& buffer : kept["buffers"]) {
    checked.buffers.push_back({buffer.value("uri", ""), buffer["byteLength"]});
  }
  kept.erase("buffers");
  checked.json = kept.dump();
  return checked;
}

}  // namespace taut::importer
