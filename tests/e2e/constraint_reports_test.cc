// A constraint's state, on request, in a step's reply and in the watch stream.
#include <string>
#include <vector>

#include "tests/e2e/server_fixture.h"

namespace taut::test {
namespace {

using testing::ElementsAre;
using testing::FloatEq;
using testing::IsEmpty;

class ConstraintReportsTest : public ServerFixture {
 protected:
  void Edit(const std::string& fields) {
    Must(Apply("update_constraint { constraint { id: 1 " + fields + "} }"));
  }

  v1::Changes Step(const std::string& fields) {
    return Must(Call<v1::StepRequest>("world: 'w' " + fields)).changes();
  }

  v1::ConstraintState State() {
    return Must(Call<v1::GetConstraintRequest>("world: 'w' id: 1")).state();
  }
};

auto Is(const v1::Vec3& v) { return ElementsAre(FloatEq(v.x()), FloatEq(v.y()), FloatEq(v.z())); }

TEST_F(ConstraintReportsTest, GetAndListGiveTheLoad) {
  EXPECT_FALSE(Step("ticks: 20").has_constraints());
  EXPECT_NEAR(State().force().y(), 9.81, 0.01);
  Must(Apply("create_constraint { id: 5 body_b: 2 enabled: false weld {} }"));
  const auto first = Must(Call<v1::ListConstraintsRequest>("world: 'w' page_size: 1"));
  ASSERT_EQ(first.states_size(), 1);
  EXPECT_TRUE(Equals(first.states(0), State().DebugString()));
  const auto second = Must(Call<v1::ListConstraintsRequest>("world: 'w' page_token: '1'"));
  ASSERT_EQ(second.states_size(), 1);
  EXPECT_EQ(second.states(0).id(), 5);
  EXPECT_FALSE(second.states(0).enabled());
}

TEST_F(ConstraintReportsTest, AReplyPacksTheLatestStateOfItsTicks) {
  Edit("report: true angular_feel { factors { tau: 0.1 damping: 0.3 } }");
  Must(Apply("apply_impulse { id: 3 impulse { x: 1 z: 1 } angular_impulse { y: 0.1 } }"));
  const v1::ConstraintStates packed = Step("ticks: 10").constraints();
  const v1::ConstraintState state = State();
  EXPECT_GT(state.angle(), 0.1);
  EXPECT_THAT(packed.ids(), ElementsAre(1));
  EXPECT_THAT(packed.enabled(), ElementsAre(true));
  EXPECT_THAT(packed.broken(), ElementsAre(false));
  EXPECT_THAT(packed.angles(), ElementsAre(FloatEq(state.angle())));
  EXPECT_THAT(packed.swings(), ElementsAre(FloatEq(state.swing())));
  EXPECT_THAT(packed.swing_vectors(),
              ElementsAre(FloatEq(state.swing_y()), FloatEq(state.swing_z())));
  EXPECT_THAT(packed.offsets(), Is(state.offset()));
  EXPECT_THAT(packed.distances(), ElementsAre(FloatEq(state.distance())));
  EXPECT_THAT(packed.linear_errors(), ElementsAre(FloatEq(state.linear_error())));
  EXPECT_THAT(packed.angular_errors(), ElementsAre(FloatEq(state.angular_error())));
  EXPECT_THAT(packed.forces(), Is(state.force()));
  EXPECT_THAT(packed.torques(), Is(state.torque()));
  EXPECT_FALSE(Step("ticks: 1 report: REPORT_EVENTS_ONLY").has_constraints());
}

TEST_F(ConstraintReportsTest, ASleepingConstraintIsOnlyInAFullState) {
  Edit("report: true");
  Step("ticks: 200");
  EXPECT_FALSE(Step("ticks: 1").has_constraints());
  const v1::ConstraintStates full = Step("report: REPORT_FULL").constraints();
  ASSERT_THAT(full.ids(), ElementsAre(1));
  EXPECT_NEAR(full.forces(1), 9.81, 0.01);

  client::Watch watch = client_.WatchWorld("w");
  const auto next = [&] { return Must(watch.Next()).value_or(v1::WatchWorldResponse()).changes(); };
  EXPECT_TRUE(Equals(next().constraints(), full.DebugString()));
  Edit("enabled: false");
  const v1::Changes disabled = next();
  EXPECT_THAT(disabled.constraints().enabled(), ElementsAre(false));
  EXPECT_THAT(disabled.events(), IsEmpty());
  Must(Apply("clear {}"));
  EXPECT_THAT(next().removed_constraints(), ElementsAre(1));
}

TEST_F(ConstraintReportsTest, AStreamDropsTheStateOfAConstraintThatWentMeanwhile) {
  client::StepStream stream = client_.OpenStepStream();
  const auto request = Parse<v1::StepRequest>("world: 'w'");
  Must(stream.Step(request));
  Edit("report: true");
  Step("ticks: 10");
  Must(Apply("delete_body { id: 3 }"));
  const v1::Changes changes = Must(stream.Step(request)).changes();
  EXPECT_FALSE(changes.has_constraints());
  EXPECT_THAT(changes.removed_constraints(), ElementsAre(1));
}

TEST_F(ConstraintReportsTest, BreakingRaisesOneEventAndEnablingMends) {
  Edit("report: true break_force: 5");
  const v1::Changes changes = Step("ticks: 5");
  ASSERT_EQ(changes.events_size(), 1);
  const v1::Event& event = changes.events(0);
  EXPECT_EQ(event.kind(), v1::EVENT_KIND_CONSTRAINT_BROKEN);
  EXPECT_EQ(event.tag(), 77);
  EXPECT_NEAR(event.force().y(), 5, 0.01);
  EXPECT_TRUE(event.has_torque());
  EXPECT_THAT(changes.constraints().broken(), ElementsAre(true));

  Edit("break_force: inf");
  EXPECT_TRUE(State().broken());
  Edit("enabled: true");
  EXPECT_THAT(Step("ticks: 30").events(), IsEmpty());
  EXPECT_FALSE(State().broken());
  EXPECT_LT(State().linear_error(), 1e-3);
}

}  // namespace
}  // namespace taut::test
