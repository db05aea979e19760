#include "solver/islands/schedule.h"

#include <atomic>
#include <bit>
#include <utility>

#include "solver/core/parallel.h"
#include "solver/islands/substeps.h"
#include "taut/assert.h"

namespace taut {
namespace {

// The lanes of this many bodies and their contacts fit a 512 KB cache. kCellBodies
// decides the order of solving, so changing it changes results.
constexpr uint32_t kBatchBodies = 256;
constexpr uint32_t kCellBodies = 384;

}  // namespace

void Schedule::Build(const State& state, const Islands& islands, std::span<const uint8_t> factors,
                     std::span<const float> stiffness) {
  homes_.resize(state.bodies.slots());
  row_of_.resize(state.bodies.slots());
  PackIslands(islands, factors, stiffness);
  PlaceBodies(state, islands);
  PlaceLinks(islands.links());
  NumberRows();
}

void Schedule::PackIslands(const Islands& islands, std::span<const uint8_t> factors,
                           std::span<const float> stiffness) {
  batches_.clear();
  batch_of_island_.resize(islands.count());
  for (uint32_t island = 0; island < islands.count(); ++island) {
    const uint32_t size = islands.size(island);
    if (size <= kCellBodies) continue;
    batch_of_island_[island] = batches_.size();
    const auto depth = static_cast<uint32_t>(std::bit_width((size - 1) / kCellBodies));
    batches_.push_back({.depth = depth,
                        .body_count = size,
                        .substep_factor = factors[island],
                        .stiffness = stiffness[island]});
  }
  large_batches_ = batches_.size();
  std::array<uint32_t, kMaxSubstepFactor + 1> open;  // the batch that is being filled, by factor
  open.fill(kNone);
  for (uint32_t island = 0; island < islands.count(); ++island) {
    const uint32_t size = islands.size(island);
    if (size == 0 || size > kCellBodies) continue;
    uint32_t own = kNone;
    uint32_t& batch = stiffness[island] < 1 ? own : open[factors[island]];
    if (batch == kNone || batches_[batch].body_count >= kBatchBodies) {
      batch = batches_.size();
      batches_.push_back({.substep_factor = factors[island], .stiffness = stiffness[island]});
    }
    batch_of_island_[island] = batch;
    batches_[batch].body_count += size;
  }
}

void Schedule::PlaceBodies(const State& state, const Islands& islands) {
  uint32_t bodies = 0;
  uint32_t nodes = 0;
  for (Batch& batch : batches_) {
    batch.first_body = bodies;
    batch.first_node = nodes;
    bodies += std::exchange(batch.body_count, 0);
    nodes += batch.node_count();
  }
  bodies_.resize(bodies);
  nodes_.assign(nodes, {});
  for (const uint32_t slot : islands.dynamic_bodies()) {
    Batch& batch = batches_[batch_of_island_[islands.IslandOf(slot)]];
    bodies_[batch.first_body + batch.body_count++] = slot;
  }

  for (uint32_t index = 0; index < batches_.size(); ++index) {
    const Batch& batch = batches_[index];
    if (batch.depth > 0) {
      cutter_.Cut(state, std::span(bodies_).subspan(batch.first_body, batch.body_count),
                  batch.depth);
    }
    for (uint32_t cell = 0; cell < batch.first_leaf(); ++cell) {
      const uint32_t leaf = batch.first_leaf() + cell;
      const uint32_t start = CellCutter::CellStart(cell, batch.body_count, batch.depth);
      Node& node = nodes_[batch.first_node + leaf];
      node.first_body = batch.first_body + start;
      node.body_count = CellCutter::CellStart(cell + 1, batch.body_count, batch.depth) - start;
      for (const uint32_t slot : BodiesOf(node)) homes_[slot] = {batch.first_node, leaf, index};
    }
  }
}

// A counting sort by node and priority, which keeps the order of ids within each.
void Schedule::PlaceLinks(std::span<const Link> links) {
  const uint32_t tasks = TaskCount(links.size(), 2048);
  node_of_link_.resize(links.size());
  tallies_.assign(tasks * nodes_.size(), {});
  ForEachTask(tasks, [&](uint32_t task) {
    CountLinks(ShareOf(links, task, tasks), ShareOf(node_of_link_, task, tasks),
               ShareOf(tallies_, task, tasks));
  });

  uint32_t total = 0;
  for (size_t index = 0; index < nodes_.size(); ++index) {
    Node& node = nodes_[index];
    for (size_t link_kind = 0; link_kind < kLinkKinds; ++link_kind) {
      node.first_link[link_kind] = total;
      for (size_t i = index; i < tallies_.size(); i += nodes_.size()) {
        total += std::exchange(tallies_[i].links[link_kind], total);
        node.fixed_ends += std::exchange(tallies_[i].fixed_ends, 0);
      }
      node.link_count[link_kind] = total - node.first_link[link_kind];
    }
  }

  links_.resize(total);
  ForEachTask(tasks, [&](uint32_t task) {
    const std::span<Tally> places = ShareOf(tallies_, task, tasks);
    const uint32_t* node = ShareOf(node_of_link_, task, tasks).data();
    for (const Link& link : ShareOf(links, task, tasks)) {
      links_[places[*node++].links[static_cast<size_t>(link.link_kind)]++] = link;
    }
  });
}

void Schedule::CountLinks(std::span<const Link> links, std::span<uint32_t> nodes,
                          std::span<Tally> tallies) {
  for (size_t i = 0; i < links.size(); ++i) {
    const Link& link = links[i];
    const Home a = homes_[link.a_is_dynamic ? link.a : link.b];
    const Home b = homes_[link.b_is_dynamic ? link.b : link.a];
    TAUT_ASSERT(a.batch == b.batch);
    const uint32_t above_both = a.leaf >> std::bit_width(a.leaf ^ b.leaf);
    nodes[i] = a.first_node + (link.apart() ? Batch::kBoosted : above_both);
    if (link.direct || link.stabilized || link.stabilized_to_tolerance) {
      std::atomic_ref(batches_[a.batch].edits_poses).store(true, std::memory_order_relaxed);
    }
    Tally& tally = tallies[nodes[i]];
    ++tally.links[static_cast<size_t>(link.link_kind)];
    if (link.link_kind == LinkKind::kJoint && link.a_is_dynamic != link.b_is_dynamic) {
      ++tally.fixed_ends;
    }
  }
}

void Schedule::NumberRows() {
  for (Batch& batch : batches_) {
    for (Node& node : std::span(nodes_).subspan(batch.first_node, batch.node_count())) {
      node.first_row = batch.rows;
      const bool has_links = node.link_count != std::array<uint32_t, kLinkKinds>{};
      const uint32_t used = node.body_count + node.fixed_ends + (has_links ? 1 : 0);
      batch.rows += (used + kMaxLanes - 1) / kMaxLanes * kMaxLanes;
      node.end_row = batch.rows;
      uint32_t row = node.first_row;
      for (const uint32_t slot : BodiesOf(node)) row_of_[slot] = row++;
    }
  }
}

}  // namespace taut
