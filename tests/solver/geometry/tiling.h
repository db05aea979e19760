// Flat surfaces that are put together from many pieces.
#ifndef TAUT_TESTS_SOLVER_GEOMETRY_TILING_H_
#define TAUT_TESTS_SOLVER_GEOMETRY_TILING_H_

#include <array>
#include <vector>

#include "tests/solver/geometry/scenery.h"

namespace taut::testing {

enum class Tile {
  kBox,
  kHull,
  kSheet,
  kClosedMesh,
  kHeightField,
  kCap,       // discs that overlap
  kChildren,  // of one compound
  kOneMesh,   // of squares that share no vertex
  kMixed
};
inline constexpr std::array kTiles = {Tile::kBox,        Tile::kHull,        Tile::kSheet,
                                      Tile::kClosedMesh, Tile::kHeightField, Tile::kCap,
                                      Tile::kChildren,   Tile::kOneMesh,     Tile::kMixed};

// Corner i is on the positive side of the axes whose bits it has.
inline std::vector<Vec3> CornersOf(const Vec3& half) {
  std::vector<Vec3> corners(8);
  for (int i = 0; i < 8; ++i) {
    const auto side = [&](int bit) { return (i >> bit & 1) != 0 ? 1.0F : -1.0F; };
    corners[i] = Scale(half, {side(0), side(1), side(2)});
  }
  return corners;
}

inline MeshDef ClosedMesh(const std::vector<Vec3>& corners) {
  return {corners, {2, 6, 3, 3, 6, 7, 0, 1, 4, 1, 5, 4, 0, 4, 2, 2, 4, 6,
                    1, 3, 5, 3, 7, 5, 0, 2, 1, 1, 2, 3, 4, 5, 6, 5, 7, 6}};
}

// Square tiles with their tops at y = 0, from just before the origin along X. Each row is offset
// from the last, so that the tiles meet in T-junctions.
struct Tiling {
  void AddTo(Builder& b) const {
    CompoundDef compound;
    MeshDef mesh;
    const float half = (size - crack) / 2;
    for (int i = 0; i < 3 * columns; ++i) {
      const int row = i % 3 - 1;
      const int column = i / 3;
      const Vec3 center = size * Vec3{column - 1 + 0.37F * row, 0, static_cast<float>(row)};
      if (tile == Tile::kChildren) {
        compound.children.push_back({BoxDef{Splat(half)}, center - Vec3{0, half, 0}});
      } else if (tile == Tile::kOneMesh) {
        const auto n = static_cast<uint32_t>(mesh.vertices.size());
        for (const Vec3& corner : CornersOf({half, 0, half}))
          mesh.vertices.push_back(center + corner);
        mesh.indices.insert(mesh.indices.end(), {n, n + 4, n + 1, n + 1, n + 4, n + 5});
      } else {
        AddTile(b, tile == Tile::kMixed ? kTiles[(column + 2 * row + 5) % 5] : tile, center, half);
      }
    }
    if (tile == Tile::kChildren) Put(b, compound, {});
    if (tile == Tile::kOneMesh) Put(b, mesh, {});
  }

  void AddTile(Builder& b, Tile kind, const Vec3& center, float half) const {
    const Vec3 below = center - Vec3{0, half, 0};
    switch (kind) {
      case Tile::kHull:
        return Put(b, ConvexHullDef{CornersOf(Splat(half))}, below);
      case Tile::kSheet:
        return Put(b, Terrain(2, half, [](float, float) { return 0.0F; }), center);
      case Tile::kClosedMesh:
        return Put(b, ClosedMesh(CornersOf(Splat(half))), below);
      case Tile::kHeightField:
        return Put(b, Field(2, half), center - Vec3{half, 0, half});
      case Tile::kCap:
        return Put(b, CylinderDef{1.42F * half, half}, below);
      default:
        return Put(b, BoxDef{Splat(half)}, below);
    }
  }

  void Put(Builder& b, ShapeDef def, const Vec3& place) const {
    b.Add({.properties = {.shape = b.Add(std::move(def)),
                          .motion = velocity == Vec3{} ? Motion::kStatic : Motion::kKinematic},
           .position = Position{} + Rotate(rotation, place),
           .rotation = rotation,
           .linear_velocity = velocity});
  }

  Tile tile = Tile::kBox;
  float size = 1;
  int columns = 12;
  float crack = 0;
  Quat rotation;  // of the whole, about the origin
  Vec3 velocity;
};

}  // namespace taut::testing

#endif  // TAUT_TESTS_SOLVER_GEOMETRY_TILING_H_
