#ifndef TAUT_SOLVER_CORE_GRAPH_H_
#define TAUT_SOLVER_CORE_GRAPH_H_

#include <cstddef>
#include <cstdint>
#include <utility>

#include "solver/core/pool.h"
#include "solver/core/prefetch.h"
#include "taut/assert.h"

namespace taut {

// A pool of edges between body slots, in which a body's edges can be listed. `Edge` has the members
// `a` and `b`. The order of a body's list depends on history, so no result may depend on it.
template <typename Edge>
class Graph {
 public:
  uint32_t count() const { return edges_.count(); }
  uint32_t slots() const { return edges_.slots(); }
  const Edge& operator[](uint32_t slot) const { return edges_[slot]; }
  Edge& Edit(uint32_t slot) { return edges_.Edit(slot); }

  uint32_t Degree(uint32_t body) const { return ListOf(body).length; }

  size_t ReserveMore(size_t count) { return edges_.ReserveMore(count); }

  uint32_t Add(const Edge& edge) {
    TAUT_ASSERT(edge.a != edge.b && edge.a != kNone && edge.b != kNone);
    const uint32_t slot = edges_.Add(edge);
    links_.Resize(2 * edges_.slots());
    Attach(2 * slot, edge.a);
    Attach(2 * slot + 1, edge.b);
    return slot;
  }

  void Remove(uint32_t slot) {
    TAUT_ASSERT(edges_[slot].a != kNone);  // not a free slot
    Detach(2 * slot, edges_[slot].a);
    Detach(2 * slot + 1, edges_[slot].b);
    edges_.Remove(slot);
  }

  // For Remove.
  void PrefetchEdge(uint32_t slot) const {
    Prefetch(edges_[slot]);
    Prefetch(links_[2 * slot].next);
  }

  // Calls visit(edge slot, other body), which may remove that edge.
  void ForEach(uint32_t body, auto&& visit) const {
    for (uint32_t end = ListOf(body).first; end != kNone;) {
      const uint32_t current = std::exchange(end, links_[end].next);
      visit(current / 2, OtherBody(current));
    }
  }

  // An edge between the two bodies that `accept` takes, or kNone.
  uint32_t Find(uint32_t body, uint32_t other, auto&& accept) const {
    if (ListOf(other).length < ListOf(body).length) std::swap(body, other);
    for (uint32_t end = ListOf(body).first; end != kNone; end = links_[end].next) {
      if (OtherBody(end) == other && accept(edges_[end / 2])) return end / 2;
    }
    return kNone;
  }
  uint32_t Find(uint32_t body, uint32_t other) const {
    return Find(body, other, [](const Edge&) { return true; });
  }

  void Visit(auto&& visit) {
    edges_.Visit(visit);
    visit(links_);
    visit(lists_);
  }

 private:
  // Edge e has the ends 2e, in the list of its body a, and 2e + 1, in that of its body b.
  struct Link {
    uint32_t previous = kNone, next = kNone;
  };
  struct List {
    uint32_t first = kNone, length = 0;
  };

  List ListOf(uint32_t body) const { return body < lists_.size() ? lists_[body] : List{}; }
  uint32_t OtherBody(uint32_t end) const {
    return end % 2 == 0 ? edges_[end / 2].b : edges_[end / 2].a;
  }

  void Attach(uint32_t end, uint32_t body) {
    if (body >= lists_.size()) lists_.Resize(body + 1);
    List& list = lists_.Edit(body);
    links_.Edit(end) = {kNone, list.first};
    if (list.first != kNone) links_.Edit(list.first).previous = end;
    list = {end, list.length + 1};
  }

  void Detach(uint32_t end, uint32_t body) {
    const Link link = links_[end];
    TAUT_ASSERT(ListOf(body).length > 0);
    List& list = lists_.Edit(body);
    --list.length;
    (link.previous == kNone ? list.first : links_.Edit(link.previous).next) = link.next;
    if (link.next != kNone) links_.Edit(link.next).previous = link.previous;
  }

  Pool<Edge> edges_;
  TrackedArray<Link> links_;
  TrackedArray<List> lists_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_CORE_GRAPH_H_
