#ifndef TAUT_SERVER_SIMULATION_SAVE_DIFF_H_
#define TAUT_SERVER_SIMULATION_SAVE_DIFF_H_

#include <cstddef>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace taut::save {

// Every string is printable.
struct Difference {
  std::string object;  // such as "body 12" or "settings"
  std::string field;   // such as "linear_velocity.x"; empty if one save lacks the object
  std::string a, b;    // its value in each
};

struct Diff {
  std::vector<Difference> first;  // what users can read comes before the solver's caches
  size_t count = 0;
};

// Compares two saves, and lists at most `max_listed` differences. An error names "a" or "b".
absl::StatusOr<Diff> Compare(absl::string_view a, absl::string_view b, size_t max_listed);

}  // namespace taut::save

#endif  // TAUT_SERVER_SIMULATION_SAVE_DIFF_H_
