// Reads the polygons of a COLLADA file's scene, as ROS does for a link's mesh: `unit` counts, and
// `up_axis` does not.
#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <utility>

#include "Eigen/Geometry"
#include "absl/strings/str_split.h"
#include "client/import/errors.h"
#include "client/import/import_limits.h"
#include "client/import/parse_number.h"
#include "client/import/polygon.h"
#include "client/import/readers.h"
#include "client/import/xml.h"

namespace taut::importer {
namespace {

absl::Status BlameElement(const absl::Status& status, const TiXmlElement& element) {
  return At(status, "line ", element.Row(), ": <", element.ValueStr(), ">");
}

absl::Status ReadNumbers(const TiXmlElement* element, std::vector<double>& numbers) {
  if (element == nullptr || element->GetText() == nullptr) return absl::OkStatus();
  for (const absl::string_view word :
       absl::StrSplit(element->GetText(), absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty())) {
    TAUT_RETURN_IF_ERROR(ParseNumber(word, numbers.emplace_back()));
  }
  return absl::OkStatus();
}

absl::Status ApplyTransform(const TiXmlElement& element, Transform& transform) {
  const std::string& kind = element.ValueStr();
  if (kind == "lookat" || kind == "skew") return Invalid("it cannot be read");
  const size_t count = kind == "matrix"                         ? 16
                       : kind == "rotate"                       ? 4
                       : kind == "translate" || kind == "scale" ? 3
                                                                : 0;
  if (count == 0) return absl::OkStatus();
  std::vector<double> numbers;
  TAUT_RETURN_IF_ERROR(ReadNumbers(&element, numbers));
  if (numbers.size() != count) return Invalid("it must have ", count, " numbers");
  const Point vector(numbers.data());
  Transform step;
  if (kind == "translate") step.translation = vector;
  if (kind == "scale") step.linear = vector.asDiagonal();
  if (kind == "rotate")
    step.linear =
        Eigen::AngleAxisd(numbers[3] * std::numbers::pi / 180, vector.normalized()).matrix();
  if (kind == "matrix") {
    const Eigen::Matrix4d matrix = Eigen::Matrix4d(numbers.data()).transpose();
    step = {matrix.topLeftCorner<3, 3>(), matrix.topRightCorner<3, 1>()};
  }
  transform = transform * step;
  return absl::OkStatus();
}

class ColladaReader {
 public:
  absl::StatusOr<Model> Read(TiXmlElement& root) && {
    Index(root);
    Transform unit;
    const std::string meter =
        AttributeOf(TiXmlHandle(&root).FirstChild("asset").FirstChild("unit").ToElement(), "meter");
    double scale = 1;
    if (!meter.empty()) TAUT_RETURN_IF_ERROR(At(ParseNumber(meter, scale), "<unit>"));
    unit.linear *= scale;
    TiXmlElement* scene =
        Find(TiXmlHandle(&root).FirstChild("scene").FirstChild("instance_visual_scene").ToElement(),
             "url");
    if (scene == nullptr) return Invalid("it has no COLLADA scene");
    TAUT_RETURN_IF_ERROR(Visit(*scene, unit, 0));
    return std::move(model_);
  }

 private:
  void Index(TiXmlElement& element) {
    if (element.Attribute("id") != nullptr)
      ids_.emplace(std::pair(element.ValueStr(), "#" + AttributeOf(&element, "id")), &element);
    for (TiXmlElement* child : ChildrenOf(&element)) Index(*child);
  }

  // By kind too, as exporters give a node and its geometry one id.
  TiXmlElement* Find(const TiXmlElement* user, const char* attribute, std::string kind = "") const {
    if (user == nullptr) return nullptr;
    if (kind.empty()) kind = user->ValueStr().substr(sizeof "instance");
    const auto entry = ids_.find({kind, AttributeOf(user, attribute)});
    return entry == ids_.end() ? nullptr : entry->second;
  }

  absl::Status Visit(TiXmlElement& node, Transform transform, int depth) {
    if (depth > kMaxXmlDepth)
      return OverLimit("its nodes may nest at most ", kMaxXmlDepth, " deep");
    for (TiXmlElement* child : ChildrenOf(&node)) {
      if (++visits_ > kMaxNodeVisits)
        return OverLimit("its scene may have at most ", kMaxNodeVisits, " elements");
      const std::string& kind = child->ValueStr();
      TAUT_RETURN_IF_ERROR(BlameElement(ApplyTransform(*child, transform), *child));
      if (kind == "instance_controller") ++model_.losses.skinned_meshes;
      if (kind != "node" && kind != "instance_node" && kind != "instance_geometry") continue;
      TiXmlElement* target = kind == "node" ? child : Find(child, "url");
      if (target == nullptr) return BlameElement(Invalid("its url is not in the file"), *child);
      TAUT_RETURN_IF_ERROR(kind == "instance_geometry" ? AddGeometry(*target, transform)
                                                       : Visit(*target, transform, depth + 1));
    }
    return absl::OkStatus();
  }

