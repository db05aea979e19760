#include "gtest/gtest.h"
#include "tests/solver/support/builder.h"
#include "tests/solver/support/matchers.h"

namespace taut::testing {
namespace {

TEST(ContactList, RestingForceIsTheWeightAtAnyRate) {
  for (const double rate : {20, 30, 60, 144, 1000}) {
    SCOPED_TRACE(rate);
    Builder b({.tick_rate = rate});
    const BodyId floor = b.Floor();
    const BodyId box =
        b.Add({.properties = {.shape = b.Cube(), .mass = 10, .material = 7, .tag = 9},
               .position = {3, 0.5, 0}});
    for (const Activity activity : {Activity::kAwake, Activity::kAsleep}) {
      b.Step(static_cast<int>(0.4 * rate));
      ASSERT_EQ(b[box].activity, activity);
      const std::vector<Contact> on_box = Must(b.world.GetContacts(box));
      ASSERT_EQ(on_box.size(), 1);
      EXPECT_THAT(on_box[0].force, Near(Vec3{0, 98.1F, 0}, 0.981));
      EXPECT_THAT(on_box[0].point, Near(Position{3, 0, 0}, 1e-3));
      EXPECT_EQ(on_box[0].other, floor);
      EXPECT_EQ(on_box[0].material, 7);
      const Contact on_floor = Must(b.world.GetContacts(floor)).at(0);
      EXPECT_EQ(on_floor.force, -on_box[0].force);
      EXPECT_THAT(on_floor.normal, Near(Vec3{0, -1, 0}, 1e-5));
      EXPECT_EQ(on_floor.other_tag, 9);
      EXPECT_EQ(on_floor.other_material, 7);
    }
  }
}

TEST(ContactList, FrictionCarriesItsShareOnASlope) {
  Builder b;
  const Quat tilt = FromRotationVector({0.1F, 0, 0.3F});
  b.Static(b.Box(5, 0.5F, 5), {}, tilt);
  const BodyId box = b.Add({.properties = {.shape = b.Cube(), .mass = 10},
                            .position = Position{} + Rotate(tilt, {0, 1, 0}),
                            .rotation = tilt});
  b.Step(25);
  const Contact contact = Must(b.world.GetContacts(box)).at(0);
  EXPECT_THAT(contact.force, Near(Vec3{0, 98.1F, 0}, 0.981));
  // It presses straight below the centre of mass.
  EXPECT_NEAR(contact.point.x, b[box].position.x, 2e-3);
  EXPECT_NEAR(contact.point.z, b[box].position.z, 2e-3);
}

TEST(ContactList, IsSortedAndLeavesOutWhatIsOnlyNear) {
  Builder b;
  const ShapeId cube = b.Cube();
  const BodyId top = b.Add({.id = 1, .properties = {.shape = cube}, .position = {0, 1.5, 0}});
  const BodyId floor = b.Floor();
  const BodyId middle = b.Dynamic(cube, {0, 0.5, 0});
  b.Dynamic(cube, {1.008, 0.5, 0});
  b.Step(20);
  EXPECT_THAT(Must(b.world.GetContacts(middle)),
              ::testing::ElementsAre(::testing::Field(&Contact::other, top),
                                     ::testing::Field(&Contact::other, floor)));
}

}  // namespace
}  // namespace taut::testing
