#ifndef TAUT_SERVER_BASE_SYSTEM_ERROR_H_
#define TAUT_SERVER_BASE_SYSTEM_ERROR_H_

#include <cerrno>
#include <system_error>
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace taut {

// "<what>: <the system's reason>". RESOURCE_EXHAUSTED if a disk has no room, or else UNAVAILABLE.
inline absl::Status SystemError(absl::string_view what, int error = errno) {
  const bool full = error == ENOSPC || error == EDQUOT || error == EFBIG;
  return {full ? absl::StatusCode::kResourceExhausted : absl::StatusCode::kUnavailable,
          absl::StrCat(what, ": ", std::generic_category().message(error))};
}

}  // namespace taut

#endif  // TAUT_SERVER_BASE_SYSTEM_ERROR_H_
