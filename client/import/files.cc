#include "client/import/files.h"

#include <fcntl.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <optional>
#include <random>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "client/import/errors.h"

namespace taut::importer {
namespace {

absl::Status SystemError(int number = errno) {
  return {number == ENOENT ? absl::StatusCode::kNotFound : absl::StatusCode::kFailedPrecondition,
          std::generic_category().message(number)};
}

std::optional<std::string> ToUtf8(const char* encoding, std::string& bytes) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<intptr_t>(converter) == -1) return std::nullopt;
  const absl::Cleanup close_converter = [&] { iconv_close(converter); };
  std::string text;
  std::array<char, 1 << 16> block{};
  char* from = bytes.data();
  for (size_t left = bytes.size(); left > 0;) {
    char* to = block.data();
    size_t room = block.size();
    if (iconv(converter, &from, &left, &to, &room) == SIZE_MAX && errno != E2BIG) {
      return std::nullopt;
    }
    text.append(block.data(), to);
  }
  return text;
}

// Both formats begin with ASCII, so a zero byte gives UTF-16 away even without a mark.
const char* WideEncoding(absl::string_view bytes) {
  if (bytes.size() < 2) return nullptr;
  if (absl::StartsWith(bytes, "\xFF\xFE") || bytes[1] == '\0') return "UTF-16LE";
  if (absl::StartsWith(bytes, "\xFE\xFF") || bytes[0] == '\0') return "UTF-16BE";
  return nullptr;
}

absl::Status WriteAll(int file, absl::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(file, text.data(), text.size());
    if (written < 0 && errno != EINTR) return SystemError();
    if (written > 0) text.remove_prefix(written);
  }
  return fsync(file) == 0 ? absl::OkStatus() : SystemError();
}

}  // namespace

absl::StatusOr<std::string> ReadFile(const std::string& path, size_t max_bytes) {
  // Without O_NONBLOCK, a named pipe would wait here for a writer.
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return SystemError();
  const absl::Cleanup close_file = [&] { close(file); };
  struct stat facts {};
  if (fstat(file, &facts) != 0) return SystemError();
  if (!S_ISREG(facts.st_mode)) return Invalid("it is not a regular file");
  if (static_cast<size_t>(facts.st_size) > max_bytes) {
    return OverLimit("a file may have at most ", max_bytes >> 20, " MiB");
  }
  std::string bytes(facts.st_size, '\0');
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count = read(file, &bytes[done], bytes.size() - done);
    if (count < 0 && errno != EINTR) return SystemError();
    if (count == 0) return absl::AbortedError("it shrank while it was being read");
    if (count > 0) done += count;
  }
  return bytes;
}

absl::StatusOr<std::string> DecodeText(std::string bytes) {
  const char* wide = WideEncoding(bytes);
  std::optional<std::string> text = ToUtf8(wide != nullptr ? wide : "UTF-8", bytes);
  constexpr absl::string_view kMark = "\xEF\xBB\xBF";
  if (!text && wide == nullptr) {
    if (absl::StartsWith(bytes, kMark)) bytes.erase(0, kMark.size());
    text = ToUtf8("WINDOWS-1252", bytes);
    if (!text) text = ToUtf8("ISO-8859-1", bytes);  // which has a letter for every byte
  }
  if (!text || absl::StrContains(*text, '\0')) return Invalid("it is neither text nor a GLB file");
  if (absl::StartsWith(*text, kMark)) text->erase(0, kMark.size());
  return *std::move(text);
}

absl::Status ReplaceFile(const std::string& path, absl::string_view text) {
  struct stat old {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) return Invalid("it is not a regular file");
  std::error_code error;
  const std::filesystem::path target = std::filesystem::weakly_canonical(path, error);
  if (error) return SystemError(error.value());

  const std::filesystem::path draft =
      target.parent_path() / absl::StrCat(".taut-", absl::Hex(std::random_device()()));
  const int file = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file < 0) return SystemError();
  absl::Status status = WriteAll(file, text);
  if (status.ok() && exists && fchmod(file, old.st_mode & 0777) != 0) status = SystemError();
  if (close(file) != 0) status.Update(SystemError());
  if (status.ok() && rename(draft.c_str(), target.c_str()) != 0) status = SystemError();
  if (!status.ok()) unlink(draft.c_str());
  return status;
}

}  // namespace taut::importer
