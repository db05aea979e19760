// Scaled bodies, tapered shapes, planes and patched height fields.
#include <vector>

#include "gmock/gmock.h"
#include "taut/embed/record.h"
#include "tests/solver/support/builder.h"

namespace taut::testing {
namespace {

using ::testing::HasSubstr;

TEST(Scale, ABodyHasTheSizeAndTheMassOfItsScaledShape) {
  const Quat quarter = FromRotationVector({0, 0, kPi / 2}),
             eighth = FromRotationVector({0, kPi / 4, 0});
  struct Case {
    ShapeDef shape;
    Vec3 scale;
    float volume, height;
  };
  const std::vector<Case> cases = {
      {SphereDef{1}, Splat(0.5F), kPi / 6, 0.5F},
      {BoxDef{Splat(0.5F)}, {4, 2, 3}, 24, 1},
      {CylinderDef{1, 1}, {2, 0.25F, 2}, 2 * kPi, 0.25F},
      {CompoundDef{{{CylinderDef{1, 1}, {}, quarter}}}, {3, 0.5F, 0.5F}, 1.5F * kPi, 0.5F},
      {CompoundDef{{{BoxDef{Splat(0.5F)}, {0, -0.5F, 0}, eighth}}}, {4, 0.5F, 1}, 2, 0.5F}};
  for (const Case& c : cases) {
    Builder b;
    b.Add({.properties = {.shape = b.Add(Terrain(2, 1, [](float, float) { return 1.0F; })),
                          .motion = Motion::kStatic,
                          .scale = {10, 2, 10}}});
    const BodyId body =
        b.Add({.properties = {.shape = b.Add(c.shape), .scale = c.scale}, .position = {4, 3.5, 4}});
    b.Step(120);
    EXPECT_NEAR(Must(b.world.GetBody(body)).mass.mass, 1000 * c.volume, c.volume);
    EXPECT_NEAR(b[body].position.y, 2 + c.height, 3e-3) << c.shape.index();
  }
}

TEST(Shapes, TaperedOnesHaveTheirVolumeAndRestOnAPlane) {
  Builder b;
  b.Static(b.Add(PlaneDef{}), {});
  const BodyId cone = b.Dynamic(b.Add(TaperedCylinderDef{0, 1, 0.75F}), {900, 1, 0});
  const BodyId pin = b.Add(
      {.properties = {.shape = b.Add(TaperedCapsuleDef{0.2F, 0.4F, 0.5F}), .angular_damping = 2},
       .position = {0, 0.6, 0},
       .rotation = FromRotationVector({0, 0, 1.7F})});
  const BodyId buried = b.Dynamic(b.Sphere(0.5F), {5, -2, 0});
  b.Step(300);
  const MassProperties mass = Must(b.world.GetBody(cone)).mass;
  EXPECT_NEAR(mass.mass, 1000 * kPi / 2, 0.5F);
  EXPECT_NEAR(mass.center_of_mass.y, -0.375F, 1e-4F);
  EXPECT_NEAR(b[cone].position.y, 0.75, 2e-3);
  // A frustum between caps of heights 0.16 and 0.48.
  const float volume =
      kPi / 3 * (0.96F * 0.96F * (0.04F + 0.08F + 0.16F) + 0.0256F * 0.44F + 0.2304F * 0.72F);
  EXPECT_NEAR(Must(b.world.GetBody(pin)).mass.mass, 1000 * volume, 30 * volume);
  EXPECT_NEAR(b[pin].position.y, 0.3, 5e-3);
  EXPECT_NEAR(b[buried].position.y, 0.5, 2e-3);
}

TEST(Scale, ItFollowsEditsAndRefusesWhatIsNotRound) {
  Builder b;
  b.Floor();
  const ShapeId shape = b.Sphere(1);
  const BodyId ball =
      b.Add({.properties = {.shape = shape, .scale = Splat(0.5F)}, .position = {0, 0.5, 0}});
  b.Step(60);
  Must(b.world.UpdateShape(shape, Must(Shape::Create(SphereDef{0.5F}))));
  b.Step(60);
  EXPECT_NEAR(b[ball].position.y, 0.25, 3e-3);
  EXPECT_THAT(std::string(b.world.UpdateBody(ball, {.shape = shape, .scale = {1, 2, 1}}).message()),
              HasSubstr("scale: must keep a round shape round"));
  EXPECT_THAT(std::string(b.world.UpdateBody(ball, {.shape = shape, .scale = Splat(-1)}).message()),
              HasSubstr("scale.x"));
  EXPECT_THAT(std::string(b.world.UpdateBody(ball, {.shape = shape, .children = {0}}).message()),
              HasSubstr("needs a compound"));
}

HeightFieldDef Level(uint32_t columns, uint32_t rows) {
  return {.columns = columns,
          .rows = rows,
          .heights = std::vector<float>(size_t{columns} * rows),
          .holes = {40}};
}

TEST(Patch, ItWakesWhatIsOnItAndNothingElse) {
  Builder b;
  const BodyId ground = b.Static(b.Add(Level(40, 40)), {});
  const BodyId over = b.Dynamic(b.Cube(), {10, 0.5, 10}), away = b.Dynamic(b.Cube(), {30, 0.5, 30});
  b.Step(60);
  const auto saved = b.world.Save();
  Must(b.world.PatchHeights(ground, {8, 8, 5, std::vector<float>(25, -3)}));
  b.Step();
  EXPECT_EQ(b[away].activity, Activity::kAsleep);
  b.Step(120);
  EXPECT_NEAR(b[over].position.y, -2.5, 2e-3);
  b.world.Restore(*saved);
  Must(b.world.Wake(over));
  b.Step(30);
  EXPECT_NEAR(b[over].position.y, 0.5, 2e-3);
  EXPECT_THAT(std::string(b.world.PatchHeights(ground, {38, 0, 3, {0, 0, 0}}).message()),
              HasSubstr("patch.columns"));
  EXPECT_THAT(std::string(b.world.PatchHeights(over, {0, 0, 1, {0}}).message()),
              HasSubstr("has no height field"));
}

TEST(Patch, ManyEditsGiveTheBitsOfAFieldThatWasMadeSoAndOfALoadedOne) {
  Random random(5);
  HeightFieldDef field = Level(21, 19);
  Builder edited, made;
  const BodyId ground = edited.Static(edited.Add(field), {});
  for (int edit = 0; edit < 60; ++edit) {
    HeightPatch patch = {random.Below(21), random.Below(19)};
    patch.columns = 1 + random.Below(std::min(21 - patch.column, 5U));
    for (uint32_t i = 0, count = patch.columns * (1 + random.Below(std::min(19 - patch.row, 5U)));
         i < count; ++i) {
      patch.heights.push_back(random.Between(-0.6F, 0.6F));
      field.heights[(patch.row + i / patch.columns) * 21 + patch.column + i % patch.columns] =
          patch.heights.back();
    }
    Must(edited.world.PatchHeights(ground, patch));
  }
  EXPECT_LE(Must(edited.world.GetBody(ground)).properties.patched_heights->patches.size(), 9);
  made.Static(made.Add(field), {});
  for (Builder* b : {&edited, &made}) {
    Random same(6);
    const std::vector<ShapeId> shapes = {b->Sphere(0.4F), b->Cube(0.4F), b->Capsule(0.2F, 0.5F)};
    for (int i = 0; i < 120; ++i)
      b->Dynamic(shapes[i % 3], Position{10, 3, 9} + Scale(same.Within(9), {1, 0.2F, 1}));
    b->Step(60);
  }
  World loaded = Must(Rebuild(RecordOf(edited.world), CachesOf(edited.world)));
  for (int tick = 0; tick < 60; ++tick) {
    for (World* world : {&edited.world, &made.world, &loaded}) world->Step();
  }
  EXPECT_EQ(edited.world.BodyStates(), made.world.BodyStates());
  EXPECT_EQ(loaded.hash(), edited.world.hash());
}

}  // namespace
}  // namespace taut::testing
