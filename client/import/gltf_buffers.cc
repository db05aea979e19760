#include "client/import/gltf_buffers.h"

#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "client/import/errors.h"
#include "client/import/files.h"
#include "client/import/gltf_compression.h"
#include "client/import/import_limits.h"

namespace taut::importer {
namespace {

namespace fs = std::filesystem;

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

GltfBuffers::GltfBuffers(const GltfJson& file, absl::string_view chunk, const std::string& path)
    : file_(file), chunk_(chunk), directory_(fs::path(path).parent_path() / ".") {}

absl::StatusOr<fs::path> GltfBuffers::Locate(const std::string& uri) const {
  if (uri.find(':') < uri.find('/')) {
    return Invalid("it names a URL or a drive, but must be a path inside the file's directory");
  }
  const std::string path = PathOfUri(uri);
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

absl::Status GltfBuffers::Count(size_t bytes) {
  held_bytes_ += bytes;
  if (held_bytes_ <= kMaxInputBytes) return absl::OkStatus();
  return OverLimit("the buffers may have at most ", kMaxInputBytes >> 20, " MiB");
}

absl::StatusOr<absl::string_view> GltfBuffers::Get(int index) {
  const GltfJson& buffer = file_["buffers"][index];
  const std::string place = absl::StrCat("buffers[", index, "]");
  if (!loaded_.contains(index)) {
    if (const std::string uri = TextIn(buffer, "uri"); !uri.empty()) {
      absl::StatusOr<std::string> bytes = Load(uri);
      TAUT_RETURN_IF_ERROR(At(bytes.status(), place, ".uri ", Quoted(uri)));
      TAUT_RETURN_IF_ERROR(At(Count(bytes->size()), place));
      loaded_[index] = *std::move(bytes);
    } else if (index != 0 || chunk_.empty()) {
      return Invalid(place, " has no uri");
    }
  }
  const absl::string_view bytes = loaded_.contains(index) ? loaded_[index] : chunk_;
  const size_t length = buffer["byteLength"];
  if (bytes.size() < length) {
    return Invalid(place, " is cut short, at ", bytes.size(), " of ", length, " bytes");
  }
  return bytes.substr(0, length);
}

absl::StatusOr<absl::string_view> GltfBuffers::View(int index) {
  if (unpacked_.contains(index)) return absl::string_view(unpacked_[index]);
  const GltfJson& view = file_["bufferViews"][index];
  const GltfJson& packed = ExtensionOf(view, kMeshopt);
  const GltfJson& range = packed.is_null() ? view : packed;
  const int source = range["buffer"];
  const absl::StatusOr<absl::string_view> buffer = Get(source);
  TAUT_RETURN_IF_ERROR(buffer.status());
  // Every term is below 2^31, so none of this overflows.
  const size_t offset = ValueIn<size_t>(range, "byteOffset", 0), length = range["byteLength"];
  if (offset + length > buffer->size()) {
    return Invalid("bufferViews[", index, "] ends at byte ", offset + length, ", but buffers[",
                   source, "] has ", buffer->size());
  }
  if (packed.is_null()) return buffer->substr(offset, length);

  TAUT_RETURN_IF_ERROR(At(Count(packed["count"].get<size_t>() * packed["byteStride"].get<size_t>()),
                          "bufferViews[", index, "]"));
  absl::StatusOr<std::string> bytes = DecodeMeshopt(packed, buffer->substr(offset, length));
  TAUT_RETURN_IF_ERROR(At(bytes.status(), "bufferViews[", index, "]"));
  return absl::string_view(unpacked_[index] = *std::move(bytes));
}

std::vector<std::string> GltfBuffers::Files() const {
  std::vector<std::string> files;
  for (const GltfJson& buffer : Member(file_, "buffers")) {
    const absl::StatusOr<fs::path> file = Locate(TextIn(buffer, "uri"));
    if (file.ok()) files.push_back(*file);
  }
  return files;
}

}  // namespace taut::importer
