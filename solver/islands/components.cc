#include "solver/islands/components.h"

#include <algorithm>
#include <utility>

namespace taut {

bool IsRequested(const State& state, std::span<const Link> links) {
  return std::ranges::any_of(links, [&](const Link& link) {
    return link.direct_by_request || state.groups[link.group].tolerance > 0;
  });
}

void Components::Clear() {
  for (const uint32_t slot : members_) parent_[slot] = kNone;
  members_.clear();
  components_.clear();
}

uint32_t Components::Root(uint32_t slot) {
  if (parent_[slot] == kNone) {
    parent_[slot] = slot;
    component_of_[slot] = kNone;
    members_.push_back(slot);
  }
  while (parent_[slot] != slot) slot = parent_[slot] = parent_[parent_[slot]];
  return slot;
}

void Components::Join(std::span<const Link> links) {
  for (const Link& link : links) {
    if (!link.direct) continue;
    const uint32_t a = Root(link.a_is_dynamic ? link.a : link.b);
    const uint32_t b = Root(link.b_is_dynamic ? link.b : link.a);
    parent_[std::max(a, b)] = std::min(a, b);
  }
  for (const uint32_t slot : members_) {
    uint32_t& component = component_of_[Root(slot)];
    if (component == kNone) {
      component = components_.size();
      components_.emplace_back();
    }
    component_of_[slot] = component;
    places_[slot] = components_[component].body_count++;
  }
}

void Components::Find(uint32_t body_slots, std::span<Link> links) {
  Clear();
  const size_t size = std::max<size_t>(parent_.size(), body_slots);
  parent_.resize(size, kNone);
  component_of_.resize(size);
  places_.resize(size);
  Join(links);

  for (Link& link : links) {
    link.direct |= link.link_kind == LinkKind::kFixedContact && parent_[link.b] != kNone;
    if (link.direct) {
      ++components_[ComponentOf(link)].link_count;
      continue;
    }
    for (const uint32_t slot : {link.a, link.b}) {
      if (parent_[slot] != kNone) components_[component_of_[slot]].shared = true;
    }
  }
  uint32_t bodies = 0;
  uint32_t taken = 0;
  for (Members& component : components_) {
    component.first_body = std::exchange(bodies, bodies + component.body_count);
    component.first_link = taken;
    taken += std::exchange(component.link_count, 0);
  }
  bodies_.resize(bodies);
  links_.resize(taken);
  for (const uint32_t slot : members_) {
    bodies_[components_[component_of_[slot]].first_body + places_[slot]] = slot;
  }
  for (const Link& link : links) {
    if (!link.direct) continue;
    Members& component = components_[ComponentOf(link)];
    links_[component.first_link + component.link_count++] = link;
  }
}

}  // namespace taut
