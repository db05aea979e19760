// What the subcommands share.
#ifndef TAUT_CLIENT_CLI_SUPPORT_H_
#define TAUT_CLIENT_CLI_SUPPORT_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "taut/errors.h"

namespace taut::v1 {
class Version;
}  // namespace taut::v1

namespace taut::cli {

// Escapes what a terminal would act on. All text from a file, a server or an argument goes through
// it on its way out.
std::string Printable(absl::string_view text);

// Such as "tick 12, revision 14, hash 0123456789abcdef".
std::string Describe(const v1::Version& version);

// The name of an enum's value, less its prefix, in lower case and with spaces.
std::string EnumWords(absl::string_view name, absl::string_view prefix);

// Makes a refusal of a request's `field` name the file from which that came.
absl::Status WithFileName(const std::string& path, absl::string_view field,
                          const absl::Status& status);

// Refuses an `output`, given by `flag`, that is the file `input`, which holds `what`.
absl::Status CheckNotSameFile(absl::string_view flag, const std::optional<std::string>& output,
                              const std::string& input, absl::string_view what);

// The first signal only sets Interrupted, and a second ends the program at once.
void CatchInterrupts();
// The same, but the program also ends, with status 1, five seconds after the first signal or after
// the last NoteProgress that follows it. So a silent server cannot keep it waiting.
void CatchInterruptsWithDeadline();
void NoteProgress();
bool Interrupted();

}  // namespace taut::cli

#endif  // TAUT_CLIENT_CLI_SUPPORT_H_
