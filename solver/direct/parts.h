// Splits a list of links into the sets that dynamic bodies connect. Parts, and the bodies and links
// within each, keep the order of the list.
#ifndef TAUT_SOLVER_DIRECT_PARTS_H_
#define TAUT_SOLVER_DIRECT_PARTS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "solver/dynamics/link.h"

namespace taut {

// What the direct solver made of a part in this tick.
struct PartResult {
  Fallback fallback = Fallback::kNone;
  uint32_t solves = 0;
  uint64_t work = 0;
  double seconds = 0;
};

class DirectParts {
 public:
  // Takes the links that are marked `direct`. It also marks and takes the contacts of their bodies
  // with fixed ones: a part that did not know of those would pull its bodies into the ground.
  void Find(uint32_t body_slots, std::span<Link> links);
  void Clear();

  uint32_t count() const { return parts_.size(); }
  uint32_t PartOf(const Link& link) const { return part_of_[link.b_is_dynamic ? link.b : link.a]; }
  uint32_t PartOfBody(uint32_t slot) const {
    return parent_[slot] == kNone ? kNone : part_of_[slot];
  }
  std::span<const uint32_t> BodiesOf(uint32_t part) const {
    return std::span(bodies_).subspan(parts_[part].first_body, parts_[part].body_count);
  }
  std::span<const Link> LinksOf(uint32_t part) const {
    return std::span(links_).subspan(parts_[part].first_link, parts_[part].link_count);
  }
  // Whether other links act on its bodies too.
  bool IsShared(uint32_t part) const { return parts_[part].shared; }
  // Only the thread that has the part's batch may use these two during the solve.
  PartResult& ResultOf(uint32_t part) { return parts_[part].result; }
  bool Solves(const Link& link) const {
    return link.direct && parts_[PartOf(link)].result.fallback == Fallback::kNone;
  }
  // By slot: where a body stands among its part's.
  std::span<const uint32_t> places() const { return places_; }

 private:
  struct Part {
    uint32_t first_body = 0, body_count = 0;
    uint32_t first_link = 0, link_count = 0;
    bool shared = false;
    PartResult result;
  };

  uint32_t Root(uint32_t slot);
  void Join(std::span<const Link> links);

  std::vector<Part> parts_;
  std::vector<uint32_t> members_, bodies_;  // in the order of their first links, and by part
  std::vector<Link> links_;
  std::vector<uint32_t> parent_, part_of_, places_;  // by slot; the first is kNone for the others
};

}  // namespace taut

#endif  // TAUT_SOLVER_DIRECT_PARTS_H_
