#include "client/import/layout.h"

#include <map>
#include <utility>

#include "client/import/errors.h"
#include "client/import/import_limits.h"
#include "client/import/placing.h"
#include "taut/limits.h"

namespace taut::importer {
namespace {

using Eigen::Matrix3d;

class SceneBuilder {
 public:
  SceneBuilder(const Model& model, const Options& options)
      : model_(model), upright_(TurnUpright(model.up_axis)), scale_(options.scale) {}

  absl::Status PlaceMerged(const std::string& name) {
    for (const Object& object : model_.objects) {
      TAUT_RETURN_IF_ERROR(At(Count(object), "merging ", Quoted(object.name)));
    }
    Surface whole;
    for (const Object& object : model_.objects) {
      AppendSurface(model_.surfaces[object.surface], ToWorld(object), whole);
    }
    const absl::StatusOr<Shapes> shapes = AddShapes(whole);
    return At(shapes.ok() ? AddBodies(name, *shapes, {}) : shapes.status(), "the merged mesh");
  }

  absl::Status Place(const Object& object) {
    const Transform world = ToWorld(object);
    if (!world.linear.allFinite()) return Invalid("its transform is not finite");
    // The shape is turned upright too, so an object that the file does not turn has no rotation.
    const Matrix3d rotation = RotationIn(world.linear * upright_.transpose());
    const Matrix3d stretch = rotation.transpose() * world.linear;
    const auto [entry, is_new] = shared_.try_emplace(KeyOf(object.surface, stretch));
    if (is_new) {
      TAUT_RETURN_IF_ERROR(Count(object));
      Surface stretched;
      AppendSurface(model_.surfaces[object.surface], {stretch}, stretched);
      const absl::StatusOr<Shapes> shapes = AddShapes(stretched);
      TAUT_RETURN_IF_ERROR(shapes.status());
      entry->second = {*shapes, stretch};
    }
    const auto& [shapes, shared_stretch] = entry->second;
    Transform pose = {rotation, world.translation};
    // A millionth matters to a mesh that lies kilometres from its node.
    if (!shapes.origin.isZero()) {
      const Point& landmark = model_.surfaces[object.surface].points[0];
      pose.translation += rotation * ((stretch - shared_stretch) * landmark);
    }
    return AddBodies(object.name, shapes, pose);
  }

  Layout Finish() && { return std::move(layout_); }

 private:
  struct Shapes {
    size_t first = 0, end = 0;
    Point origin = Point::Zero();
  };

  Transform ToWorld(const Object& object) const {
    return Transform{scale_ * upright_} * object.transform;
  }

  absl::Status Count(const Object& object) {
    triangles_ += model_.surfaces[object.surface].triangles.size();
    if (triangles_ <= kMaxTriangles) return absl::OkStatus();
    return OverLimit("the shapes would have over ", kMaxTriangles,
                     " triangles, as each merged or differently scaled copy of a mesh counts");
  }

  absl::StatusOr<Shapes> AddShapes(const Surface& surface) {
    absl::StatusOr<CleanSurface> clean = Clean(surface);
    TAUT_RETURN_IF_ERROR(clean.status());
    layout_.degenerate_triangles += clean->degenerate_triangles;
    const size_t first = layout_.meshes.size();
    for (CleanMesh& mesh : clean->meshes) layout_.meshes.push_back(std::move(mesh));
    if (layout_.meshes.size() > limits::kMaxShapes) {
      return OverLimit("a scene may have at most ", limits::kMaxShapes, " shapes; merge them");
    }
    return Shapes{first, layout_.meshes.size(), clean->origin};
  }

  absl::Status AddBodies(const std::string& name, const Shapes& shapes, const Transform& pose) {
    const Point position = pose * shapes.origin;
    for (size_t mesh = shapes.first; mesh < shapes.end; ++mesh) {
      if (!(position.array().abs() <= limits::kMaxDistance).all()) {
        return OverLimit("it is over ", limits::kMaxDistance,
                         " m from the origin; check the scale");
      }
      if (layout_.bodies.size() == limits::kMaxBodies) {
        return OverLimit("a scene may have at most ", limits::kMaxBodies, " bodies");
      }
      layout_.bodies.push_back(
          {name, static_cast<uint32_t>(mesh), position, Eigen::Quaterniond(pose.linear)});
    }
    return absl::OkStatus();
  }

  const Model& model_;
  Matrix3d upright_;
  double scale_;
  Layout layout_;
  std::map<ShapeKey, std::pair<Shapes, Matrix3d>> shared_;  // with the stretch that they were given
  size_t triangles_ = 0;
};

}  // namespace

absl::StatusOr<Layout> LayOut(const Model& model, const Options& options, const std::string& name) {
  SceneBuilder builder(model, options);
  if (options.merge) {
    TAUT_RETURN_IF_ERROR(builder.PlaceMerged(name));
  } else {
    for (const Object& object : model.objects) {
      TAUT_RETURN_IF_ERROR(At(builder.Place(object), "object ", Quoted(object.name)));
    }
  }
  return std::move(builder).Finish();
}

}  // namespace taut::importer
