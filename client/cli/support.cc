#include "client/cli/support.h"

#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <filesystem>

#include <unictype.h>
#include <unistd.h>
#include <unistr.h>
#include <cstdlib>
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "client/json/json.h"
#include "taut/v1/world.pb.h"

namespace taut::cli {
namespace {

std::atomic<bool> interrupted = false;
std::atomic<unsigned> deadline_seconds = 0;  // none

// The bytes in the UTF-8 character at the start of `text`, or 0 if it is malformed or a control.
size_t PrintableLength(absl::string_view text) {
  ucs4_t point = 0;
  const int length = u8_mbtoucr(&point, reinterpret_cast<const uint8_t*>(text.data()), text.size());
  return length < 0 || uc_is_cntrl(point) ? 0 : length;
}

// Where writing to `path` would make a file. Empty if that cannot be told.
std::filesystem::path PlaceOf(const std::string& path) {
  namespace fs = std::filesystem;
  constexpr int kMaxLinks = 40;  // that Linux follows
  std::error_code error;
  fs::path place = fs::absolute(path, error);
  for (int i = 0; i < kMaxLinks && fs::is_symlink(place, error); ++i) {
    place = place.parent_path() / fs::read_symlink(place, error);
  }
  return fs::weakly_canonical(place, error);
}

// Neither need exist yet. A device, such as /dev/null, may be shared.
bool AreOneFile(const std::string& a, const std::string& b) {
  struct stat first {};
  struct stat second {};
  if (stat(a.c_str(), &first) == 0 && stat(b.c_str(), &second) == 0) {
    return first.st_dev == second.st_dev && first.st_ino == second.st_ino &&
           !S_ISCHR(first.st_mode);
  }
  const std::filesystem::path place = PlaceOf(a);
  return !place.empty() && place == PlaceOf(b);
}

}  // namespace

std::string Printable(absl::string_view text) {
  std::string result;
  while (!text.empty()) {
    const size_t length = PrintableLength(text);
    if (length == 0) {
      absl::StrAppend(&result, "\\x", absl::Hex(text[0], absl::kZeroPad2));
    } else {
      absl::StrAppend(&result, text.substr(0, length));
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return result;
}

std::string Describe(const v1::Version& version) {
  return absl::StrCat("tick ", version.tick(), ", revision ", version.revision(), ", hash ",
                      client::Hex(version.hash()));
}

std::string EnumWords(absl::string_view name, absl::string_view prefix) {
  std::string words = absl::AsciiStrToLower(absl::StripPrefix(name, prefix));
  std::replace(words.begin(), words.end(), '_', ' ');
  return words;
}

absl::Status WithFileName(const std::string& path, absl::string_view field,
                          const absl::Status& status) {
  absl::string_view message = status.message();
  if (!absl::ConsumePrefix(&message, field) ||
      !(absl::ConsumePrefix(&message, ".") || absl::ConsumePrefix(&message, ": "))) {
    return status;
  }
  return {status.code(), absl::StrCat(path, ": ", message)};
}

absl::Status CheckNotSameFile(absl::string_view flag, const std::optional<std::string>& output,
                              const std::string& input, absl::string_view what) {
  if (!output || !AreOneFile(*output, input)) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(flag, " would overwrite ", what));
}

void CatchInterrupts() {
  struct sigaction action {};
  action.sa_handler = [](int) {
    interrupted = true;
    alarm(deadline_seconds);
  };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGPIPE}) sigaction(signal, &action, nullptr);
  // Under nohup it is ignored, and stays so.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
}

void CatchInterruptsWithDeadline() {
  std::signal(SIGALRM, [](int) {
    constexpr absl::string_view kMessage = "taut: interrupted, and the server does not answer\n";
    [[maybe_unused]] const ssize_t size = write(STDERR_FILENO, kMessage.data(), kMessage.size());
    _exit(EXIT_FAILURE);
  });
  deadline_seconds = 5;
  CatchInterrupts();
}

void NoteProgress() {
  if (interrupted) alarm(deadline_seconds);
}

bool Interrupted() { return interrupted; }

}  // namespace taut::cli
