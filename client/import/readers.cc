#include "client/import/readers.h"
#include "server/scene_file/decode_text.h"

#include <cstring>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "client/import/errors.h"
#include "client/import/files.h"

namespace taut::importer {
namespace {

uint32_t WordAt(absl::string_view bytes, size_t offset) {
  uint32_t word = 0;
  std::memcpy(&word, bytes.data() + offset, sizeof word);
  return word;
}

// A header of magic, version and length is followed by chunks, each with a length and a type.
absl::StatusOr<Model> ReadGlb(absl::string_view bytes, const std::string& path,
                              const Options& options) {
  constexpr size_t kHeaderBytes = 12, kChunkHeaderBytes = 8;
  if (bytes.size() < kHeaderBytes) return Invalid("it is cut short in its header");
  if (WordAt(bytes, 4) != 2) return Invalid("it is GLB version ", WordAt(bytes, 4), ", not 2");
  const size_t length = WordAt(bytes, 8);
  if (length > bytes.size()) {
    return Invalid("it is cut short, at ", bytes.size(), " of ", length, " bytes");
  }
  absl::string_view json, binary;
  for (size_t at = kHeaderBytes; at < length && binary.empty();) {
    if (length - at < kChunkHeaderBytes || WordAt(bytes, at) > length - at - kChunkHeaderBytes) {
      return Invalid("the chunk at byte ", at, " runs past the end of the file");
    }
    const absl::string_view type = bytes.substr(at + 4, 4);
    const absl::string_view chunk = bytes.substr(at + kChunkHeaderBytes, WordAt(bytes, at));
    if (at == kHeaderBytes && type == "JSON") json = chunk;
    if (type == absl::string_view("BIN\0", 4)) binary = chunk;
    at += kChunkHeaderBytes + chunk.size();
  }
  if (json.empty()) return Invalid("its first chunk is not JSON");
  return ReadGltf(json, binary, path, options);
}

absl::StatusOr<std::string> ReadContents(const std::string& path) {
  absl::StatusOr<std::string> bytes = ReadFile(path);
  if (bytes.ok() && absl::StartsWith(*bytes, "version https://git-lfs")) {
    return Invalid("it is only a Git LFS pointer; run `git lfs pull`");
  }
  return bytes;
}

absl::StatusOr<Model> ReadAnyFormat(std::string bytes, const std::string& path,
                                    const Options& options) {
  if (absl::EndsWithIgnoreCase(path, ".stl")) return ReadStl(bytes);
  if (absl::StartsWith(bytes, "glTF")) return ReadGlb(bytes, path, options);
  const std::optional<std::string> text = scene_file::DecodeText(std::exchange(bytes, {}));
  if (!text) return Invalid("it is neither text nor a GLB file");
  const absl::string_view start = absl::StripLeadingAsciiWhitespace(*text);
  if (absl::StartsWith(start, "{") || absl::EndsWithIgnoreCase(path, ".gltf")) {
    return ReadGltf(*text, {}, path, options);
  }
  if (absl::StartsWith(start, "<") || absl::EndsWithIgnoreCase(path, ".urdf")) {
    return ReadUrdf(*text, path, options);
  }
  if (absl::StartsWith(start, "solid")) return ReadStl(*text);
  if (absl::EndsWithIgnoreCase(path, ".obj")) return ReadObj(*text);
  return Invalid("it is not glTF or GLB or URDF, and its name does not end in .obj or .stl");
}

}  // namespace

absl::StatusOr<Model> ReadModel(const std::string& path, const Options& options) {
  absl::StatusOr<std::string> bytes = ReadContents(path);
  TAUT_RETURN_IF_ERROR(bytes.status());
  absl::StatusOr<Model> model = ReadAnyFormat(*std::move(bytes), path, options);
  if (model.ok()) model->files.insert(model->files.begin(), path);
  return model;
}

absl::StatusOr<Model> ReadLinkMesh(const std::string& path) {
  const auto is = [&](const char* ending) { return absl::EndsWithIgnoreCase(path, ending); };
  if (!is(".stl") && !is(".obj") && !is(".dae")) {
    return absl::UnimplementedError("a robot's mesh must be an STL, OBJ or COLLADA file");
  }
  const absl::StatusOr<std::string> bytes = ReadContents(path);
  TAUT_RETURN_IF_ERROR(bytes.status());
  if (is(".stl")) return ReadStl(*bytes);
  const std::optional<std::string> text = scene_file::DecodeText(*bytes);
  if (!text) return Invalid("it is not text");
  return is(".obj") ? ReadObj(*text) : ReadCollada(*text);
}

}  // namespace taut::importer
