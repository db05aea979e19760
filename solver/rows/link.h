#ifndef TAUT_SOLVER_ROWS_LINK_H_
#define TAUT_SOLVER_ROWS_LINK_H_

#include <compare>
#include <cstdint>

#include "solver/rows/kernels.h"

namespace taut {

// How a link is iterated. Links of a lower grade go first.
struct LinkQuality {
  uint8_t rank = 0;  // a joint's priority
  uint8_t multiplier = 1;
  bool projected = false;
  auto operator<=>(const LinkQuality&) const = default;
};

// A joint, or a pair with its list of manifolds, between two body slots.
struct Link {
  // It is solved after the ordinary links of its kind, wherever its bodies are.
  bool apart() const { return direct || quality.multiplier > 1 || quality.rank > 0; }

  // Either of its bodies, but not a fixed one.
  uint32_t dynamic_body() const { return b_is_dynamic ? b : a; }

  uint32_t item = 0;  // the joint, or the first manifold
  uint32_t a = 0, b = 0;
  LinkKind link_kind = LinkKind::kJoint;
  bool a_is_dynamic = true, b_is_dynamic = true;
  bool direct_by_request : 1 = false;
  bool direct : 1 = false;      // by request, by a tolerance, or because a component takes it
  bool stabilized : 1 = false;  // by request, in every sub-step
  bool stabilized_to_tolerance : 1 = false;  // once, as the tick ends
  bool struck : 1 = false;                   // see impacts/blows.h
  LinkQuality quality;
  uint32_t group = 0;  // slot
};

}  // namespace taut

#endif  // TAUT_SOLVER_ROWS_LINK_H_
