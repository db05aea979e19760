#ifndef TAUT_SERVER_BASE_READ_FILE_H_
#define TAUT_SERVER_BASE_READ_FILE_H_

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <string>
#include <system_error>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace taut {

// The whole of a file or a pipe. Errors do not name the path; that of a large file names `what`.
inline absl::StatusOr<std::string> ReadFile(const std::string& path, absl::string_view what,
                                            size_t max_mib) {
  const auto failure = [] {
    return absl::Status(
        errno == ENOENT ? absl::StatusCode::kNotFound : absl::StatusCode::kFailedPrecondition,
        std::generic_category().message(errno));
  };
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (file == nullptr) return failure();
  std::string text;
  std::array<char, 1 << 14> block{};
  while (const size_t size = std::fread(block.data(), 1, block.size(), file.get())) {
    text.append(block.data(), size);
    if (text.size() > max_mib << 20) {
      return absl::ResourceExhaustedError(
          absl::StrCat(what, " may have at most ", max_mib, " MiB"));
    }
  }
  if (std::ferror(file.get()) != 0) return failure();
  return text;
}

}  // namespace taut

#endif  // TAUT_SERVER_BASE_READ_FILE_H_
