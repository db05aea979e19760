#ifndef TAUT_CLIENT_IMPORT_FILES_H_
#define TAUT_CLIENT_IMPORT_FILES_H_

#include <cstddef>
#include <filesystem>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "client/import/import_limits.h"

namespace taut::importer {

// Takes only a regular file, of at most `max_bytes`.
absl::StatusOr<std::string> ReadFile(const std::string& path, size_t max_bytes = kMaxInputBytes);

// Leaves either the whole of `text` at `path`, or what was there before.
absl::Status ReplaceFile(const std::string& path, absl::string_view text);

// A % that begins no escape stays, and a backslash separates, as some exporters write paths raw.
std::string PathOfUri(absl::string_view uri);

// `relative` is in its normal form.
bool EscapesDirectory(const std::filesystem::path& relative);

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_FILES_H_
