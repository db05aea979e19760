#include "client/import/gltf_buffers.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "client/import/errors.h"
#include "client/import/files.h"
#include "client/import/import_limits.h"

namespace taut::importer {
namespace {

namespace fs = std::filesystem;

// A % that begins no escape stays, and a backslash separates, as some exporters write paths raw.
std::string PathOf(absl::string_view uri) {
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

bool EscapesDirectory(const fs::path& relative) {
  return relative.empty() || relative.is_absolute() || *relative.begin() == "..";
}

absl::StatusOr<std::string> DecodeData(absl::string_view uri) {
  const size_t comma = uri.find(',');
  std::string bytes;
  if (comma == absl::string_view::npos || !absl::EndsWith(uri.substr(0, comma), ";base64") ||
      !absl::Base64Unescape(uri.substr(comma + 1), &bytes)) {
    return Invalid("its data is not in base64");
  }
  return bytes;
}

}  // namespace

GltfBuffers::GltfBuffers(std::vector<BufferSource> sources, absl::string_view chunk,
                         const std::string& path)
    : sources_(std::move(sources)), chunk_(chunk), directory_(fs::path(path).parent_path() / ".") {}

absl::StatusOr<fs::path> GltfBuffers::Locate(const std::string& uri) const {
  if (uri.find(':') < uri.find('/')) {
    return Invalid("it names a URL or a drive, but must be a path inside the file's directory");
  }
  const std::string path = PathOf(uri);
  const fs::path relative = fs::path(path).lexically_normal();
  if (absl::StrContains(path, '\0') || EscapesDirectory(relative)) {
    return Invalid("it must be a path inside the file's directory");
  }
  std::error_code error;
  const fs::path home = fs::canonical(directory_, error);
  fs::path file = error ? fs::path() : fs::canonical(home / relative, error);
  if (error) return absl::NotFoundError(error.message());
  if (EscapesDirectory(file.lexically_relative(home))) {
    return Invalid("it is a link that leads out of the file's directory");
  }
  return file;
}

absl::StatusOr<std::string> GltfBuffers::Load(const std::string& uri) const {
  if (absl::StartsWith(uri, "data:")) return DecodeData(uri);
  const absl::StatusOr<fs::path> file = Locate(uri);
  TAUT_RETURN_IF_ERROR(file.status());
  return ReadFile(*file);
}

absl::StatusOr<absl::string_view> GltfBuffers::Get(int index) {
  const BufferSource& source = sources_[index];
  const std::string place = absl::StrCat("buffers[", index, "]");
  if (source.uri.empty() && (index != 0 || chunk_.empty())) return Invalid(place, " has no uri");
  if (!source.uri.empty() && !loaded_.contains(index)) {
    absl::StatusOr<std::string> bytes = Load(source.uri);
    TAUT_RETURN_IF_ERROR(At(bytes.status(), place, ".uri ", Quoted(source.uri)));
    loaded_bytes_ += bytes->size();
    if (loaded_bytes_ > kMaxInputBytes) {
      return OverLimit(place, ": the buffers may have at most ", kMaxInputBytes >> 20, " MiB");
    }
    loaded_[index] = *std::move(bytes);
  }
  const absl::string_view bytes = source.uri.empty() ? chunk_ : absl::string_view(loaded_[index]);
  if (bytes.size() < source.length) {
    return Invalid(place, " is cut short, at ", bytes.size(), " of ", source.length, " bytes");
  }
  return bytes.substr(0, source.length);
}

std::vector<std::string> GltfBuffers::Files() const {
  std::vector<std::string> files;
  for (const BufferSource& source : sources_) {
    if (const absl::StatusOr<fs::path> file = Locate(source.uri); file.ok()) files.push_back(*file);
  }
  return files;
}

}  // namespace taut::importer
