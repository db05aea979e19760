// The definitions of cylinders, height fields, compounds and materials.
#include <cmath>
#include <map>
#include <set>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "solver/geometry/compound.h"
#include "solver/geometry/materials.h"
#include "solver/geometry/surface.h"
#include "tests/solver/geometry/fixtures.h"

namespace taut::fixtures {
namespace {

using ::testing::StartsWith;

template <typename Def, typename Change>
Def Changed(Def def, Change change) {
  change(def);
  return def;
}

HeightFieldDef SmallField() { return {.columns = 5, .rows = 4, .heights = std::vector<float>(20)}; }

CompoundDef Dumbbell() {
  return {{{SphereDef{0.5F}, {-1, 0, 0}}, {SphereDef{0.5F}, {1, 0, 0}}, {BoxDef{{1, 0.1F, 0.1F}}}}};
}

TEST(LevelShape, BadHeightFieldsAreRefusedByField) {
  const auto expect = [](const std::string& field, void (*change)(HeightFieldDef&)) {
    EXPECT_THAT(Refusal(Changed(SmallField(), change)), StartsWith("height_field." + field + ": "));
  };
  expect("columns", [](auto& d) { d.columns = 1; });
  expect("rows", [](auto& d) { d.rows = UINT32_MAX; });
  expect("rows", [](auto& d) { d.rows = d.columns = 4098; });
  expect("spacing_x", [](auto& d) { d.spacing_x = 0; });
  expect("spacing_x", [](auto& d) { d.spacing_x = 3e4F; });
  expect("spacing_z", [](auto& d) { d.spacing_z = NAN; });
  expect("heights", [](auto& d) { d.heights.pop_back(); });
  expect("heights[12]", [](auto& d) { d.heights[12] = kInfinity; });
  expect("holes[1]", [](auto& d) { d.holes = {11, 12}; });
  expect("holes", [](auto& d) { d.holes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}; });
  expect("materials", [](auto& d) { d.materials.resize(257); });
  expect("materials[1].friction", [](auto& d) { d.materials = {{}, {.friction = -1}}; });
  expect("triangle_materials", [](auto& d) { d.triangle_materials = {0}; });
  expect("triangle_materials[0]", [](auto& d) { d.triangle_materials.resize(24); });
}

TEST(LevelShape, BadCompoundsAndCylindersAreRefusedByField) {
  const auto expect = [](const std::string& field, void (*change)(CompoundChild&)) {
    CompoundDef def = Dumbbell();
    change(def.children[2]);
    EXPECT_THAT(Refusal(def), StartsWith("compound.children[2]." + field + ": "));
  };
  expect("box.half_extents.x", [](auto& c) { c.shape = BoxDef{{0, 1, 1}}; });
  expect("convex_hull.points", [](auto& c) { c.shape = ConvexHullDef{}; });
  expect("cylinder.radius", [](auto& c) { c.shape = CylinderDef{NAN, 1}; });
  expect("position.y", [](auto& c) { c.position.y = NAN; });
  expect("rotation", [](auto& c) { c.rotation = {0, 0, 0, 0}; });
  expect("material.restitution", [](auto& c) { c.material.restitution = 2; });
  expect("relative_density", [](auto& c) { c.relative_density = 0; });
  EXPECT_THAT(Refusal(CompoundDef{}), StartsWith("compound.children: "));
  EXPECT_THAT(Refusal(CompoundDef{std::vector<CompoundChild>(4097, {SphereDef{1}})}),
              StartsWith("compound.children: "));
  EXPECT_THAT(Refusal(CylinderDef{1, 0}), StartsWith("cylinder.half_height: "));
  EXPECT_THAT(
      Refusal(Changed(FlatGround(1, 1), [](auto& d) { d.materials = {{.friction = NAN}}; })),
      StartsWith("mesh.materials[0].friction: "));
}

TEST(LevelShape, HashFollowsEveryField) {
  const std::vector<ShapeDef> defs = {
      CylinderDef{1, 2},
      CylinderDef{2, 1},
      CapsuleDef{1, 2},
      FlatGround(1, 1),
      Changed(FlatGround(1, 1), [](auto& d) { d.materials = {{.id = 0}}; }),
      Changed(FlatGround(1, 1), [](auto& d) { d.materials = {{.friction = 0}}; }),
      SmallField(),
      Changed(SmallField(), [](auto& d) { std::swap(d.columns, d.rows); }),
      Changed(SmallField(), [](auto& d) { d.spacing_z = 2; }),
      Changed(SmallField(), [](auto& d) { d.heights[7] = 1; }),
      Changed(SmallField(), [](auto& d) { d.holes = {3}; }),
      Changed(SmallField(), [](auto& d) { d.materials.resize(1); }),
      Dumbbell(),
      Changed(Dumbbell(), [](auto& d) { d.children[0].position.z = 1; }),
      Changed(Dumbbell(), [](auto& d) { d.children[2].rotation.x = 1; }),
      Changed(Dumbbell(), [](auto& d) { d.children[0].shape = SphereDef{1}; }),
      Changed(Dumbbell(), [](auto& d) { d.children[0].material.restitution = 1; }),
      Changed(Dumbbell(), [](auto& d) { d.children[0].relative_density = 2; })};
  std::set<uint64_t> hashes;
  for (const ShapeDef& def : defs) hashes.insert((*Shape::Create(def))->content_hash());
  EXPECT_EQ(hashes.size(), defs.size());
}

TEST(LevelShape, CylinderHasTheMassOfAFinePrism) {
  const Geometry& cylinder = *Make(CylinderDef{0.5F, 2});
  const Geometry& prism = *Make(ConvexHullDef{Prism(64, 0.5F, 2)});
  EXPECT_NEAR(cylinder.volume / prism.volume, 1, 2e-3);
  EXPECT_NEAR(cylinder.unit_inertia.xx / prism.unit_inertia.xx, 1, 2e-3);
  EXPECT_NEAR(cylinder.unit_inertia.yy / prism.unit_inertia.yy, 1, 2e-3);
  EXPECT_NEAR(cylinder.outer_radius, prism.outer_radius, 1e-5);
  const Quat rotation = Dice(1).Rotation();
  EXPECT_LT(Length(RotatedBounds(cylinder, rotation).max - RotatedBounds(prism, rotation).max),
            2e-3);
}

TEST(LevelShape, HalvesOfABoxHaveItsMass) {
  const Quat rotation = Dice(2).Rotation();
  const Vec3 center = {3, -1, 2};
  const Vec3 step = Rotate(rotation, {0.5F, 0, 0});
  const BoxDef half = {{0.5F, 2, 3}};
  const Geometry& halves =
      *Make(CompoundDef{{{half, center - step, rotation}, {half, center + step, rotation}}});
  const Geometry& whole = *Make(BoxDef{{1, 2, 3}});
  EXPECT_NEAR(halves.volume, whole.volume, 1e-4);
  EXPECT_LT(Length(halves.centroid - center), 1e-5);
  EXPECT_NEAR(halves.outer_radius, whole.outer_radius, 1e-5);
  for (const Vec3& axis : {Vec3{1, 0, 0}, Vec3{0, 1, 0}, Vec3{0, 0, 1}}) {
    const Vec3 expected = Rotate(rotation, whole.unit_inertia * Unrotate(rotation, axis));
    EXPECT_LT(Length(halves.unit_inertia * axis - expected), 1e-5);
  }
}

TEST(LevelShape, DenserChildDrawsTheCentroid) {
  const Geometry& pair =
      *Make(CompoundDef{{{SphereDef{1}}, {SphereDef{1}, {4, 0, 0}, {}, {.id = 7}, 3}}});
  EXPECT_NEAR(pair.centroid.x, 3, 1e-6);
  EXPECT_NEAR(pair.volume, 16 * kPi / 3, 1e-5);
  EXPECT_NEAR(pair.unit_inertia.yy, 0.4 + 3, 1e-5);
  EXPECT_EQ(MaterialOf(pair, 0).id, std::nullopt);
  EXPECT_EQ(MaterialOf(pair, 1).id, 7);
}

TEST(LevelShape, HeightFieldHasTheTrianglesOfTheEqualMesh) {
  Dice dice(3);
  for (const float roughness : {0.0F, 0.1F, 3.0F}) {
    const HeightFieldDef def = dice.Field(19, 11, roughness);
    const Surface field(*Make(def));
    const Surface mesh(*Make(MeshOf(def)));
    // All that collision reads, with vertices by their positions.
    const auto describe = [](const Surface& surface, const Aabb& box) {
      std::map<uint32_t, std::vector<float>> all;
      surface.Query(box, [&](const MeshTriangle& t, uint32_t item) {
        std::vector<float>& facts = all[surface.PartOf(item)];
        for (const uint32_t bits :
             std::array<uint32_t, 6>{t.convex_edges, t.sharp_edges, t.concave_edges, t.peaks,
                                     t.sharp_vertices, t.open_vertices}) {
          facts.push_back(static_cast<float>(bits));
        }
        facts.insert(facts.end(), {t.normal.x, t.normal.y, t.normal.z});
        for (int i = 0; i < 3; ++i) {
          const Vec3 corner = surface.Vertex(t.vertices[i]);
          const Vec3 wing = t.wings[i] == kOpenEdge ? Vec3{} : surface.Vertex(t.wings[i]);
          std::array<uint32_t, 6> scratch;
          Vec3 ring;
          for (const uint32_t v : surface.Ring(t.vertices[i], scratch)) ring += surface.Vertex(v);
          facts.insert(facts.end(), {corner.x, corner.y, corner.z, wing.x, wing.z, ring.x, ring.z});
        }
      });
      return all;
    };
    const auto expected = describe(mesh, Grown({{}, {}}, 100));
    const auto found = describe(field, Grown({{}, {}}, 100));
    ASSERT_EQ(found.size(), expected.size());
    for (const auto& [part, facts] : expected) {
      ASSERT_THAT(found.at(part), testing::Pointwise(testing::FloatNear(2e-5F), facts)) << part;
    }
  }
}

}  // namespace
}  // namespace taut::fixtures
