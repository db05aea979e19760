// The quality ladder and its feedback, through a real server.
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "tests/e2e/server_fixture.h"

namespace taut::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr int kLinks = 10;
constexpr double kMillimetre = 1e-3;

// Adds links of 1 kg and 0.5 m in group 1, which hang from body `top` at (x, 0, 0). Their ids
// follow `base`. The last carries body base + kLinks + 1, which has the fields `end`.
void AddChain(v1::Scene& scene, int base, int top, double x, const std::string& end) {
  for (int i = 0; i <= kLinks; ++i) {
    const int id = base + i + 1;
    ParseInto(absl::StrFormat("id: %d shape: 1 position { x: %f y: %f } %s", id, x, -0.5 * i - 0.25,
                              i < kLinks ? "mass: 1" : end),
              *scene.add_bodies());
    ParseInto(
        absl::StrFormat("body_a: %d body_b: %d group: 1 ball_socket { anchor { x: %f y: %f } }",
                        i == 0 ? top : id - 1, id, x, -0.5 * i),
        *scene.add_constraints());
  }
}

v1::Scene Stage(const std::string& group) {
  return Parse<v1::Scene>(R"(
      settings { allow_sleep: false }
      shapes { id: 1 box { half_extents { x: 0.1 y: 0.2 z: 0.1 } } }
      groups { id: 1 )" + group +
                          "}");
}

v1::Scene HeavyChains(const std::string& group, int count = 1) {
  v1::Scene scene = Stage(group);
  for (int i = 0; i < count; ++i) {
    AddChain(scene, 100 * i, 0, 10 * i, "mass: 1000 linear_velocity { z: 1 }");
  }
  return scene;
}

v1::Changes Next(client::Watch& watch) {
  return Must(watch.Next()).value_or(v1::WatchWorldResponse()).changes();
}

class QualityTest : public ServerFixture {
 protected:
  void Do(const std::string& command) { Must(client_.Apply("q", BatchOf({command}))); }

  v1::Changes Step(const std::string& fields) {
    return Must(Call<v1::StepRequest>("world: 'q' " + fields)).changes();
  }

  v1::GroupState State() { return Must(Call<v1::GetGroupRequest>("world: 'q' id: 1")).state(); }
};

TEST_F(QualityTest, TheDirectSolverClosesAHeavyChainMidRunAndSaysSo) {
  Must(client_.CreateWorld("q", HeavyChains("solver: SOLVER_ITERATIVE")));
  EXPECT_THAT(Step("ticks: 60").groups(), IsEmpty());
  const v1::GroupState stretched = State();
  EXPECT_GT(stretched.linear_error(), 10 * kMillimetre);
  EXPECT_EQ(stretched.solver(), v1::SOLVER_ITERATIVE);
  EXPECT_EQ(stretched.multiplier(), 1);

  client::Watch watch = client_.WatchWorld("q");
  EXPECT_THAT(Next(watch).groups(), IsEmpty());
  Do("update_group { group { id: 1 solver: SOLVER_DIRECT report: true } }");
  const v1::Changes reply = Step("ticks: 60");
  const v1::GroupState closed = State();
  EXPECT_LT(closed.linear_error(), kMillimetre);
  EXPECT_EQ(closed.solver(), v1::SOLVER_DIRECT);
  EXPECT_EQ(closed.fallback(), v1::FALLBACK_NONE);
  EXPECT_EQ(closed.rows(), 3 * (kLinks + 1));
  EXPECT_GT(closed.iterations(), 0);
  EXPECT_GT(closed.work(), 0);
  EXPECT_GT(closed.seconds(), 0);

  v1::WatchWorldResponse snapshot;
  while (snapshot.version().tick() < 120) {
    snapshot = Must(watch.Next()).value_or(v1::WatchWorldResponse());
    ASSERT_EQ(snapshot.changes().groups_size(), 1);
  }
  client::Watch late = client_.WatchWorld("q");
  for (const v1::Changes& changes :
       {reply, snapshot.changes(), Next(late), Step("report: REPORT_FULL")}) {
    ASSERT_EQ(changes.groups_size(), 1);
    EXPECT_EQ(changes.groups(0).solver(), v1::SOLVER_DIRECT);
    EXPECT_EQ(changes.groups(0).linear_error(), closed.linear_error());
    EXPECT_EQ(changes.groups(0).work(), closed.work());
  }
  EXPECT_THAT(Step("ticks: 1 report: REPORT_EVENTS_ONLY").groups(), IsEmpty());
}

TEST_F(QualityTest, TheDefaultsHoldHeavyChainsAndSayWhatThatTook) {
  v1::Scene scene = HeavyChains("", 3);
  scene.clear_groups();
  for (v1::Constraint& joint : *scene.mutable_constraints()) joint.clear_group();
  EXPECT_EQ(Must(client_.CreateWorld("q", scene)).settings().tolerance(), 0.01);
  const v1::TickStats stats = Must(Call<v1::StepRequest>("world: 'q' ticks: 60")).stats();
  for (const auto list = Must(Call<v1::ListConstraintsRequest>("world: 'q'"));
       const v1::ConstraintState& joint : list.states()) {
    EXPECT_LT(joint.linear_error(), 10 * kMillimetre);
  }

  std::vector<uint32_t> bodies;
  uint64_t work = 0;
  Must(client_.ForEachPage(
      Parse<v1::ListRaisedRigsRequest>("world: 'q' page_size: 2"),
      [&](const v1::ListRaisedRigsResponse& page) {
        for (v1::RaisedRig rig : page.rigs()) {
          bodies.push_back(rig.body());
          work += rig.work();
          rig.clear_body();
          rig.clear_work();
          EXPECT_TRUE(Equals(
              rig, "bodies: 11 joints: 11 cause: RAISE_CAUSE_LOAD direct: true substeps: 4"));
        }
      }));
  EXPECT_THAT(bodies, ElementsAre(1, 101, 201));
  EXPECT_EQ(stats.raised_rigs(), 3);
  EXPECT_EQ(stats.raised_work(), work);

  Must(Call<v1::UpdateWorldRequest>("world: 'q' settings { tolerance: 0 }"));
  Step("ticks: 1");
  EXPECT_THAT(Must(Call<v1::ListRaisedRigsRequest>("world: 'q'")).rigs(), IsEmpty());
}

