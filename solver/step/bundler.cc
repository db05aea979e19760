#include "solver/step/bundler.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "solver/core/prefetch.h"
#include "taut/assert.h"

namespace taut {
namespace {

// For a body with more links than there are colours. Each such link gets a bundle to itself.
constexpr uint32_t kOverflowColor = 64;
// The manifolds that turn keep out of these. They are few and dear, and fill their bundles only in
// colours of their own.
constexpr uint64_t kStraightColors = (uint64_t{1} << 24) - 1;
constexpr size_t kLinksAhead = 8;
constexpr Bundle kBlankBundle =
    {};  // copying it is quicker than the `rep stos` that would clear one

void PrefetchItem(const State& state, const Link& link) {
  if (link.link_kind == LinkKind::kJoint) {
    Prefetch(state.joints[link.item].signature);
  } else {
    Prefetch(state.manifolds[link.item]);
  }
}

// Manifolds with fewer points fill up the bundles of those with more; joints must be alike.
bool MayShareBundle(LinkKind link_kind, uint32_t variant, uint32_t other) {
  if (link_kind == LinkKind::kJoint) return variant == other;
  return variant / kTurningVariant == other / kTurningVariant;
}

// Or one lane's store would overwrite another's.
[[maybe_unused]] bool SharesNoBody(const Bundle& bundle, LinkKind link_kind) {
  const bool two_rows = link_kind != LinkKind::kFixedContact;
  for (uint32_t i = 0; i < bundle.count; ++i) {
    for (uint32_t j = 0; j < i; ++j) {
      const auto has = [&](uint32_t row) {
        return bundle.b[j] == row || (two_rows && bundle.a[j] == row);
      };
      if (has(bundle.b[i]) || (two_rows && has(bundle.a[i]))) return false;
    }
  }
  return true;
}

void AssignMemory(const Kernels& kernels, const Node& node, NodeLanes& lanes) {
  const size_t body_bytes = (node.end_row - node.first_row) * kernels.bodies.bytes_per_row;
  size_t bytes = body_bytes;
  for (const Run& run : lanes.runs) {
    for (const Bundle& bundle : lanes.BundlesOf(run)) {
      bytes += kernels[run.link_kind].bytes_per_bundle(bundle.variant);
    }
  }
  lanes.memory.resize(std::max(lanes.memory.size(), bytes / sizeof(LaneBlock) + 1));
  std::byte* next = lanes.body_lanes() + body_bytes;
  for (const Run& run : lanes.runs) {
    for (Bundle& bundle : std::span(lanes.bundles).subspan(run.first, run.count)) {
      bundle.lanes = next;
      next += kernels[run.link_kind].bytes_per_bundle(bundle.variant);
    }
  }
}

}  // namespace

void Bundler::Build(const State& state, const Kernels& kernels, const Schedule& schedule,
                    const Node& node, const Components& components, std::span<uint32_t> row_slots,
                    NodeLanes& lanes) {
  std::fill(row_slots.begin() + node.first_row, row_slots.begin() + node.end_row, kWorldSlot);
  std::ranges::copy(schedule.BodiesOf(node), row_slots.begin() + node.first_row);
  colors_taken_.resize(std::max(colors_taken_.size(), row_slots.size()));
  lanes.runs.clear();
  lanes.bundles.clear();
  lanes.manifolds = 0;
  lanes.bounces = false;

  uint32_t next_row = node.first_row + node.body_count;
  const auto joint_row = [&](uint32_t slot, bool is_dynamic) {
    if (is_dynamic) return schedule.RowOf(slot);
    row_slots[next_row] = slot;
    TAUT_ASSERT(next_row + 1 < node.end_row);  // the last row is the spare
    return next_row++;
  };
  for (const LinkKind link_kind :
       {LinkKind::kJoint, LinkKind::kDynamicContact, LinkKind::kFixedContact}) {
    const std::span<const Link> links = schedule.LinksOf(node, link_kind);
    FindQualities(links, components);
    for (const LinkQuality quality : qualities_) {
      entries_.clear();
      const auto add = [&](const Link& link) {
        if (link.quality != quality || components.Solves(link)) return;
        if (link_kind == LinkKind::kJoint) {
          const uint32_t a = joint_row(link.a, link.a_is_dynamic);
          AddJoint(state, link, a, joint_row(link.b, link.b_is_dynamic));
        } else {
          const uint32_t a = link.a_is_dynamic ? schedule.RowOf(link.a) : link.a;
          AddManifolds(state, link, a, schedule.RowOf(link.b), lanes);
        }
      };
      ForEachPrefetched(
          links, kLinksAhead, [&](const Link& link) { PrefetchItem(state, link); }, add);
      SortEntries(link_kind);
      const auto first = static_cast<uint32_t>(lanes.bundles.size());
      Pack(link_kind, kernels.bodies.lane_count, node.end_row - 1, lanes);
      lanes.runs.push_back(
          {link_kind, quality, first, static_cast<uint32_t>(lanes.bundles.size()) - first});
    }
  }
  AssignMemory(kernels, node, lanes);
}

void Bundler::FindQualities(std::span<const Link> links, const Components& components) {
  qualities_.clear();
  for (const Link& link : links) {
    if ((!qualities_.empty() && link.quality == qualities_.back()) || components.Solves(link))
      continue;
    const auto place = std::lower_bound(qualities_.begin(), qualities_.end(), link.quality);
    if (place == qualities_.end() || *place != link.quality) qualities_.insert(place, link.quality);
  }
}

uint32_t Bundler::TakeColor(uint32_t a, uint32_t b, uint64_t barred) {
  const uint64_t taken = colors_taken_[a] | colors_taken_[b] | barred;
  const uint64_t lowest_free = ~taken & (taken + 1);
  colors_taken_[a] |= lowest_free;
  colors_taken_[b] |= lowest_free;
  return std::countr_one(taken);
}

void Bundler::AddJoint(const State& state, const Link& link, uint32_t a, uint32_t b) {
  const Joint& joint = state.joints[link.item];
  const Signature signature = joint.signature;
  if (signature != 0) Prefetch(state.atoms[joint.first_atom]);
  if (signature != SignatureOf(AtomKind::kPoint)) Prefetch(joint.frame_a);
  const auto kind =
      static_cast<uint32_t>(std::ranges::find(signatures_, signature) - signatures_.begin());
  if (kind == signatures_.size()) signatures_.push_back(signature);
  entries_.push_back({link.item, a, b, signature, TakeColor(a, b), kind, joint.flags.breakable,
                      joint.flags.grouped || joint.flags.mending, link.stabilized,
                      link.stabilized_to_tolerance});
}

void Bundler::AddManifolds(const State& state, const Link& link, uint32_t a, uint32_t b,
                           NodeLanes& lanes) {
  for (uint32_t slot = link.item; slot != kNone; slot = state.manifolds[slot].next) {
    const Manifold& manifold = state.manifolds[slot];
    const bool turns = manifold.turns();
    const uint32_t color = TakeColor(link.a_is_dynamic ? a : b, b, turns ? kStraightColors : 0);
    const uint32_t variant = manifold.count + (turns ? kTurningVariant : 0);
    const uint32_t kind = (turns ? 2 : 1) * kMaxManifoldPoints - manifold.count;
    const bool has_impacts = manifold.restitution > 0 || link.struck;
    entries_.push_back({slot, a, b, variant, color, kind, has_impacts});
    entries_.back().struck = link.struck;
    entries_.back().belt =
        state.feature_counts.belts > 0 && (state.bodies[link.a].belt || state.bodies[link.b].belt);
    lanes.bounces |= has_impacts;
    ++lanes.manifolds;
  }
}

// A counting sort by colour, then kind. The overflow colour keeps its order, which matters there.
void Bundler::SortEntries(LinkKind link_kind) {
  const uint32_t kinds =
      link_kind == LinkKind::kJoint ? signatures_.size() : 2 * kMaxManifoldPoints;
  const auto key = [&](const Entry& entry) {
    return entry.color * kinds + (entry.color == kOverflowColor ? 0 : entry.kind);
  };
  uint32_t colors = 0;
  for (const Entry& entry : entries_) colors = std::max(colors, entry.color + 1);
  starts_.assign(size_t{colors} * kinds, 0);
  for (const Entry& entry : entries_) {
    ++starts_[key(entry)];
    colors_taken_[entry.b] = 0;
    if (link_kind != LinkKind::kFixedContact) colors_taken_[entry.a] = 0;
  }
  uint32_t total = 0;
  for (size_t i = 0; total < entries_.size(); ++i) total += std::exchange(starts_[i], total);
  sorted_.resize(entries_.size());
  for (const Entry& entry : entries_) sorted_[starts_[key(entry)]++] = entry;
}

void Bundler::Pack(LinkKind link_kind, uint32_t lane_count, uint32_t spare_row,
                   NodeLanes& lanes) const {
  for (size_t next = 0; next < sorted_.size();) {
    const Entry& first = sorted_[next];
    Bundle& bundle = lanes.bundles.emplace_back(kBlankBundle);
    bundle.items.fill(first.item);
    bundle.a.fill(link_kind == LinkKind::kFixedContact ? kWorldSlot : spare_row);
    bundle.b.fill(spare_row);
    bundle.variant = first.variant;
    const uint32_t room = first.color == kOverflowColor ? 1 : lane_count;
    uint32_t lane = 0;
    for (; lane < room && next < sorted_.size(); ++lane, ++next) {
      const Entry& entry = sorted_[next];
      if (entry.color != first.color) break;
      if (!MayShareBundle(link_kind, first.variant, entry.variant)) break;
      bundle.yields |= entry.yields;
      bundle.belts |= entry.belt;
      bundle.own_tolerances |= entry.own_tolerance;
      bundle.stabilized |= static_cast<int>(entry.stabilized) << lane;
      bundle.stabilized_to_tolerance |= static_cast<int>(entry.stabilized_to_tolerance) << lane;
      bundle.struck |= static_cast<int>(entry.struck) << lane;
      bundle.items[lane] = entry.item;
      bundle.a[lane] = entry.a;
      bundle.b[lane] = entry.b;
    }
    bundle.count = lane;
    TAUT_ASSERT(SharesNoBody(bundle, link_kind));
  }
}

}  // namespace taut
