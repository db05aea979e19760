#ifndef TAUT_CLIENT_IMPORT_GLTF_ACCESSORS_H_
#define TAUT_CLIENT_IMPORT_GLTF_ACCESSORS_H_

#include <cstddef>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "client/import/gltf_buffers.h"
#include "tiny_gltf.h"

namespace taut::importer {

// Reads accessors of any component type, stride and sparseness into finite numbers.
class GltfAccessors {
 public:
  GltfAccessors(const tinygltf::Model& file, GltfBuffers& buffers)
      : file_(file), buffers_(buffers) {}

  // `width` numbers for each element: 1 for indices, which are whole, or 3 or 4 for vectors.
  absl::StatusOr<std::vector<double>> Read(int index, int width);

 private:
  struct Layout {
    int view;
    size_t offset;
    int component_type;
    bool normalized;
    int width;
  };

  absl::Status CheckForm(const tinygltf::Accessor& accessor, int width);
  absl::Status Fill(const tinygltf::Accessor& accessor, int width, std::vector<double>& numbers);
  absl::Status Decode(const Layout& layout, std::span<double> numbers);
  absl::Status ApplySparse(const tinygltf::Accessor& accessor, int width,
                           std::span<double> numbers);

  const tinygltf::Model& file_;
  GltfBuffers& buffers_;
  size_t elements_ = 0;
};

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_GLTF_ACCESSORS_H_
