// What rebuilding a world's objects and installing its caches both check.
#ifndef TAUT_SOLVER_SAVE_LOAD_CHECKS_H_
#define TAUT_SOLVER_SAVE_LOAD_CHECKS_H_

#include <cstddef>
#include <functional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "solver/broad_phase/filter.h"
#include "solver/world/ids.h"

namespace taut {

// A live world may pass the API's limits: a new centre of mass adds to a spinning body's speed, and
// a body's centre lies beyond its origin. These leave room for that, and none for an overflow.
inline constexpr double kMaxStoredSpeed = 1e10;     // m/s
inline constexpr double kMaxStoredDistance = 1e12;  // m

// Calls `take` for each of a list that must ascend by `key`. Errors name the item.
template <typename Item>
absl::Status TakeEach(absl::string_view field, const std::vector<Item>& items, auto&& key,
                      auto&& take) {
  for (size_t i = 0; i < items.size(); ++i) {
    const bool ascends = i == 0 || std::invoke(key, items[i - 1]) < std::invoke(key, items[i]);
    const absl::Status status =
        ascends ? take(items[i]) : FieldError("id", "is repeated or out of order");
    TAUT_RETURN_IF_ERROR(Within(field, i, status));
  }
  return absl::OkStatus();
}

inline absl::Status Require(bool holds, absl::string_view field, absl::string_view reason) {
  return holds ? absl::OkStatus() : FieldError(field, reason);
}

// The slots of two different bodies.
inline absl::StatusOr<IgnoredPair> FindTwoBodies(const State& state, BodyId a, BodyId b) {
  TAUT_ASSIGN_OR_RETURN(slot_a, FindBody(state, "body_a", a));
  TAUT_ASSIGN_OR_RETURN(slot_b, FindBody(state, "body_b", b));
  TAUT_RETURN_IF_ERROR(Require(a != b, "body_b", "must differ from body_a"));
  return IgnoredPair{slot_a, slot_b};
}

}  // namespace taut

#endif  // TAUT_SOLVER_SAVE_LOAD_CHECKS_H_
