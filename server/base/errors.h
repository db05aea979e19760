// What every layer of the server adds to taut/errors.h. It needs no library but Abseil.
#ifndef TAUT_SERVER_BASE_ERRORS_H_
#define TAUT_SERVER_BASE_ERRORS_H_

#include <cstddef>
#include <functional>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "taut/errors.h"

namespace taut {

// Long work polls this now and then, and stops with its error. It may be null.
using Interrupt = std::function<absl::Status()>;
inline absl::Status Poll(const Interrupt& interrupt) {
  return interrupt ? interrupt() : absl::OkStatus();
}

// RESOURCE_EXHAUSTED if `count` of `things` is over `limit`. `flag` is the one of tautd that sets
// the limit, if any does. `field` may be empty.
inline absl::Status CheckCount(absl::string_view field, size_t count, size_t limit,
                               absl::string_view things, absl::string_view flag = "") {
  if (count <= limit) return absl::OkStatus();
  std::string reason = absl::StrCat(count, " ", things, " is over the limit of ", limit);
  if (!flag.empty()) absl::StrAppend(&reason, " (--", flag, ")");
  return FieldError(field, reason, absl::StatusCode::kResourceExhausted);
}

// A client's text, made short and printable, for use in a message.
inline std::string Quote(absl::string_view text) {
  // A status travels in gRPC's metadata, which a client drops if it is over 8 KiB.
  constexpr size_t kLongest = 64;
  return absl::StrCat("\"", absl::CHexEscape(text.substr(0, kLongest)),
                      text.size() > kLongest ? "...\"" : "\"");
}

}  // namespace taut

#endif  // TAUT_SERVER_BASE_ERRORS_H_
