// What the subcommands share.
#ifndef TAUT_CLIENT_CLI_SUPPORT_H_
#define TAUT_CLIENT_CLI_SUPPORT_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

#define TAUT_TRY(...)                                                        \
  do {                                                                       \
    if (absl::Status failure = (__VA_ARGS__); !failure.ok()) return failure; \
  } while (false)

namespace taut::cli {

// Escapes what a terminal would act on. All text from a file, a server or an argument goes through
// it on its way out.
std::string Printable(absl::string_view text);

std::string Hex(uint64_t hash);

// The name of an enum's value, less its prefix, in lower case and with spaces.
std::string EnumWords(absl::string_view name, absl::string_view prefix);

// Makes a refusal of CreateWorld's scene name the file from which the scene came.
absl::Status BlameSceneFile(const std::string& path, const absl::Status& status);

}  // namespace taut::cli

#endif  // TAUT_CLIENT_CLI_SUPPORT_H_
