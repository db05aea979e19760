#ifndef TAUT_CLIENT_IMPORT_ERRORS_H_
#define TAUT_CLIENT_IMPORT_ERRORS_H_

#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "taut/errors.h"

namespace taut::importer {

template <typename... Words>
absl::Status Invalid(const Words&... words) {
  return absl::InvalidArgumentError(absl::StrCat(words...));
}

template <typename... Words>
absl::Status OverLimit(const Words&... words) {
  return absl::ResourceExhaustedError(absl::StrCat(words...));
}

// Begins an error with its place.
template <typename... Words>
absl::Status At(const absl::Status& status, const Words&... place) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(place..., ": ", status.message())};
}

// Text from a file, cut to a length that suits a message.
inline std::string Quoted(absl::string_view text) {
  constexpr size_t kMaxBytes = 80;
  return absl::StrCat("\"", text.substr(0, kMaxBytes), text.size() > kMaxBytes ? "...\"" : "\"");
}

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_ERRORS_H_
