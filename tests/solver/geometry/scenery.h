// Shapes and measures that the tests of whole worlds share.
#ifndef TAUT_TESTS_SOLVER_GEOMETRY_SCENERY_H_
#define TAUT_TESTS_SOLVER_GEOMETRY_SCENERY_H_

#include <functional>
#include <vector>

#include "tests/solver/support/builder.h"

namespace taut::testing {

inline constexpr Quat kAlongZ = {0.70710678F, 0, 0, 0.70710678F};  // turns Y to Z

// A square from the origin to `cells` * `spacing` along X and Z.
inline HeightFieldDef Field(uint32_t cells, float spacing,
                            const std::function<float(float, float)>& height = {}) {
  HeightFieldDef def = {cells + 1, cells + 1, spacing, spacing};
  for (uint32_t row = 0; row <= cells; ++row) {
    for (uint32_t column = 0; column <= cells; ++column) {
      const float x = spacing * static_cast<float>(column);
      def.heights.push_back(height ? height(x, spacing * static_cast<float>(row)) : 0);
    }
  }
  return def;
}

// Flush boxes with their tops at y = 0, over the same square.
inline CompoundDef Tiles(int cells, float spacing) {
  CompoundDef def;
  for (int row = 0; row < cells; ++row) {
    for (int column = 0; column < cells; ++column) {
      const Vec3 place = {static_cast<float>(column) + 0.5F, -0.5F, static_cast<float>(row) + 0.5F};
      def.children.push_back({BoxDef{Splat(spacing / 2)}, spacing * place});
    }
  }
  return def;
}

// Children 0 to 3 are its legs, which end at y = 0; its top is at y = 1. Its centroid is in the
// air.
inline CompoundDef Table() {
  CompoundDef def;
  for (const float x : {-0.7F, 0.7F}) {
    def.children.push_back({BoxDef{{0.07F, 0.45F, 0.07F}}, {x, 0.45F, x * 0.6F}});
    def.children.push_back({CylinderDef{0.08F, 0.45F}, {x, 0.45F, -x * 0.6F}});
  }
  def.children.push_back({BoxDef{{0.9F, 0.05F, 0.6F}}, {0, 0.95F, 0}});
  return def;
}

enum class Ground { kBox, kHull, kCylinder, kMesh, kHeightField, kTiles };
inline constexpr std::array kGrounds = {Ground::kBox,  Ground::kHull,        Ground::kCylinder,
                                        Ground::kMesh, Ground::kHeightField, Ground::kTiles};

// Flat at y = 0, for 16 m round the origin.
inline BodyId AddGround(Builder& b, Ground ground) {
  switch (ground) {
    case Ground::kBox:
      return b.Floor();
    case Ground::kHull:
      return b.Static(b.Add(ConvexHullDef{{{40, 0, 0}, {-20, 0, 35}, {-20, 0, -35}, {0, -9, 0}}}),
                      {});
    case Ground::kCylinder:
      return b.Static(b.Add(CylinderDef{16, 1}), {0, -1, 0});
    case Ground::kMesh:
      return b.Static(b.Add(Terrain(64, 0.5F, [](float, float) { return 0.0F; })), {});
    case Ground::kHeightField:
      return b.Static(b.Add(Field(64, 0.5F)), {-16, 0, -16});
    case Ground::kTiles:
      break;
  }
  return b.Static(b.Add(Tiles(64, 0.5F)), {-16, 0, -16});
}

}  // namespace taut::testing

#endif  // TAUT_TESTS_SOLVER_GEOMETRY_SCENERY_H_