  absl::Status AddGeometry(TiXmlElement& geometry, const Transform& transform) {
    const auto [entry, is_new] = surfaces_.try_emplace(&geometry, model_.surfaces.size());
    model_.objects.push_back({.surface = entry->second, .transform = transform});
    if (!is_new) return absl::OkStatus();
    Surface& surface = model_.surfaces.emplace_back();
    TiXmlElement* mesh = geometry.FirstChildElement("mesh");
    if (mesh == nullptr) return BlameElement(Invalid("it has no <mesh>"), geometry);
    std::vector<double> numbers;
    for (const TiXmlElement* input : ChildrenOf(mesh->FirstChildElement("vertices"), "input")) {
      const TiXmlElement* source = Find(input, "source", "source");
      if (AttributeOf(input, "semantic") != "POSITION" || source == nullptr || !numbers.empty())
        continue;
      TAUT_RETURN_IF_ERROR(
          BlameElement(ReadNumbers(source->FirstChildElement("float_array"), numbers), *source));
    }
    vertices_ += numbers.size() / 3;
    if (vertices_ > kMaxVertices)
      return OverLimit("a file may have at most ", kMaxVertices, " vertices");
    for (size_t i = 0; i + 2 < numbers.size(); i += 3) surface.points.emplace_back(&numbers[i]);
    for (TiXmlElement* faces : ChildrenOf(mesh))
      TAUT_RETURN_IF_ERROR(BlameElement(AddFaces(*faces, surface), *faces));
    return absl::OkStatus();
  }

  absl::Status AddFaces(TiXmlElement& faces, Surface& surface) {
    const std::string& kind = faces.ValueStr();
    if (kind == "lines" || kind == "linestrips") ++model_.losses.points_and_lines;
    if (kind == "tristrips" || kind == "trifans" || faces.FirstChildElement("ph") != nullptr) {
      return Invalid("strips, fans and holes cannot be read; export triangles");
    }
    if (kind != "triangles" && kind != "polylist" && kind != "polygons") return absl::OkStatus();
    size_t stride = 1, offset = 0;
    for (const TiXmlElement* input : ChildrenOf(&faces, "input")) {
      uint32_t own = 0;
      if (!absl::SimpleAtoi(AttributeOf(input, "offset"), &own))
        return Invalid("an <input> has no offset");
      stride = std::max(stride, own + size_t{1});
      if (AttributeOf(input, "semantic") == "VERTEX") offset = own;
    }
    std::vector<double> sizes;
    TAUT_RETURN_IF_ERROR(ReadNumbers(faces.FirstChildElement("vcount"), sizes));
    for (const TiXmlElement* list : ChildrenOf(&faces, "p")) {
      std::vector<double> numbers;
      TAUT_RETURN_IF_ERROR(ReadNumbers(list, numbers));
      std::vector<uint32_t> corners;
      for (size_t i = offset; i < numbers.size(); i += stride) {
        if (numbers[i] < 0 || numbers[i] >= surface.points.size())
          return Invalid("there is no vertex ", numbers[i]);
        corners.push_back(numbers[i]);
      }
      if (kind == "triangles") sizes.assign((corners.size() + 2) / 3, 3);
      if (kind == "polygons") sizes.assign(1, corners.size());
      TAUT_RETURN_IF_ERROR(AddPolygons(corners, sizes, surface));
    }
    return absl::OkStatus();
  }

  absl::Status AddPolygons(std::span<const uint32_t> corners, const std::vector<double>& sizes,
                           Surface& surface) {
    for (const double number : sizes) {
      if (number < 3 || number > corners.size())
        return Invalid("its corners do not make whole polygons");
      const auto size = static_cast<size_t>(number);
      triangles_ += size - 2;
      if (triangles_ > kMaxTriangles)
        return OverLimit("a file may have at most ", kMaxTriangles, " triangles");
      TAUT_RETURN_IF_ERROR(
          cutter_.Cut(surface.points, corners.first(size), kNoMaterial, surface.triangles));
      corners = corners.subspan(size);
    }
    return corners.empty() ? absl::OkStatus() : Invalid("its corners do not make whole polygons");
  }

  Model model_;
  std::map<std::pair<std::string, std::string>, TiXmlElement*> ids_;
  std::map<const TiXmlElement*, uint32_t> surfaces_;
  PolygonCutter cutter_;
  size_t visits_ = 0, vertices_ = 0, triangles_ = 0;
};

}  // namespace

absl::StatusOr<Model> ReadCollada(const std::string& text) {
  TiXmlDocument document;
  TAUT_RETURN_IF_ERROR(ParseXml(text, document));
  return ColladaReader().Read(*document.RootElement());
}

}  // namespace taut::importer
