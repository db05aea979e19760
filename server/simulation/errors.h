// A refusal is a status whose message reads "<field>: <reason>". Each layer that it passes on the
// way out puts its own part of the path in front.
#ifndef TAUT_SERVER_SIMULATION_ERRORS_H_
#define TAUT_SERVER_SIMULATION_ERRORS_H_

#include <cstddef>
#include <functional>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "taut/errors.h"

namespace taut::simulation {

// Long work asks this now and then, and gives up with its error. It may be null.
using Interrupt = std::function<absl::Status()>;
inline absl::Status Poll(const Interrupt& interrupt) {
  return interrupt ? interrupt() : absl::OkStatus();
}

// RESOURCE_EXHAUSTED if `count` of `things` is over `limit`, which tautd's `flag` sets, if any
// does. `field` may be empty.
absl::Status CheckCount(absl::string_view field, size_t count, size_t limit,
                        absl::string_view things, absl::string_view flag = "");

// A client's text, made short and printable, for use in a message.
std::string Quote(absl::string_view text);

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_ERRORS_H_
