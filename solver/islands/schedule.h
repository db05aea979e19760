// Divides a tick's bodies and links into work for threads. It depends on the scene alone.
//
// Small islands are packed into batches that fit a core's cache; one thread takes a batch through
// the whole tick. A large island is a batch of its own, cut into cells at the leaves of a binary
// tree. A link belongs to the lowest node above both its bodies, so the nodes of one level share no
// body and can run at once.
#ifndef TAUT_SOLVER_ISLANDS_SCHEDULE_H_
#define TAUT_SOLVER_ISLANDS_SCHEDULE_H_

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "solver/islands/cells.h"
#include "solver/islands/islands.h"

namespace taut {

struct Node {
  uint32_t first_body = 0, body_count = 0;  // only a leaf has bodies
  std::array<uint32_t, kLinkKinds> first_link = {}, link_count = {};
  // Its rows are its bodies, then a copy of the fixed body for each joint to one, then spares.
  uint32_t fixed_ends = 0;
  uint32_t first_row = 0, end_row = 0;
};

struct Batch {
  // Node 1 is the root, and node n has the children 2n and 2n + 1. Node 0 takes the links that
  // are boosted, ranked or direct, wherever they are, so that their extra work needs no barrier.
  static constexpr uint32_t kBoosted = 0;
  uint32_t node_count() const { return 2U << depth; }
  uint32_t first_leaf() const { return 1U << depth; }

  uint32_t depth = 0;
  uint32_t first_node = 0;
  uint32_t first_body = 0, body_count = 0;
  uint32_t rows = 0;
  int substep_factor = 1;    // of all its islands
  float stiffness = 1;       // likewise
  bool edits_poses = false;  // it has direct or stabilized links
};

class Schedule {
 public:
  // By island: `factors` is on the world's sub-steps, and `stiffness` on what those give its
  // joints.
  void Build(const State& state, const Islands& islands, std::span<const uint8_t> factors,
             std::span<const float> stiffness);

  // The large ones come first.
  std::span<const Batch> batches() const { return batches_; }
  uint32_t large_batches() const { return large_batches_; }

  std::span<const Node> NodesOf(const Batch& batch) const {
    return std::span(nodes_).subspan(batch.first_node, batch.node_count());
  }
  std::span<const uint32_t> BodiesOf(const Node& node) const {
    return std::span(bodies_).subspan(node.first_body, node.body_count);
  }
  std::span<const Link> LinksOf(const Node& node, LinkKind link_kind) const {
    const auto index = static_cast<size_t>(link_kind);
    return std::span(links_).subspan(node.first_link[index], node.link_count[index]);
  }
  uint32_t RowOf(uint32_t slot) const { return row_of_[slot]; }

 private:
  // A body's place in its batch's tree.
  struct Home {
    uint32_t first_node = 0;
    uint32_t leaf = 0;
    uint32_t batch = 0;
  };

  // What one task has for one node: first how many links, then where the next goes.
  struct Tally {
    std::array<uint32_t, kLinkKinds> links = {};
    uint32_t fixed_ends = 0;
  };

  void PackIslands(const Islands& islands, std::span<const uint8_t> factors,
                   std::span<const float> stiffness);
  void PlaceBodies(const State& state, const Islands& islands);
  void PlaceLinks(std::span<const Link> links);
  void CountLinks(std::span<const Link> links, std::span<uint32_t> nodes, std::span<Tally> tallies);
  void NumberRows();

  std::vector<Batch> batches_;
  uint32_t large_batches_ = 0;
  std::vector<Node> nodes_;
  std::vector<uint32_t> bodies_;
  std::vector<Link> links_;
  std::vector<Home> homes_;       // by slot
  std::vector<uint32_t> row_of_;  // by slot
  std::vector<uint32_t> batch_of_island_, node_of_link_;
  std::vector<Tally> tallies_;  // by task, then by node
  CellCutter cutter_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_ISLANDS_SCHEDULE_H_
