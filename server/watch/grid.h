#ifndef TAUT_SERVER_WATCH_GRID_H_
#define TAUT_SERVER_WATCH_GRID_H_

#include <array>
#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "server/watch/region.h"
#include "taut/types.h"

namespace taut::watch {

// Finds the bodies near a box, so that a region that moves costs nothing for those far from it.
//
// A body is in one cell: that of its origin, on the finest level whose cells it overhangs by
// little. Unlike a tree, this needs no work while a body moves within its cell.
class Grid {
 public:
  using Key = std::array<int32_t, 3>;

  struct Cell {
    int level = -1;  // in no cell
    Key key{};
    bool operator==(const Cell&) const = default;
  };

  // The body lies within `reach` of `origin` along each axis.
  static Cell CellOf(const Position& origin, double reach);

  void Move(BodyId id, const Cell& from, const Cell& to);
  // Visits the bodies of the cells that may touch `box`. `wanted` is given a box that holds all
  // those of a cell, and can pass over it.
  void ForEach(const Box& box, absl::FunctionRef<bool(const Box&)> wanted,
               absl::FunctionRef<void(BodyId)> visit) const;

 private:
  using Level = absl::flat_hash_map<Key, absl::flat_hash_set<BodyId>>;

  std::vector<Level> levels_;
};

}  // namespace taut::watch

#endif  // TAUT_SERVER_WATCH_GRID_H_
