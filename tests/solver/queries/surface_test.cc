// Meshes, height fields and compounds: their parts, their materials and their seams.
#include "gtest/gtest.h"
#include "tests/solver/queries/samples.h"
#include "tests/solver/support/matchers.h"

namespace taut::testing {
namespace {

using ::testing::IsEmpty;

TEST(QuerySurface, HitsCarryThePartAndItsMaterial) {
  const std::vector<Material> materials = {{.friction = 1}, {.id = 8}};
  const MeshDef mesh = {.vertices = {{0, 0, 0}, {0, 0, 1}, {1, 0, 0}, {1, 0, 1}},
                        .indices = {0, 0, 1, 0, 1, 2, 2, 1, 3},
                        .materials = materials,
                        .triangle_materials = {1, 0, 1}};
  const HeightFieldDef field = {.columns = 2,
                                .rows = 2,
                                .heights = {0, 0, 0, 0},
                                .materials = materials,
                                .triangle_materials = {0, 1}};
  const BoxDef tile = {{0.25F, 0.25F, 0.5F}};
  const CompoundDef compound = {{{tile, {0.25F, -0.25F, 0.5F}, {}, materials[0]},
                                 {tile, {0.75F, -0.25F, 0.5F}, {}, materials[1]}}};
  const auto ball = Make(SphereDef{0.1F});
  // The mesh's first triangle has no area, and keeps its number.
  for (const auto& [def, first] : {std::pair<ShapeDef, int>{mesh, 1}, {field, 0}, {compound, 0}}) {
    Builder builder;
    builder.Add(
        {.properties = {.shape = builder.Add(def), .motion = Motion::kStatic, .material = 3}});
    // On the seam, the lower part has it.
    for (const auto& [at, second] : {std::pair{0.2, 0}, {0.5, 0}, {0.8, 1}}) {
      const Position above = {at, 0.05, at};
      for (const Query& query :
           {Query{RayQuery{above, kDown, 1}}, Query{ClosestQuery{above, 1}},
            Query{OverlapQuery{ball, above}}, Query{CastQuery{ball, above + kUp, {}, kDown, 2}}}) {
        const Hit hit = OnlyHit(builder.world, query);
        EXPECT_EQ(hit.part, first + second) << def.index() << " " << query.kind.index();
        EXPECT_EQ(hit.material, second == 1 ? 8 : 3);
        EXPECT_THAT(hit.normal, Near(kUp, 1e-6));
      }
    }
  }
}

TEST(QuerySurface, RaysAndCastsPassThroughTheBack) {
  Builder builder;
  builder.Static(builder.Add(Terrain(4, 1, [](float, float) { return 0.0F; })), {});
  const auto ball = Make(SphereDef{0.5F});
  const Position below = {0.3, -0.25, 0.1};
  EXPECT_THAT(HitsOf(builder.world, {RayQuery{below, kUp, 5}}), IsEmpty());
  EXPECT_THAT(HitsOf(builder.world, {CastQuery{ball, below, {}, kUp, 5}}), IsEmpty());
  EXPECT_EQ(OnlyHit(builder.world, {OverlapQuery{ball, below}}).distance, -0.25F);
  EXPECT_THAT(OnlyHit(builder.world, {ClosestQuery{below, 1}}).normal, Near(kDown, 1e-6));
}

// The ground is gentler than the rays, so each must hit it just where it is aimed.
TEST(QuerySurface, NoRaySlipsThroughAVertexOrAnEdge) {
  constexpr uint32_t kSide = 38;
  Random random(5);
  HeightFieldDef field = {.columns = kSide, .rows = kSide, .spacing_x = 0.7F, .spacing_z = 0.3F};
  MeshDef mesh;
  for (uint32_t i = 0; i < kSide * kSide; ++i) {
    const uint32_t row = i / kSide;
    field.heights.push_back(random.OneIn(2) ? 0 : random.Between(-0.05F, 0.05F));
    mesh.vertices.push_back({i % kSide * 0.7F, field.heights[i], row * 0.3F});
    if (i % kSide == kSide - 1 || row == kSide - 1) continue;
    mesh.indices.insert(mesh.indices.end(), {i, i + kSide, i + 1, i + 1, i + kSide, i + kSide + 1});
  }
  for (const ShapeDef& def : {ShapeDef(field), ShapeDef(mesh)}) {
    for (const Quat& turn : {Quat{}, Quat{0.5F, 0.5F, 0.5F, 0.5F}, random.Rotation()}) {
      Builder builder;
      const Position site = turn == Quat{} ? Position{} : Position{500000, 1, -3};
      builder.Static(builder.Add(def), site, turn);
      for (int trial = 0; trial < 6000; ++trial) {
        const uint32_t i = (2 + random.Below(kSide - 4)) * kSide + 2 + random.Below(kSide - 4);
        const uint32_t other = i + std::array{0U, 1U, kSide, kSide - 1}[trial % 4];
        const Vec3 aim = mesh.vertices[i] + 0.5F * (mesh.vertices[other] - mesh.vertices[i]);
        const Vec3 back = Rotate(turn, random.OneIn(3) ? kUp : kUp + random.Within(0.4F));
        const Position point = site + Rotate(turn, aim);
        const Hit hit = OnlyHit(builder.world, {RayQuery{point + 4 * back, -back, 10}});
        ASSERT_THAT(hit.point, Near(point, 1e-4));
      }
    }
  }
}

TEST(QuerySurface, ARayAlongTheWallOfAStepHitsTheStep) {
  const MeshDef step = {.vertices = {{-1, 1, -1},
                                     {-1, 1, 1},
                                     {0, 1, -1},
                                     {0, 1, 1},  //
                                     {0, 0, -1},
                                     {0, 0, 1},
                                     {1, 0, -1},
                                     {1, 0, 1}},
                        .indices = {0, 1, 2, 2, 1, 3, 2, 3, 4, 4, 3, 5, 4, 5, 6, 6, 5, 7}};
  Random random(6);
  for (int trial = 0; trial < 500; ++trial) {
    Builder builder;
    // Turning about the vertical leaves the wall's plane exactly through the origin.
    const Quat turn = FromRotationVector({0, random.Between(-3, 3), 0});
    builder.Static(builder.Add(step), {}, turn);
    const Vec3 direction = Rotate(turn, {0, -1, trial % 2 == 0 ? 0 : random.Between(-0.3F, 0.3F)});
    const Hit hit = OnlyHit(builder.world, {RayQuery{{0, 2, 0}, direction, 10}});
    EXPECT_TRUE(hit.point.y > -1e-6 && hit.point.y < 1 + 1e-6) << hit.point.y;
  }
}

TEST(QuerySurface, AHoleLetsQueriesThrough) {
  Builder builder;
  builder.Static(builder.Add(HeightFieldDef{
                     .columns = 4, .rows = 4, .heights = std::vector<float>(16), .holes = {4}}),
                 {});
  const Position above = {1.5, 1, 1.5};
  EXPECT_THAT(HitsOf(builder.world, {RayQuery{above, kDown, 5}}), IsEmpty());
  EXPECT_THAT(HitsOf(builder.world, {CastQuery{Make(SphereDef{0.49F}), above, {}, kDown, 5}}),
              IsEmpty());
  const Hit hit = OnlyHit(builder.world, {CastQuery{Make(SphereDef{0.625F}), above, {}, kDown, 5}});
  EXPECT_NEAR(hit.distance, 1 - 0.375, 1e-6);
}

}  // namespace
}  // namespace taut::testing
