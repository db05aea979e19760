#ifndef TAUT_CLIENT_IMPORT_SOLID_H_
#define TAUT_CLIENT_IMPORT_SOLID_H_

#include <cmath>
#include <cstdint>
#include <vector>

#include "Eigen/Geometry"
#include "client/import/hull.h"
#include "client/import/model.h"

namespace taut::importer {

// What a surface encloses: all that a flood from outside cannot reach. So the surface may cross
// itself and have cracks. If it has a real opening, it is a shell without thickness.
class Solid {
 public:
  explicit Solid(const Surface& surface);

  // How far `point` is outside, but at least `floor`. A larger `floor` is quicker.
  double Distance(const Point& point, double floor) const;
  // False within `margin` of the surface.
  bool Contains(const Point& point, double margin) const;

 private:
  enum Voxel : uint8_t { kInside, kShore, kOutside };
  // Its first child follows it.
  struct Node {
    Eigen::AlignedBox3d bounds;
    uint32_t begin = 0, end = 0, second = 0;
  };
  struct Nearest {
    double squared = INFINITY;
    bool is_behind = false;
  };

  void AddNode(uint32_t begin, uint32_t end);
  // Stops at the first facet within sqrt(`enough`).
  void Search(uint32_t index, const Point& point, double enough, Nearest& nearest) const;
  void Flood();
  size_t IndexOf(const Eigen::Array3i& cell) const;
  Voxel VoxelAt(const Point& point) const;

  std::vector<Facet> facets_;
  std::vector<Node> nodes_;
  Point origin_;
  double step_ = 0;
  Eigen::Array3i counts_;
  std::vector<Voxel> voxels_;
};

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_SOLID_H_
