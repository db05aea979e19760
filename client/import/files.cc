#include "client/import/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <random>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "client/import/errors.h"

namespace taut::importer {
namespace {

absl::Status SystemError(int number = errno) {
  return {number == ENOENT ? absl::StatusCode::kNotFound : absl::StatusCode::kFailedPrecondition,
          std::generic_category().message(number)};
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

std::string PathOfUri(absl::string_view uri) {
  std::string path;
  for (size_t i = 0; i < uri.size(); ++i) {
    if (uri[i] == '%' && i + 2 < uri.size() && absl::ascii_isxdigit(uri[i + 1]) &&
        absl::ascii_isxdigit(uri[i + 2])) {
      path += absl::HexStringToBytes(uri.substr(i + 1, 2));
      i += 2;
    } else {
      path += uri[i];
    }
  }
  std::ranges::replace(path, '\\', '/');
  return path;
}

bool EscapesDirectory(const std::filesystem::path& relative) {
  return relative.empty() || relative.is_absolute() || *relative.begin() == "..";
}

}  // namespace taut::importer
