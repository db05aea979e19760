// What an import is asked for, and what it made of the file.
#ifndef TAUT_IMPORTER_REPORT_H_
#define TAUT_IMPORTER_REPORT_H_

#include <cstdint>
#include <string>
#include <vector>

namespace taut::importer {

enum class UpAxis { kX, kY, kZ, kOfFormat };  // the last is Z for URDF, and Y for the rest

struct Options {
  double scale = 1;                    // metres for each of the file's units
  UpAxis up_axis = UpAxis::kOfFormat;  // the file's, which is turned to +Y
  bool merge = false;                  // one mesh for everything, with no seams between objects
  uint32_t first_id = 1;               // of bodies, of shapes, of constraints and of materials
  bool dynamic = false;                // objects become dynamic bodies, and a robot's root is free
  bool plain = false;                  // physics extensions and the hints in names are ignored
  uint32_t max_hulls = 0;              // for a concave mesh; 0 is 32, or 8 on a jointed robot
  std::vector<std::string> package_path;  // directories that hold a robot's ROS packages
};

struct NamedBody {
  uint32_t id = 0;
  std::string name;
  uint32_t shape = 0;
  uint32_t triangles = 0;
};

struct NamedMaterial {
  uint32_t id = 0;
  std::string name;
};

struct NamedConstraint {
  uint32_t id = 0;
  std::string name;
  // What a URDF file allows the joint's drive, or else 0. The scene has no place for them.
  double max_force = 0;  // N or N m
  double max_speed = 0;  // m/s or rad/s
};

// The convex hulls that stand for a body's meshes.
struct HullFit {
  uint32_t body = 0;
  uint32_t hulls = 0;
  double error = 0;  // m that they stand out from a mesh, or a mesh from them
};

// What did not reach the scene as the file gave it.
struct Losses {
  uint64_t degenerate_triangles = 0;
  uint64_t points_and_lines = 0;  // OBJ statements, or glTF primitives
  uint64_t skinned_meshes = 0;
  uint64_t tangled_polygons = 0;  // which cross themselves, so that their triangles overlap
};

// Names are in UTF-8, may repeat, and may hold control characters.
struct Report {
  std::vector<NamedBody> bodies;         // in the scene's order
  std::vector<NamedMaterial> materials;  // those that a triangle has, by id
  Losses losses;
  std::vector<std::string> files;            // the file, and those of its buffers and meshes
  std::vector<NamedConstraint> constraints;  // in the scene's order
  std::vector<HullFit> hull_fits;
  std::vector<std::string> notes;  // for people: what else was left out or changed
};

}  // namespace taut::importer

#endif  // TAUT_IMPORTER_REPORT_H_
