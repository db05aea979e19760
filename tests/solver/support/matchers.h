#ifndef TAUT_TESTS_SOLVER_SUPPORT_MATCHERS_H_
#define TAUT_TESTS_SOLVER_SUPPORT_MATCHERS_H_

#include <ostream>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "taut/embed/vec.h"

namespace taut {

inline void PrintTo(const Vec3& v, std::ostream* out) {
  *out << '(' << v.x << ", " << v.y << ", " << v.z << ')';
}
inline void PrintTo(const Position& p, std::ostream* out) { PrintTo(p - Position{}, out); }

namespace testing {

MATCHER_P2(Near, expected, tolerance, "") {
  *result_listener << "which is off by " << Length(arg - expected);
  return Length(arg - expected) <= tolerance;
}

inline const absl::Status& StatusOf(const absl::Status& status) { return status; }
template <typename T>
const absl::Status& StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

MATCHER_P2(Refuses, code, field, "") {
  const absl::Status& status = StatusOf(arg);
  *result_listener << status;
  return status.code() == code && absl::StartsWith(status.message(), absl::StrCat(field, ": "));
}

}  // namespace testing
}  // namespace taut

#endif  // TAUT_TESTS_SOLVER_SUPPORT_MATCHERS_H_
