#include "server/simulation/errors.h"

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace taut::simulation {

absl::Status Refuse(absl::string_view field, absl::string_view reason, absl::StatusCode code) {
  return {code, absl::StrCat(field, ": ", reason)};
}

absl::Status CheckCount(absl::string_view field, size_t count, size_t limit,
                        absl::string_view things, absl::string_view flag) {
  if (count <= limit) return absl::OkStatus();
  std::string reason = absl::StrCat(count, " ", things, " is over the limit of ", limit);
  if (!flag.empty()) absl::StrAppend(&reason, " (--", flag, ")");
  if (field.empty()) return absl::ResourceExhaustedError(reason);
  return Refuse(field, reason, absl::StatusCode::kResourceExhausted);
}

absl::Status Within(absl::string_view path, const absl::Status& status) {
  if (status.ok() || path.empty()) return status;
  const char* separator = FieldOf(status).empty() ? ": " : ".";
  return {status.code(), absl::StrCat(path, separator, status.message())};
}

absl::Status Within(absl::string_view path, int index, const absl::Status& status) {
  if (status.ok()) return status;
  return Within(absl::StrCat(path, "[", index, "]"), status);
}

absl::string_view FieldOf(const absl::Status& status) {
  const absl::string_view message = status.message();
  const size_t end = message.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.[]");
  if (end == absl::string_view::npos || !absl::StartsWith(message.substr(end), ": ")) return {};
  return message.substr(0, end);
}

std::string Quote(absl::string_view text) {
  // A status travels in gRPC's metadata, which a client drops if it is over 8 KiB.
  constexpr size_t kLongest = 64;
  return absl::StrCat("\"", absl::CHexEscape(text.substr(0, kLongest)),
                      text.size() > kLongest ? "...\"" : "\"");
}

}  // namespace taut::simulation
