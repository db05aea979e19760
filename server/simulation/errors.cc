#include "server/simulation/errors.h"

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace taut::simulation {

absl::Status CheckCount(absl::string_view field, size_t count, size_t limit,
                        absl::string_view things, absl::string_view flag) {
  if (count <= limit) return absl::OkStatus();
  std::string reason = absl::StrCat(count, " ", things, " is over the limit of ", limit);
  if (!flag.empty()) absl::StrAppend(&reason, " (--", flag, ")");
  if (field.empty()) return absl::ResourceExhaustedError(reason);
  return FieldError(field, reason, absl::StatusCode::kResourceExhausted);
}

std::string Quote(absl::string_view text) {
  // A status travels in gRPC's metadata, which a client drops if it is over 8 KiB.
  constexpr size_t kLongest = 64;
  return absl::StrCat("\"", absl::CHexEscape(text.substr(0, kLongest)),
                      text.size() > kLongest ? "...\"" : "\"");
}

}  // namespace taut::simulation
