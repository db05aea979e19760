#include "solver/direct/parts.h"

#include <algorithm>
#include <utility>

namespace taut {

void DirectParts::Clear() {
  for (const uint32_t slot : members_) parent_[slot] = kNone;
  members_.clear();
  parts_.clear();
}

uint32_t DirectParts::Root(uint32_t slot) {
  if (parent_[slot] == kNone) {
    parent_[slot] = slot;
    part_of_[slot] = kNone;
    members_.push_back(slot);
  }
  while (parent_[slot] != slot) slot = parent_[slot] = parent_[parent_[slot]];
  return slot;
}

void DirectParts::Join(std::span<const Link> links) {
  for (const Link& link : links) {
    if (!link.direct) continue;
    const uint32_t a = Root(link.a_is_dynamic ? link.a : link.b);
    const uint32_t b = Root(link.b_is_dynamic ? link.b : link.a);
    parent_[std::max(a, b)] = std::min(a, b);
  }
  for (const uint32_t slot : members_) {
    uint32_t& part = part_of_[Root(slot)];
    if (part == kNone) {
      part = parts_.size();
      parts_.emplace_back();
    }
    part_of_[slot] = part;
    places_[slot] = parts_[part].body_count++;
  }
}

void DirectParts::Find(uint32_t body_slots, std::span<Link> links) {
  Clear();
  const size_t size = std::max<size_t>(parent_.size(), body_slots);
  parent_.resize(size, kNone);
  part_of_.resize(size);
  places_.resize(size);
  Join(links);

  for (Link& link : links) {
    link.direct |= link.priority == Priority::kFixedContact && parent_[link.b] != kNone;
    if (link.direct) {
      ++parts_[PartOf(link)].link_count;
      continue;
    }
    for (const uint32_t slot : {link.a, link.b}) {
      if (parent_[slot] != kNone) parts_[part_of_[slot]].shared = true;
    }
  }
  uint32_t bodies = 0;
  uint32_t taken = 0;
  for (Part& part : parts_) {
    part.first_body = std::exchange(bodies, bodies + part.body_count);
    part.first_link = taken;
    taken += std::exchange(part.link_count, 0);
  }
  bodies_.resize(bodies);
  links_.resize(taken);
  for (const uint32_t slot : members_) {
    bodies_[parts_[part_of_[slot]].first_body + places_[slot]] = slot;
  }
  for (const Link& link : links) {
    if (!link.direct) continue;
    Part& part = parts_[PartOf(link)];
    links_[part.first_link + part.link_count++] = link;
  }
}

}  // namespace taut
