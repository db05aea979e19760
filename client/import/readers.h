#ifndef TAUT_CLIENT_IMPORT_READERS_H_
#define TAUT_CLIENT_IMPORT_READERS_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "client/import/model.h"

namespace taut::importer {

// Goes by what the file begins with, and then by its name.
absl::StatusOr<Model> ReadModel(const std::string& path, const Options& options);
// A mesh that a robot names, as objects. It opens no further file.
absl::StatusOr<Model> ReadLinkMesh(const std::string& path);

absl::StatusOr<Model> ReadObj(absl::string_view text);
absl::StatusOr<Model> ReadStl(absl::string_view bytes);
absl::StatusOr<Model> ReadCollada(const std::string& text);
// `chunk` is a GLB file's binary one, and `path` is where other buffers are sought from.
absl::StatusOr<Model> ReadGltf(absl::string_view json, absl::string_view chunk,
                               const std::string& path, const Options& options);
absl::StatusOr<Model> ReadUrdf(const std::string& text, const std::string& path,
                               const Options& options);

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_READERS_H_
