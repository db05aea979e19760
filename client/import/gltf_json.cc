#include "client/import/gltf_json.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "client/import/errors.h"
#include "client/import/import_limits.h"

namespace taut::importer {
namespace {

using nlohmann::json;

enum Kind { kObject, kIndex, kIndexOrNone, kWhole, kNumber, kFlag, kName, kText };
enum Need { kOptional, kRequired };
constexpr int kSingle = 0, kAnyLength = -1;

struct Field {
  const char* name;
  Kind kind;
  Need need = kOptional;
  int length = kSingle;            // of a list
  const char* target = nullptr;    // the path of the list that an index is into
  std::span<const Field> members;  // of an object
};

constexpr Field Index(const char* name, const char* target, Need need = kOptional) {
  return {name, kIndex, need, kSingle, target};
}
// OMI's extensions write -1 for none.
constexpr Field OmiIndex(const char* name, const char* target) {
  return {name, kIndexOrNone, kOptional, kSingle, target};
}
constexpr Field Record(const char* name, std::span<const Field> members, Need need = kOptional) {
  return {name, kObject, need, kSingle, nullptr, members};
}
constexpr Field List(Field field, int length = kAnyLength) {
  field.length = length;
  return field;
}

// The physics extensions. KHR's and OMI's agree on most names.
constexpr Field kDimensions[] = {List({"size", kNumber}, 3), {"radius", kNumber},
                                 {"radiusTop", kNumber},     {"radiusBottom", kNumber},
                                 {"height", kNumber},        {"sizeX", kNumber},
                                 {"sizeZ", kNumber},         {"doubleSided", kFlag},
                                 {"convexHull", kFlag},      Index("mesh", "meshes")};
constexpr Field kShape[] = {
    {"type", kName, kRequired},     Record("box", kDimensions),      Record("sphere", kDimensions),
    Record("capsule", kDimensions), Record("cylinder", kDimensions), Record("plane", kDimensions),
    Record("convex", kDimensions),  Record("trimesh", kDimensions),  Record("mesh", kDimensions)};
constexpr Field kShapes[] = {List(Record("shapes", kShape))};
// Godot 4.0 and 4.1 write OMI_collider, which has the dimensions beside the type.
constexpr Field kOldShape[] = {{"type", kName, kRequired}, {"isTrigger", kFlag},
                               List({"size", kNumber}, 3), {"radius", kNumber},
                               {"height", kNumber},        Index("mesh", "meshes")};
constexpr Field kOldShapes[] = {List(Record("colliders", kOldShape))};
constexpr Field kPhysicsMaterial[] = {{"staticFriction", kNumber},
                                      {"dynamicFriction", kNumber},
                                      {"restitution", kNumber},
                                      {"frictionCombine", kName},
                                      {"restitutionCombine", kName}};
constexpr Field kFilter[] = {List({"collisionSystems", kName}), List({"collideWithSystems", kName}),
                             List({"notCollideWithSystems", kName})};
constexpr Field kLimit[] = {
    List({"linearAxes", kWhole}), List({"angularAxes", kWhole}), {"min", kNumber}, {"max", kNumber},
    {"stiffness", kNumber},       {"damping", kNumber}};
constexpr Field kDrive[] = {{"type", kName, kRequired},  {"mode", kName},
                            {"axis", kWhole, kRequired}, {"maxForce", kNumber},
                            {"positionTarget", kNumber}, {"velocityTarget", kNumber},
                            {"stiffness", kNumber},      {"damping", kNumber}};
constexpr Field kJointSettings[] = {List(Record("limits", kLimit)), List(Record("drives", kDrive))};
constexpr Field kPhysicsLists[] = {List(Record("physicsMaterials", kPhysicsMaterial)),
                                   List(Record("collisionFilters", kFilter)),
                                   List(Record("physicsJoints", kJointSettings))};
constexpr Field kGravity[] = {{"gravity", kNumber}, List({"direction", kNumber}, 3)};
constexpr Field kFileExtensions[] = {
    Record(kKhrBodies, kPhysicsLists), Record(kKhrShapes, kShapes),
    Record(kKhrOldShapes, kShapes),    Record(kOmiBody, kPhysicsLists),
    Record(kOmiShape, kShapes),        Record(kOmiJoint, kPhysicsLists),
    Record(kOmiCollider, kOldShapes),  Record(kOmiGravity, kGravity)};

constexpr Field kMotion[] = {{"type", kName},
                             {"mass", kNumber},
                             List({"centerOfMass", kNumber}, 3),
                             List({"linearVelocity", kNumber}, 3),
                             List({"angularVelocity", kNumber}, 3),
                             {"isKinematic", kFlag},
                             List({"inertiaDiagonal", kNumber}, 3),
                             List({"inertiaOrientation", kNumber}, 4),
                             {"gravityFactor", kNumber}};
constexpr Field kKhrGeometry[] = {Index("shape", "extensions/KHR_implicit_shapes/shapes"),
                                  Index("node", "nodes"),
                                  Index("mesh", "meshes"),
                                  {"convexHull", kFlag}};
constexpr Field kKhrCollider[] = {
    Record("geometry", kKhrGeometry), Index("shape", "extensions/KHR_collision_shapes/shapes"),
    Index("physicsMaterial", "extensions/KHR_physics_rigid_bodies/physicsMaterials"),
    Index("collisionFilter", "extensions/KHR_physics_rigid_bodies/collisionFilters"),
    List(Index("nodes", "nodes"))};
constexpr Field kKhrJoint[] = {
    Index("connectedNode", "nodes", kRequired),
    Index("joint", "extensions/KHR_physics_rigid_bodies/physicsJoints", kRequired),
    {"enableCollision", kFlag}};
constexpr Field kKhrNode[] = {Record("motion", kMotion), Record("collider", kKhrCollider),
                              Record("trigger", kKhrCollider), Record("joint", kKhrJoint)};
constexpr Field kOmiShapeUse[] = {
    OmiIndex("shape", "extensions/OMI_physics_shape/shapes"),
    OmiIndex("physicsMaterial", "extensions/OMI_physics_body/physicsMaterials"),
    OmiIndex("collisionFilter", "extensions/OMI_physics_body/collisionFilters"),
    List(Index("nodes", "nodes"))};
// Before Godot 4.3, the motion was in the extension itself.
constexpr Field kOmiNode[] = {Record("motion", kMotion),
                              Record("collider", kOmiShapeUse),
                              Record("trigger", kOmiShapeUse),
                              kMotion[0],
                              kMotion[1],
                              kMotion[2],
                              kMotion[3],
                              kMotion[4],
                              List({"inertiaTensor", kNumber}, 9)};
constexpr Field kOmiJointNode[] = {Index("connectedNode", "nodes"),
                                   Index("joint", "extensions/OMI_physics_joint/physicsJoints"),
                                   {"enableCollision", kFlag}};
constexpr Field kOmiColliderNode[] = {Index("collider", "extensions/OMI_collider/colliders")};

// The geometry.
constexpr Field kPackedView[] = {Index("buffer", "buffers", kRequired),
                                 {"byteOffset", kWhole},
                                 {"byteLength", kWhole, kRequired},
                                 {"byteStride", kWhole, kRequired},
                                 {"count", kWhole, kRequired},
                                 {"mode", kName, kRequired},
                                 {"filter", kName}};
constexpr Field kViewExtensions[] = {Record(kMeshopt, kPackedView)};
constexpr Field kDracoAttributes[] = {{"POSITION", kWhole}};
constexpr Field kDracoMesh[] = {Index("bufferView", "bufferViews", kRequired),
                                Record("attributes", kDracoAttributes, kRequired)};
constexpr Field kPrimitiveExtensions[] = {Record(kDraco, kDracoMesh)};
constexpr Field kBuffer[] = {{"byteLength", kWhole, kRequired}, {"uri", kText}};
constexpr Field kView[] = {Index("buffer", "buffers", kRequired),
                           {"byteOffset", kWhole},
                           {"byteLength", kWhole, kRequired},
                           {"byteStride", kWhole},
                           Record("extensions", kViewExtensions)};
constexpr Field kSparseValues[] = {Index("bufferView", "bufferViews", kRequired),
                                   {"byteOffset", kWhole}};
constexpr Field kSparseIndices[] = {
    kSparseValues[0], kSparseValues[1], {"componentType", kWhole, kRequired}};
constexpr Field kSparse[] = {{"count", kWhole, kRequired},
                             Record("indices", kSparseIndices, kRequired),
                             Record("values", kSparseValues, kRequired)};
constexpr Field kAccessor[] = {Index("bufferView", "bufferViews"),
                               {"byteOffset", kWhole},
                               {"componentType", kWhole, kRequired},
                               {"normalized", kFlag},
                               {"count", kWhole, kRequired},
                               {"type", kName, kRequired},
                               Record("sparse", kSparse)};
constexpr Field kAttributes[] = {Index("POSITION", "accessors")};
constexpr Field kPrimitive[] = {Record("attributes", kAttributes, kRequired),
                                Index("indices", "accessors"),
                                Index("material", "materials"),
                                {"mode", kWhole},
                                List(Record("targets", kAttributes)),
                                Record("extensions", kPrimitiveExtensions)};
constexpr Field kMesh[] = {
    {"name", kName}, List(Record("primitives", kPrimitive, kRequired)), List({"weights", kNumber})};
constexpr Field kInstanceAttributes[] = {
    Index("TRANSLATION", "accessors"), Index("ROTATION", "accessors"), Index("SCALE", "accessors")};
constexpr Field kInstances[] = {Record("attributes", kInstanceAttributes, kRequired)};
constexpr Field kNodeExtensions[] = {
    Record(kInstancing, kInstances),  Record(kKhrBodies, kKhrNode),
    Record(kOmiBody, kOmiNode),       Record(kOmiShape, kOmiShapeUse),
    Record(kOmiJoint, kOmiJointNode), Record(kOmiCollider, kOmiColliderNode),
    Record(kOmiGravity, {})};
constexpr Field kNode[] = {{"name", kName},
                           Index("mesh", "meshes"),
                           Index("skin", "skins"),
                           List(Index("children", "nodes")),
                           List({"matrix", kNumber}, 16),
                           List({"translation", kNumber}, 3),
                           List({"rotation", kNumber}, 4),
                           List({"scale", kNumber}, 3),
                           List({"weights", kNumber}),
                           Record("extensions", kNodeExtensions)};
constexpr Field kScene[] = {List(Index("nodes", "nodes"))};
constexpr Field kMaterial[] = {{"name", kName}};
constexpr Field kAsset[] = {{"version", kName, kRequired}};
// These come first, since they say whether the rest means what it seems to.
constexpr Field kPreamble[] = {Record("asset", kAsset, kRequired),
                               List({"extensionsRequired", kName})};
constexpr Field kContent[] = {
    List(Record("buffers", kBuffer)),      List(Record("bufferViews", kView)),
    List(Record("accessors", kAccessor)),  List(Record("materials", kMaterial)),
    List(Record("meshes", kMesh)),         List(Record("nodes", kNode)),
    List(Record("scenes", kScene)),        Index("scene", "scenes"),
    Record("extensions", kFileExtensions), List({"extensionsUsed", kName})};

absl::Status CheckWhole(const json& root, const Field& field, json& value) {
  constexpr int kMost = std::numeric_limits<int>::max();
  const double number = value.is_number() ? value.get<double>() : -1;
  if (field.kind == kIndexOrNone && value == -1) {
    value = -1;
    return absl::OkStatus();
  }
  if (number < 0 || number > kMost || number != std::floor(number)) {
    return Invalid("it must be a whole number from 0 to ", kMost);
  }
  value = static_cast<uint64_t>(number);
  if (field.kind == kWhole) return absl::OkStatus();
  const json* list = &root;
  for (const absl::string_view step : absl::StrSplit(field.target, '/'))
    list = &Member(*list, step);
  const size_t count = list->size();
  if (number < count) return absl::OkStatus();
  return Invalid("there is no ", field.target, "[", value.get<int>(), "], as the file has ", count);
}

absl::Status CheckScalar(const json& root, const Field& field, json& value) {
  if (field.kind == kIndex || field.kind == kIndexOrNone || field.kind == kWhole)
    return CheckWhole(root, field, value);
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
  return extension == "KHR_mesh_quantization" || extension == kInstancing || extension == kDraco ||
         extension == kMeshopt ||
         std::ranges::any_of(kFileExtensions,
                             [&](const Field& known) { return extension == known.name; }) ||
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

const json& Member(const json& object, absl::string_view name) {
  static const json kAbsent;
  const auto found = object.find(std::string_view(name.data(), name.size()));
  return found == object.end() ? kAbsent : *found;
}

absl::StatusOr<json> ParseGltf(absl::string_view text) {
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
  return kept;
}

}  // namespace taut::importer
