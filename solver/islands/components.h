// Splits a list of links into the sets that dynamic bodies connect. Components, and the bodies and
// links within each, keep the order of the list.
#ifndef TAUT_SOLVER_ISLANDS_COMPONENTS_H_
#define TAUT_SOLVER_ISLANDS_COMPONENTS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "solver/rows/link.h"

namespace taut {

// What the direct solver made of a component in this tick.
struct ComponentResult {
  Fallback fallback = Fallback::kNone;
  uint32_t solves = 0;
  uint64_t work = 0;
  double seconds = 0;
};

// Whether a setting asks for any of these to be direct, or lets them be, and not only the world's
// tolerance.
bool IsRequested(const State& state, std::span<const Link> links);

class Components {
 public:
  // Takes the links that are marked `direct`. It also marks and takes the contacts of their bodies
  // with fixed ones: a component that did not know of those would pull its bodies into the ground.
  void Find(uint32_t body_slots, std::span<Link> links);
  void Clear();

  uint32_t count() const { return components_.size(); }
  uint32_t ComponentOf(const Link& link) const { return component_of_[link.dynamic_body()]; }
  uint32_t ComponentOfBody(uint32_t slot) const {
    return parent_[slot] == kNone ? kNone : component_of_[slot];
  }
  std::span<const uint32_t> BodiesOf(uint32_t component) const {
    return std::span(bodies_).subspan(components_[component].first_body,
                                      components_[component].body_count);
  }
  std::span<const Link> LinksOf(uint32_t component) const {
    return std::span(links_).subspan(components_[component].first_link,
                                     components_[component].link_count);
  }
  // Whether other links act on its bodies too.
  bool IsShared(uint32_t component) const { return components_[component].shared; }
  // Only the thread that has the component's batch may use these two during the solve.
  ComponentResult& ResultOf(uint32_t component) { return components_[component].result; }
  const ComponentResult& ResultOf(uint32_t component) const {
    return components_[component].result;
  }
  bool Solves(const Link& link) const {
    return link.direct && components_[ComponentOf(link)].result.fallback == Fallback::kNone;
  }
  // By slot: where a body stands among its component's.
  std::span<const uint32_t> places() const { return places_; }

 private:
  struct Members {
    uint32_t first_body = 0, body_count = 0;
    uint32_t first_link = 0, link_count = 0;
    bool shared = false;
    ComponentResult result;
  };

  uint32_t Root(uint32_t slot);
  void Join(std::span<const Link> links);

  std::vector<Members> components_;
  std::vector<uint32_t> members_, bodies_;  // in the order of their first links, and by component
  std::vector<Link> links_;
  std::vector<uint32_t> parent_, component_of_,
      places_;  // by slot; the first is kNone for the others
};

}  // namespace taut

#endif  // TAUT_SOLVER_ISLANDS_COMPONENTS_H_
