#include "client/import/gltf_compression.h"

#include <array>
#include <cmath>
#include <exception>
#include <memory>

#include "client/import/errors.h"
#include "client/import/import_limits.h"
#include "draco/compression/decode.h"
#include "meshoptimizer.h"

namespace taut::importer {
namespace {

absl::StatusOr<std::unique_ptr<draco::Mesh>> RunDraco(absl::string_view bytes) try {
  draco::DecoderBuffer buffer;
  buffer.Init(bytes.data(), bytes.size());
  auto mesh = draco::Decoder().DecodeMeshFromBuffer(&buffer);
  if (!mesh.ok()) return Invalid("its data cannot be decoded: ", mesh.status().error_msg_string());
  return std::move(mesh).value();
} catch (const std::exception&) {  // the library allocates whatever a damaged count asks for
  return Invalid("its data cannot be decoded: it claims more than fits in memory");
}

// The library asserts these.
bool SuitsMeshopt(const std::string& mode, const std::string& filter, size_t count, size_t stride) {
  if (mode == "TRIANGLES" || mode == "INDICES") {
    return (stride == 2 || stride == 4) && filter == "NONE" &&
           (mode == "INDICES" || count % 3 == 0);
  }
  if (mode != "ATTRIBUTES" || stride == 0 || stride % 4 != 0 || stride > 256) return false;
  return filter == "NONE" || filter == "EXPONENTIAL" || (filter == "OCTAHEDRAL" && stride <= 8) ||
         (filter == "QUATERNION" && stride == 8);
}

}  // namespace

absl::StatusOr<DracoMesh> DecodeDraco(absl::string_view bytes, int attribute, bool normalized) {
  const absl::StatusOr<std::unique_ptr<draco::Mesh>> decoded = RunDraco(bytes);
  TAUT_RETURN_IF_ERROR(decoded.status());
  draco::Mesh& mesh = **decoded;
  if (mesh.num_points() > kMaxVertices || mesh.num_faces() > kMaxTriangles) {
    return OverLimit("it may have at most ", kMaxVertices, " vertices and ", kMaxTriangles,
                     " triangles");
  }
  const int place = attribute < 0 ? -1 : mesh.GetAttributeIdByUniqueId(attribute);
  if (place < 0 || mesh.attribute(place)->num_components() != 3) {
    return Invalid("its data has no POSITION of three numbers");
  }
  draco::PointAttribute& positions = *mesh.attribute(place);
  positions.set_normalized(normalized);
  DracoMesh out;
  for (uint32_t i = 0; i < mesh.num_points(); ++i) {
    const draco::AttributeValueIndex value = positions.mapped_index(draco::PointIndex(i));
    std::array<float, 3> point{};
    if (value.value() >= positions.size() || !positions.ConvertValue(value, 3, point.data()) ||
        !std::isfinite(point[0] + point[1] + point[2])) {
      return Invalid("vertex ", i, " is damaged or not finite");
    }
    out.coordinates.insert(out.coordinates.end(), point.begin(), point.end());
  }
  for (uint32_t i = 0; i < mesh.num_faces(); ++i) {
    for (const draco::PointIndex& corner : mesh.face(draco::FaceIndex(i))) {
      if (corner.value() >= mesh.num_points()) return Invalid("triangle ", i, " is damaged");
      out.corners.push_back(corner.value());
    }
  }
  return out;
}

absl::StatusOr<std::string> DecodeMeshopt(const GltfJson& packed, absl::string_view bytes) {
  const std::string mode = packed["mode"], filter = ValueIn<std::string>(packed, "filter", "NONE");
  const size_t count = packed["count"], stride = packed["byteStride"];
  if (!SuitsMeshopt(mode, filter, count, stride)) {
    return Invalid("meshopt has no mode ", Quoted(mode), " with the filter ", Quoted(filter),
                   " for ", count, " elements of ", stride, " bytes");
  }
  int (*decode)(void*, size_t, size_t, const unsigned char*, size_t) = meshopt_decodeVertexBuffer;
  if (mode == "TRIANGLES") decode = meshopt_decodeIndexBuffer;
  if (mode == "INDICES") decode = meshopt_decodeIndexSequence;
  std::string out(count * stride, '\0');
  if (decode(out.data(), count, stride, reinterpret_cast<const unsigned char*>(bytes.data()),
             bytes.size()) != 0) {
    return Invalid("its meshopt data is damaged");
  }
  if (filter == "OCTAHEDRAL") meshopt_decodeFilterOct(out.data(), count, stride);
  if (filter == "QUATERNION") meshopt_decodeFilterQuat(out.data(), count, stride);
  if (filter == "EXPONENTIAL") meshopt_decodeFilterExp(out.data(), count, stride);
  return out;
}

}  // namespace taut::importer
