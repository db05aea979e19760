// What one import takes, besides the solver's limits. docs/import.md lists both.
#ifndef TAUT_CLIENT_IMPORT_IMPORT_LIMITS_H_
#define TAUT_CLIENT_IMPORT_IMPORT_LIMITS_H_

#include <cstddef>
#include <cstdint>

namespace taut::importer {

inline constexpr size_t kMaxInputBytes = 1 << 30;    // of a file, and of its buffers together
inline constexpr size_t kMaxSceneBytes = 512 << 20;  // what client::LoadScene reads
inline constexpr size_t kMaxNameBytes = 1024;
inline constexpr uint32_t kMaxId = (1U << 31) - 1;

// In the file, and again in the scene's shapes, where a shared one counts once.
inline constexpr size_t kMaxTriangles = 1 << 22;
inline constexpr size_t kMaxVertices = 1 << 24;  // in the file
// Read from glTF accessors, of which one may serve any number of primitives.
inline constexpr size_t kMaxElements = 1 << 26;
// Of a corner against a triangle, to cut up all of a file's concave polygons.
inline constexpr uint64_t kMaxCornerTests = 1 << 30;

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_IMPORT_LIMITS_H_
