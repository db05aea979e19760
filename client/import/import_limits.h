// What one import takes, besides the solver's limits. docs/import.md lists both.
#ifndef TAUT_CLIENT_IMPORT_IMPORT_LIMITS_H_
#define TAUT_CLIENT_IMPORT_IMPORT_LIMITS_H_

#include <cstddef>
#include <cstdint>

namespace taut::importer {

inline constexpr size_t kMaxInputBytes = 1
                                         << 30;  // of a file, and of its buffers or meshes together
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

inline constexpr size_t kMaxColliders = 1 << 20;
inline constexpr size_t kMaxNodeVisits = 1 << 22;   // as one node may serve many colliders
inline constexpr size_t kMaxCollisionSystems = 63;  // a layer each, after the default one
inline constexpr size_t kMaxPiecesOfBody = 64;      // which differ in their filters
inline constexpr size_t kMaxDecompositions = 1 << 10;
inline constexpr uint32_t kMaxHulls = 256;  // for one mesh
inline constexpr size_t kMaxLinks = 1 << 10;
inline constexpr size_t kMaxLinkColliders = 1 << 12;  // in all
inline constexpr size_t kMaxXmlBytes = 128 << 20;
inline constexpr int kMaxXmlDepth = 256;
inline constexpr size_t kMaxNotes = 1000;

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_IMPORT_LIMITS_H_
