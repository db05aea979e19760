#ifndef TAUT_CLIENT_IMPORT_GLTF_ACCESSORS_H_
#define TAUT_CLIENT_IMPORT_GLTF_ACCESSORS_H_

#include <cstddef>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "client/import/gltf_buffers.h"

namespace taut::importer {

// Reads accessors of any component type, stride and sparseness into finite numbers.
class GltfAccessors {
 public:
  GltfAccessors(const GltfJson& file, GltfBuffers& buffers) : file_(file), buffers_(buffers) {}

  // `width` numbers for each element: 1 for indices, which are whole, or 3 or 4 for vectors.
  absl::StatusOr<std::vector<double>> Read(int index, int width);

 private:
  absl::Status CheckForm(const GltfJson& accessor, int width);
  absl::Status Fill(const GltfJson& accessor, int width, std::vector<double>& numbers);
  // `place` has the view and the offset, and `form` the component type.
  absl::Status Decode(const GltfJson& place, const GltfJson& form, int width,
                      std::span<double> numbers);
  absl::Status ApplySparse(const GltfJson& accessor, int width, std::span<double> numbers);

  const GltfJson& file_;
  GltfBuffers& buffers_;
  size_t elements_ = 0;
};

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_GLTF_ACCESSORS_H_
