#ifndef TAUT_CLIENT_IMPORT_POLYGON_H_
#define TAUT_CLIENT_IMPORT_POLYGON_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "client/import/model.h"

namespace taut::importer {

// Cuts polygons into triangles by clipping ears. A polygon may be concave or warped, and may run
// back along itself to go round a hole.
class PolygonCutter {
 public:
  // Adds two triangles fewer than there are corners, some perhaps without area.
  absl::Status Cut(std::span<const Point> points, std::span<const uint32_t> polygon,
                   uint32_t material, std::vector<Triangle>& triangles);

  uint64_t tangled_polygons() const { return tangled_polygons_; }

 private:
  struct Corner {
    Eigen::Vector2d at;
    uint32_t previous, next;
    bool clipped = false;
  };

  void Flatten(std::span<const Point> points, std::span<const uint32_t> polygon);
  int Turn(uint32_t corner) const;
  bool IsSpike(uint32_t corner) const;
  bool IsEar(uint32_t corner);

  std::vector<Corner> ring_;
  std::vector<uint32_t> dents_;  // corners that were not convex, which alone can spoil an ear
  uint64_t tests_ = 0;
  uint64_t tangled_polygons_ = 0;
};

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_POLYGON_H_
