// What an import is asked for, and what it made of the file.
#ifndef TAUT_IMPORTER_REPORT_H_
#define TAUT_IMPORTER_REPORT_H_

#include <cstdint>
#include <string>
#include <vector>

namespace taut::importer {

enum class UpAxis { kX, kY, kZ };

struct Options {
  double scale = 1;             // metres for each of the file's units
  UpAxis up_axis = UpAxis::kY;  // the file's, which is turned to +Y
  bool merge = false;           // one mesh for everything, which has no seams between objects
  uint32_t first_id = 1;        // of bodies, of shapes and of materials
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
  std::vector<std::string> files;  // the file, and those of its buffers
};

}  // namespace taut::importer

#endif  // TAUT_IMPORTER_REPORT_H_
