#include "server/watch/resolved_interest.h"

#include <algorithm>
#include <utility>

namespace taut::watch {

ResolvedInterest::ResolvedInterest(std::shared_ptr<const Options> options, Replica& replica)
    : options_(std::move(options)) {
  if (!options_->interest) areas_.emplace_back(Area{});
  for (Area area : interest().areas) {
    if (area.follow != 0) {
      const BodyRow* leader = replica.bodies().Find(area.follow);
      if (leader == nullptr) {
        areas_.emplace_back();
        continue;
      }
      area.region->MoveBy(leader->state.position);
    }
    areas_.emplace_back(area);
  }
}

bool ResolvedInterest::Covers(const BodyBounds& body, bool known) const {
  const double margin = known ? interest().margin : 0;
  for (const std::optional<Area>& area : areas_) {
    if (area && area->Covers(body.layers, body.bounds, margin)) return true;
  }
  return std::ranges::binary_search(interest().bodies, body.id);
}

void ResolvedInterest::ForEachCandidate(const ResolvedInterest& earlier, Replica& replica,
                                        absl::FunctionRef<void(const BodyRow&)> visit) const {
  const auto visit_id = [&](BodyId id) {
    if (const BodyRow* body = replica.bodies().Find(id)) visit(*body);
  };
  for (size_t i = 0; i < std::max(areas_.size(), earlier.areas_.size()); ++i) {
    const Area* now = AreaAt(i);
    const Area* then = earlier.AreaAt(i);
    if (now != nullptr && then != nullptr && *now == *then &&
        interest().margin == earlier.interest().margin) {
      continue;
    }
    if ((now != nullptr && !now->region) || (then != nullptr && !then->region)) {
      for (const BodyRow& body : replica.bodies().rows()) visit(body);
      return;
    }
    ForEachIn(i, earlier, replica, visit_id);
    earlier.ForEachIn(i, *this, replica, visit_id);
  }
  if (options_ == earlier.options_ || interest().bodies == earlier.interest().bodies) return;
  std::ranges::for_each(interest().bodies, visit_id);
  std::ranges::for_each(earlier.interest().bodies, visit_id);
}

const Area* ResolvedInterest::AreaAt(size_t index) const {
  return index < areas_.size() && areas_[index] ? &*areas_[index] : nullptr;
}

const Interest& ResolvedInterest::interest() const {
  static const Interest kNone;
  return options_ != nullptr && options_->interest ? *options_->interest : kNone;
}

// It passes over what is deep inside both areas, so a region that moves costs only its edge.
void ResolvedInterest::ForEachIn(size_t index, const ResolvedInterest& other, Replica& replica,
                                 absl::FunctionRef<void(BodyId)> visit) const {
  const Area* area = AreaAt(index);
  if (area == nullptr) return;
  const Area* twin = other.AreaAt(index);
  const bool alike = twin != nullptr && twin->layers == area->layers;
  const Region& region = *area->region;
  const double margin = interest().margin;
  const auto is_candidate = [&](const Box& cell) {
    return region.Touches(cell, margin) &&
           !(alike && region.Contains(cell) && twin->region->Contains(cell));
  };
  replica.grid().ForEach(region.Bounds(margin), is_candidate, visit);
}

}  // namespace taut::watch
