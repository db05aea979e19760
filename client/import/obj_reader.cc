// Each pair of an object and a group becomes a surface, however often the file returns to it.
#include <map>
#include <optional>
#include <span>
#include <utility>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/import/errors.h"
#include "client/import/import_limits.h"
#include "client/import/obj_lines.h"
#include "client/import/polygon.h"
#include "client/import/readers.h"
#include "taut/limits.h"

namespace taut::importer {
namespace {

class ObjReader {
 public:
  explicit ObjReader(absl::string_view text) : lines_(text) {}

  absl::StatusOr<Model> Read() && {
    while (!lines_.AtEnd()) {
      const absl::StatusOr<ObjStatement> statement = lines_.Next();
      TAUT_RETURN_IF_ERROR(
          At(statement.ok() ? Take(*statement) : statement.status(), "line ", lines_.line()));
    }
    TAUT_RETURN_IF_ERROR(CutFaces());
    DistributePoints();
    return std::move(model_);
  }

 private:
  struct Face {
    size_t line;
    uint32_t corners, surface, material;
  };

  // No .mtl file is opened: it says nothing about physics, and `usemtl` gives the name.
  absl::Status Take(const ObjStatement& statement) {
    switch (statement.kind) {
      case ObjStatement::kVertex:
        return AddVertex(statement.position);
      case ObjStatement::kFace:
        return AddFace(statement.corners);
      case ObjStatement::kObject:
        BeginObject(std::string(statement.name));
        break;
      case ObjStatement::kGroup:
        BeginGroup(absl::StrJoin(
            absl::StrSplit(statement.name, absl::ByAnyChar(" \t"), absl::SkipEmpty()), " "));
        break;
      case ObjStatement::kMaterial:
        UseMaterial(std::string(statement.name));
        break;
      case ObjStatement::kPointOrLine:
        ++model_.losses.points_and_lines;
        break;
      case ObjStatement::kIrrelevant:
        break;
    }
    return absl::OkStatus();
  }

  void BeginObject(std::string name) {
    object_ = std::move(name);
    BeginGroup("");
  }

  void BeginGroup(std::string name) {
    group_ = std::move(name);
    surface_.reset();
  }

  void UseMaterial(const std::string& name) {
    material_ = kNoMaterial;
    if (name.empty() || name == "(null)") return;  // as Blender writes for none
    const auto [entry, is_new] = materials_.try_emplace(name, materials_.size());
    if (is_new) model_.materials.push_back(name);
    material_ = entry->second;
  }

  uint32_t CurrentSurface() {
    if (surface_) return *surface_;
    const std::string name = object_.empty()                       ? group_
                             : group_.empty() || group_ == object_ ? object_
                                                                   : object_ + "/" + group_;
    const auto [entry, is_new] = surfaces_.try_emplace(name, surfaces_.size());
    if (is_new) model_.objects.push_back({.name = name, .surface = entry->second});
    return surface_.emplace(entry->second);
  }

  absl::Status AddVertex(const Point& position) {
    if (points_.size() == kMaxVertices) {
      return OverLimit("a file may have at most ", kMaxVertices, " vertices");
    }
    points_.push_back(position);
    return absl::OkStatus();
  }

  absl::Status AddFace(std::span<const int32_t> corners) {
    triangles_ += corners.size() - 2;
    if (triangles_ > kMaxTriangles) {
      return OverLimit("a file may have at most ", kMaxTriangles, " triangles");
    }
    const int64_t count = points_.size();
    for (const int64_t index : corners) {
      if (index == 0) return Invalid("there is no vertex 0, as they count from 1");
      if (index < -count) return Invalid("there is no vertex ", index, ", with ", count, " so far");
      corners_.push_back(index < 0 ? count + index : index - 1);
    }
    faces_.push_back(
        {lines_.line(), static_cast<uint32_t>(corners.size()), CurrentSurface(), material_});
    if (surfaces_.size() > limits::kMaxBodies) {
      return OverLimit("a file may have at most ", limits::kMaxBodies, " objects");
    }
    return absl::OkStatus();
  }

  // Only at the end, as a face may come before its vertices.
  absl::Status CutFaces() {
    model_.surfaces.resize(surfaces_.size());
    PolygonCutter cutter;
    std::span<const uint32_t> rest = corners_;
    for (const Face& face : faces_) {
      const std::span<const uint32_t> polygon = rest.first(face.corners);
      rest = rest.subspan(face.corners);
      for (const uint32_t index : polygon) {
        if (index < points_.size()) continue;
        return Invalid("line ", face.line, ": there is no vertex ", index + 1, ", as the file has ",
                       points_.size());
      }
      std::vector<Triangle>& triangles = model_.surfaces[face.surface].triangles;
      TAUT_RETURN_IF_ERROR(
          At(cutter.Cut(points_, polygon, face.material, triangles), "line ", face.line));
    }
    model_.losses.tangled_polygons = cutter.tangled_polygons();
    return absl::OkStatus();
  }

  // The file has one list of vertices. Each surface gets those that it uses.
  void DistributePoints() {
    struct Copy {
      const Surface* owner = nullptr;
      uint32_t index = 0;
    };
    std::vector<Copy> copies(points_.size());
    for (Surface& surface : model_.surfaces) {
      for (Triangle& triangle : surface.triangles) {
        for (uint32_t& corner : triangle.corners) {
          if (copies[corner].owner != &surface) {
            copies[corner] = {&surface, static_cast<uint32_t>(surface.points.size())};
            surface.points.push_back(points_[corner]);
          }
          corner = copies[corner].index;
        }
      }
    }
  }

  ObjLines lines_;
  Model model_;
  std::vector<Point> points_;
  std::vector<uint32_t> corners_;  // of all faces in turn
  std::vector<Face> faces_;
  size_t triangles_ = 0;
  std::map<std::string, uint32_t> surfaces_, materials_;

  std::string object_, group_;
  std::optional<uint32_t> surface_;  // of those two, once it has a face
  uint32_t material_ = kNoMaterial;
};

}  // namespace

absl::StatusOr<Model> ReadObj(absl::string_view text) { return ObjReader(text).Read(); }

}  // namespace taut::importer
