#include "client/import/props.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "client/import/errors.h"
#include "client/import/import_limits.h"
#include "client/import/placing.h"

namespace taut::importer {
namespace {

enum class Hint { kNone, kMesh, kPerhapsMesh, kConvex, kRigid, kSkip };

// Godot looks past the number that Blender gives a copy, as in "wall-col.001".
Hint GodotHint(const std::string& name) {
  const std::string text =
      absl::AsciiStrToLower(name.substr(0, name.find_last_not_of("0123456789._ ") + 1));
  const size_t mark = text.find_last_of("-_$");
  if (mark == std::string::npos) return Hint::kNone;
  const std::string word = text.substr(mark + 1);
  if (word == "colonly") return Hint::kMesh;
  if (word == "convcol" || word == "convcolonly") return Hint::kConvex;
  if (word == "noimp" || word == "occonly") return Hint::kSkip;
  // "stone_col" may be a column, and "pipe_rigid" a pipe.
  if (word == "col") return text[mark] == '_' ? Hint::kPerhapsMesh : Hint::kMesh;
  if (text[mark] == '_') return Hint::kNone;
  return word == "rigid" ? Hint::kRigid : word == "navmesh" ? Hint::kSkip : Hint::kNone;
}

Hint HintOf(const Object& object) {
  const Hint hint = GodotHint(object.name.substr(0, object.name.rfind('[')));  // of an instance
  return hint == Hint::kNone ? GodotHint(object.mesh_name) : hint;
}

bool IsProxy(const Object& object) {
  return std::ranges::any_of(std::array{"UCX_", "UBX_", "UCP_", "USP_"}, [&](const char* prefix) {
    return absl::StartsWith(object.name, prefix);
  });
}

Collider ProxyCollider(const Object& object, const Model& model) {
  const std::vector<Point>& points = model.surfaces[object.surface].points;
  if (!absl::StartsWith(object.name, "USP_") || points.empty()) {
    return {.kind = Collider::kHull, .surface = object.surface, .transform = object.transform};
  }
  const Point center = BoundsOf(points).center();
  double radius = 0;
  for (const Point& point : points) radius = std::max(radius, (point - center).norm());
  return {.kind = Collider::kSphere,
          .top_radius = radius,
          .bottom_radius = radius,
          .transform = object.transform * Transform{.translation = center}};
}

// UCX_chair_01 belongs to "chair_01" or else "chair", and of several, to the nearest. Those whose
// mesh is not in the file gather on the first of them.
std::map<size_t, std::vector<Collider>> GatherProxies(Model& model) {
  std::vector<Object>& objects = model.objects;
  std::map<std::string, std::vector<size_t>> by_name;
  for (size_t i = 0; i < objects.size(); ++i) {
    if (!IsProxy(objects[i])) by_name[objects[i].name].push_back(i);
  }
  std::map<size_t, std::vector<Collider>> proxies;
  for (size_t i = 0; i < objects.size(); ++i) {
    if (!IsProxy(objects[i])) continue;
    const Collider collider = ProxyCollider(objects[i], model);
    std::string name = objects[i].name.substr(4);
    // Blender numbers a copy of both at the very end: UCX_chair_01.001 is for chair.001.
    const size_t dot = name.rfind('.'), bar = name.rfind('_');
    if (dot != std::string::npos && bar < dot && !by_name.contains(name) &&
        by_name.contains(name.substr(0, bar) + name.substr(dot))) {
      name = name.substr(0, bar) + name.substr(dot);
    }
    while (!by_name.contains(name)) {
      const size_t mark = name.find_last_not_of("0123456789");
      if (mark == std::string::npos || mark + 1 == name.size() ||
          (name[mark] != '_' && name[mark] != '.'))
        break;
      name.resize(mark);
    }
    if (by_name.try_emplace(name, 1, i).second) objects[i].name = name;
    const size_t owner = *std::ranges::min_element(by_name[name], {}, [&](size_t j) {
      return (objects[j].transform.translation - objects[i].transform.translation).norm();
    });
    proxies[owner].push_back(collider);
  }
  return proxies;
}

void AddProp(const std::string& name, const Transform& transform, bool dynamic,
             std::vector<Collider> colliders, Model& model) {
  RigidBody& body = model.bodies.emplace_back(
      RigidBody{.name = name, .pose = PoseIn(transform), .colliders = std::move(colliders)});
  body.properties.set_motion(dynamic ? v1::MOTION_DYNAMIC : v1::MOTION_STATIC);
}

// The meshes become one, as a prop's triangles are often sorted into objects by material.
absl::Status MergeProps(const std::string& name, size_t first, Model& model) {
  Surface whole;
  std::vector<Collider> colliders;
  for (size_t i = first; i < model.bodies.size(); ++i) {
    for (const Collider& collider : model.bodies[i].colliders) {
      if (collider.kind != Collider::kMesh) {
        colliders.push_back(collider);
        continue;
      }
      AppendSurface(model.surfaces[collider.surface], collider.transform, whole);
      if (whole.triangles.size() > kMaxTriangles)
        return OverLimit("the merged mesh would have over ", kMaxTriangles, " triangles");
    }
  }
  if (!whole.triangles.empty()) {
    colliders.push_back({.surface = static_cast<uint32_t>(model.surfaces.size())});
    model.surfaces.push_back(std::move(whole));
  }
  model.bodies.resize(first);
  if (!colliders.empty()) AddProp(name, {}, true, std::move(colliders), model);
  return absl::OkStatus();
}

}  // namespace

absl::Status MakeProps(const Options& options, const std::string& name, Model& model) {
  const size_t first = model.bodies.size();
  std::map<size_t, std::vector<Collider>> proxies;
  if (!options.plain) proxies = GatherProxies(model);
  const auto hint_of = [&](const Object& object) {
    return options.plain ? Hint::kNone : HintOf(object);
  };
  // In Godot, what has no suffix is only for show.
  const bool only_marked = std::ranges::any_of(model.objects, [&](const Object& object) {
    return hint_of(object) == Hint::kMesh || hint_of(object) == Hint::kConvex;
  });
  std::vector<Object> meshes;
  for (size_t i = 0; i < model.objects.size(); ++i) {
    Object& object = model.objects[i];
    const Hint hint = hint_of(object);
    const bool dynamic = options.dynamic || hint == Hint::kRigid;
    if (proxies.contains(i)) {
      AddProp(object.name, object.transform, dynamic, std::move(proxies[i]), model);
    } else if (!options.plain && IsProxy(object)) {
      continue;
    } else if (hint == Hint::kSkip || (only_marked && hint == Hint::kNone)) {
      model.notes.Add(
          Quoted(object.name),
          " is left out: by Godot's suffixes it does not collide; --plain takes every mesh");
    } else if ((dynamic || hint == Hint::kConvex) &&
               !model.surfaces[object.surface].triangles.empty()) {
      const Collider::Kind kind = hint == Hint::kConvex ? Collider::kHull : Collider::kMesh;
      AddProp(object.name, object.transform, dynamic,
              {{.kind = kind, .surface = object.surface, .transform = object.transform}}, model);
    } else {
      meshes.push_back(std::move(object));
    }
  }
  model.objects = std::move(meshes);
  return options.dynamic && options.merge ? MergeProps(name, first, model) : absl::OkStatus();
}

}  // namespace taut::importer
