#include "client/import/layout.h"

#include <array>
#include <cmath>
#include <map>
#include <utility>

#include "client/import/errors.h"
#include "client/import/import_limits.h"
#include "taut/limits.h"

namespace taut::importer {
namespace {

using Eigen::Matrix3d;

// A quarter turn, so that nothing is mirrored.
Matrix3d TurnUpright(UpAxis up) {
  if (up == UpAxis::kZ) return Matrix3d{{1, 0, 0}, {0, 0, 1}, {0, -1, 0}};
  if (up == UpAxis::kX) return Matrix3d{{0, -1, 0}, {1, 0, 0}, {0, 0, 1}};
  return Matrix3d::Identity();
}

// Then no work, and no choice of an origin, goes by points that nothing shows.
void DropUnusedPoints(Surface& surface) {
  std::vector<uint32_t> places(surface.points.size(), UINT32_MAX);
  std::vector<Point> used;
  for (Triangle& triangle : surface.triangles) {
    for (uint32_t& corner : triangle.corners) {
      if (places[corner] == UINT32_MAX) {
        places[corner] = used.size();
        used.push_back(surface.points[corner]);
      }
      corner = places[corner];
    }
  }
  surface.points = std::move(used);
}

// A mirror reverses the corners, so that each triangle still faces out.
void Append(const Surface& surface, const Transform& transform, Surface& whole) {
  const uint32_t first = whole.points.size();
  for (const Point& point : surface.points) whole.points.push_back(transform * point);
  const bool mirrors = transform.linear.determinant() < 0;
  for (Triangle triangle : surface.triangles) {
    for (uint32_t& corner : triangle.corners) corner += first;
    if (mirrors) std::swap(triangle.corners[1], triangle.corners[2]);
    whole.triangles.push_back(triangle);
  }
}

// By Gram-Schmidt. What remains of `linear`, which is scale, shear and mirroring, goes in a shape.
Matrix3d RotationIn(const Matrix3d& linear) {
  const Point x = linear.col(0).normalized();
  const Point across = x.cross(linear.col(1).normalized());
  if (!(across.norm() > 1e-6)) return Matrix3d::Identity();
  Matrix3d rotation;
  rotation << x, across.normalized().cross(x), across.normalized();
  return rotation;
}

// Objects share a shape if their stretches agree to about a millionth, as files hold only floats.
using ShapeKey = std::pair<uint32_t, std::array<double, 9>>;

ShapeKey KeyOf(uint32_t surface, const Matrix3d& stretch) {
  ShapeKey key = {surface, {}};
  for (int column = 0; column < 3; ++column) {
    int exponent = 0;
    // The factor keeps 1, 2 and 0.5 off the boundary between two exponents.
    std::frexp(1.3 * stretch.col(column).cwiseAbs().maxCoeff(), &exponent);
    for (int row = 0; row < 3; ++row) {
      const double steps = std::round(std::ldexp(stretch(row, column), 20 - exponent));
      key.second[3 * column + row] = std::ldexp(steps, exponent - 20);
    }
  }
  return key;
}

class SceneBuilder {
 public:
  SceneBuilder(const Model& model, const Options& options)
      : model_(model), upright_(TurnUpright(options.up_axis)), scale_(options.scale) {}

  absl::Status PlaceMerged(const std::string& name) {
    for (const Object& object : model_.objects) {
      TAUT_RETURN_IF_ERROR(At(Count(object), "merging ", Quoted(object.name)));
    }
    Surface whole;
    for (const Object& object : model_.objects) {
      Append(model_.surfaces[object.surface], ToWorld(object), whole);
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
      Append(model_.surfaces[object.surface], {stretch}, stretched);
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

absl::StatusOr<Layout> LayOut(Model model, const Options& options, const std::string& name) {
  for (Surface& surface : model.surfaces) DropUnusedPoints(surface);
  for (Object& object : model.objects) {
    if (object.name.empty()) object.name = name;
  }
  SceneBuilder builder(model, options);
  if (options.merge) {
    TAUT_RETURN_IF_ERROR(builder.PlaceMerged(name));
  } else {
    for (const Object& object : model.objects) {
      TAUT_RETURN_IF_ERROR(At(builder.Place(object), "object ", Quoted(object.name)));
    }
  }
  Layout layout = std::move(builder).Finish();
  if (!layout.bodies.empty()) return layout;
  if (layout.degenerate_triangles > 0) {
    return Invalid("none of its ", layout.degenerate_triangles,
                   " triangles has any area; check the scale");
  }
  if (model.losses.skinned_meshes > 0) return Invalid("it has no triangles but in skinned meshes");
  if (model.losses.points_and_lines > 0) return Invalid("it has only points and lines");
  return Invalid("it has no triangles to import");
}

}  // namespace taut::importer
