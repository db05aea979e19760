// Colours a node's links so that no two of a colour share a body, and packs each colour into
// bundles. Colours decide the order of solving, and follow from ids alone. How a colour is packed
// cannot matter, so it may depend on the number of lanes.
#ifndef TAUT_SOLVER_STEP_BUNDLER_H_
#define TAUT_SOLVER_STEP_BUNDLER_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "solver/islands/components.h"
#include "solver/islands/schedule.h"
#include "solver/step/kernel_table.h"

namespace taut {

// Consecutive bundles that one kernel call solves.
struct Run {
  LinkKind link_kind;
  LinkQuality quality;
  uint32_t first, count;
};

// A node, ready for the kernels.
struct NodeLanes {
  std::span<const Bundle> BundlesOf(const Run& run) const {
    return std::span(bundles).subspan(run.first, run.count);
  }
  std::byte* body_lanes() { return reinterpret_cast<std::byte*>(memory.data()); }

  std::vector<Run> runs;  // by priority, then by grade
  std::vector<Bundle> bundles;
  std::vector<LaneBlock> memory;  // the bodies' lanes, then the bundles'
  uint32_t manifolds = 0;
  bool bounces = false;
  std::vector<ContactSite> impacts;  // that the coming sub-step may have
  std::vector<Suspect> suspects;
};

class Bundler {
 public:
  // Also fills in the node's part of `row_slots`, which has an entry for each row of the
  // batch. It leaves out the links that the direct solver has.
  void Build(const State& state, const Kernels& kernels, const Schedule& schedule, const Node& node,
             const Components& components, std::span<uint32_t> row_slots, NodeLanes& lanes);

 private:
  struct Entry {
    uint32_t item, a, b;
    uint32_t variant;
    uint32_t color;
    uint32_t kind;  // a small number that stands for the variant
    bool yields;
    bool own_tolerance = false;
    bool stabilized = false, stabilized_to_tolerance = false, struck = false, belt = false;
  };

  void FindQualities(std::span<const Link> links, const Components& components);
  void AddJoint(const State& state, const Link& link, uint32_t a, uint32_t b);
  void AddManifolds(const State& state, const Link& link, uint32_t a, uint32_t b, NodeLanes& lanes);
  uint32_t TakeColor(uint32_t a, uint32_t b, uint64_t barred = 0);
  void SortEntries(LinkKind link_kind);
  void Pack(LinkKind link_kind, uint32_t lane_count, uint32_t spare_row, NodeLanes& lanes) const;

  std::vector<uint64_t> colors_taken_;  // by row; all zero between runs
  std::vector<Entry> entries_, sorted_;
  std::vector<LinkQuality> qualities_;
  std::vector<Signature> signatures_;
  std::vector<uint32_t> starts_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_STEP_BUNDLER_H_