TEST_F(QualityTest, AToleranceAloneHoldsAHeavyChain) {
  Must(client_.CreateWorld("q", HeavyChains("tolerance: 0.001")));
  for (int tick = 1; tick <= 180; ++tick) {
    Step("ticks: 1");
    ASSERT_LE(State().linear_error(), kMillimetre) << "tick " << tick;
  }
}

TEST_F(QualityTest, ProjectionClosesAChainAtOnceAndKeepsItsVelocity) {
  for (const std::string projection : {"PROJECTION_PLAIN", "PROJECTION_SHOCK"}) {
    SCOPED_TRACE(projection);
    Must(client_.CreateWorld("q", HeavyChains("solver: SOLVER_ITERATIVE report: true")));
    Step("ticks: 30");
    ASSERT_GT(State().linear_error(), 10 * kMillimetre);
    const v1::Body before = Must(client_.GetBody("q", kLinks + 1)).body();
    const v1::Changes changes =
        Step("batches { commands { project_group { id: 1 projection: " + projection + "} } }");
    ASSERT_EQ(changes.groups_size(), 1);
    EXPECT_LT(changes.groups(0).linear_error(), kMillimetre);
    EXPECT_THAT(changes.bodies().ids(), testing::Contains(kLinks + 1));
    const v1::Body after = Must(client_.GetBody("q", kLinks + 1)).body();
    EXPECT_GT(after.position().y(), before.position().y());
    EXPECT_TRUE(Equals(after.linear_velocity(), before.linear_velocity().DebugString()));
    Must(client_.DeleteWorld("q"));
  }
}

TEST_F(QualityTest, ARequestHoldsOnlySoManyProjections) {
  auto request = Parse<v1::StepRequest>("world: 'w'");
  const v1::Batch batch = BatchOf({"project_group { id: 1 }"});
  for (int i = 0; i < 64; ++i) *request.add_batches() = batch;
  EXPECT_EQ(Must(client_.Call(request)).version().revision(), 64);
  *request.add_batches() = batch;
  EXPECT_TRUE(Refused(client_.Call(request), Code::kResourceExhausted, "batches"));
  EXPECT_EQ(Version().revision(), 64);
}

TEST_F(QualityTest, AChainThatIsPulledApartFallsBackWithOneEvent) {
  v1::Scene scene = Stage("solver: SOLVER_DIRECT report: true");
  ParseInto("id: 99 shape: 1 motion: MOTION_KINEMATIC position { y: 0.25 }", *scene.add_bodies());
  AddChain(scene, 0, 99, 0, "motion: MOTION_KINEMATIC linear_velocity { y: -2 }");
  scene.mutable_constraints(0)->set_id(1);  // the group's id, which the event must not affect
  Must(client_.CreateWorld("q", scene));
  const v1::Changes changes = Step("ticks: 30");
  ASSERT_EQ(changes.events_size(), 1);
  EXPECT_EQ(changes.events(0).kind(), v1::EVENT_KIND_GROUP_FELL_BACK);
  EXPECT_EQ(changes.events(0).id(), 1);
  EXPECT_THAT(changes.removed_constraints(), IsEmpty());
  ASSERT_EQ(changes.groups_size(), 1);
  EXPECT_EQ(changes.groups(0).fallback(), v1::FALLBACK_NO_SOLUTION);
  EXPECT_EQ(changes.groups(0).solver(), v1::SOLVER_ITERATIVE);
}

TEST_F(QualityTest, AStreamDropsTheStateOfAGroupThatWentMeanwhile) {
  Must(client_.CreateWorld("q", HeavyChains("report: true")));
  client::StepStream stream = client_.OpenStepStream();
  const auto request = Parse<v1::StepRequest>("world: 'q'");
  Must(stream.Step(request));
  Step("ticks: 10");
  Do("clear {}");
  const v1::Changes changes = Must(stream.Step(request)).changes();
  EXPECT_THAT(changes.groups(), IsEmpty());
  EXPECT_THAT(changes.removed_groups(), ElementsAre(1));
}

TEST_F(QualityTest, EveryLevelGivesTheSameHashOnOneThreadAndTwo) {
  const auto run = [](const client::Client& client) {
    Must(client.CreateWorld("q", HeavyChains("report: true", 40)));
    std::vector<uint64_t> hashes;
    for (const std::string command :
         {"update_group { group { id: 1 multiplier: 4 } }",
          "update_constraint { constraint { id: 0x80000000 stabilized: true priority: 3 } }",
          "update_constraint { constraint { id: 0x80000005 accurate: true } }",
          "project_group { id: 1 }", "update_group { group { id: 1 tolerance: 0.001 } }",
          "update_group { group { id: 1 solver: SOLVER_DIRECT projection: PROJECTION_SHOCK } }"}) {
      Must(client.Apply("q", BatchOf({command})));
      hashes.push_back(Must(client.Step("q", 10)).version().hash());
    }
    return hashes;
  };
  const client::PrivateServer single = Must(client::PrivateServer::Start({.threads = 1}));
  EXPECT_EQ(run(Connect(single.address())), run(client_));
}

}  // namespace
}  // namespace taut::test
