// The quality of groups and constraints can be written, read back and edited, and groups report.
#include <atomic>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/simulation/commands_fixture.h"

namespace taut::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class GroupsTest : public CommandsTest {
 protected:
  v1::Group Stored(uint32_t id) { return Get<v1::GetGroupRequest>(id).group(); }
  v1::GroupState State() { return Get<v1::GetGroupRequest>(1).state(); }

  // The ids of the groups whose states a flush reports.
  std::vector<GroupId> Flush() {
    sim_.Flush(flushed_);
    std::vector<GroupId> ids;
    ids.reserve(flushed_.groups.size());
    for (const GroupState& state : flushed_.groups) ids.push_back(state.id);
    return ids;
  }

  simulation::Report flushed_;
};

TEST_F(GroupsTest, EverySettingReachesTheSolverReadsBackAndResetsByMask) {
  const std::string text = R"(id: 2 multiplier: 3 solver: SOLVER_DIRECT direct_motors: false
      projection: PROJECTION_SHOCK tolerance: 0.003 work_budget: 4294967295 report: true)";
  Do("create_group {" + text + "}");
  EXPECT_TRUE(Equals(Stored(2), text));
  const GroupDef def = Must(sim_.world().GetGroup(2));
  EXPECT_EQ(def.solver, GroupSolver::kDirect);
  EXPECT_EQ(def.projection, Projection::kShock);

  Do("update_group { group { id: 2 projection: PROJECTION_PLAIN } }");
  auto expected = Parse<v1::Group>(text);
  expected.set_projection(v1::PROJECTION_PLAIN);
  EXPECT_TRUE(Equals(Stored(2), expected.DebugString()));
  Do(R"(update_group { group { id: 2 } update_mask {
      paths: ["solver", "direct_motors", "projection", "tolerance", "work_budget", "report"] } })");
  EXPECT_TRUE(Equals(Stored(2), R"(id: 2 multiplier: 3 solver: SOLVER_AUTOMATIC
      direct_motors: true projection: PROJECTION_NONE)"));
}

TEST_F(GroupsTest, AConstraintsQualityReadsBackAndResetsByMask) {
  const v1::Constraint before = Get<v1::GetConstraintRequest>(1).constraint();
  const std::string fields = "stabilized: true accurate: true priority: 15";
  Do("update_constraint { constraint { id: 1 " + fields + "} }");
  EXPECT_TRUE(Equals(Get<v1::GetConstraintRequest>(1).constraint(), before.DebugString() + fields));
  Do("update_constraint { constraint { id: 1 } update_mask { paths: ['accurate', 'priority'] } }");
  const ConstraintDef def = Must(sim_.world().GetConstraint(1));
  EXPECT_TRUE(def.stabilized);
  EXPECT_FALSE(def.accurate);
  EXPECT_EQ(def.priority, 0);
}

TEST_F(GroupsTest, BadValuesAreRefusedByName) {
  EXPECT_TRUE(Fails("create_group { solver: 4 }", "create_group.solver"));
  EXPECT_TRUE(
      Fails("update_group { group { id: 1 projection: 4 } }", "update_group.group.projection"));
  for (const std::string value : {"-0.001", "1e-6", "1.5", "nan"}) {
    EXPECT_TRUE(Fails("create_group { tolerance: " + value + "}", "create_group.tolerance"));
  }
  for (const std::string value : {"-1", "16"}) {
    EXPECT_TRUE(Fails("create_constraint { body_b: 2 weld {} priority: " + value + "}",
                      "create_constraint.priority"));
  }
  for (const std::string value : {"PROJECTION_NONE", "-1"}) {
    EXPECT_TRUE(
        Fails("project_group { id: 1 projection: " + value + "}", "project_group.projection"));
  }
  EXPECT_TRUE(Fails("project_group { id: 2 }", "project_group.id", Code::kNotFound));
}

TEST_F(GroupsTest, AProjectionIsUndoneWithItsBatch) {
  Do("teleport { id: 3 position { x: 5 y: 1.5 } }");
  const v1::Version before = sim_.version();
  EXPECT_TRUE(sim_.Apply(BatchOf({"project_group { id: 1 }", "wake_body { id: 9 }"})).has_error());
  EXPECT_TRUE(Equals(sim_.version(), before.DebugString()));
  EXPECT_NEAR(State().linear_error(), 0.5, 1e-5);
  Do("project_group { id: 1 }");
  EXPECT_LT(State().linear_error(), 1e-3);
}

TEST_F(GroupsTest, EditsAndDeletionsAreReportedOnceAndOnlyIfApplied) {
  Do("create_group { id: 2 report: true }");
  Do("create_group { id: 3 }");
  EXPECT_THAT(Flush(), ElementsAre(2));
  EXPECT_TRUE(sim_.Apply(BatchOf({"project_group { id: 2 }", "delete_group { id: 3 }",
                                  "wake_body { id: 9 }"}))
                  .has_error());
  EXPECT_THAT(Flush(), IsEmpty());
  EXPECT_THAT(flushed_.removed_groups, IsEmpty());

  Do("update_group { group { id: 1 report: true } }");
  Do("project_group { id: 2 }");
  Do("delete_group { id: 3 }");
  EXPECT_THAT(Flush(), ElementsAre(1, 2));
  EXPECT_THAT(flushed_.removed_groups, ElementsAre(3));

  Do("clear {}");
  Do("create_group { id: 1 }");
  Do("create_group { id: 2 report: true }");
  EXPECT_THAT(Flush(), ElementsAre(2));
  EXPECT_THAT(flushed_.removed_groups, ElementsAre(1));
}

TEST_F(GroupsTest, SecondsNeedAClockThatChangesNothingElse) {
  auto timed = Must(simulation::Simulation::Create(SmallScene()));
  timed.SetClock([] {
    static std::atomic<int> readings = 0;
    return static_cast<double>(++readings);
  });
  const std::string direct = "update_group { group { id: 1 solver: SOLVER_DIRECT } }";
  Do(direct);
  Step(1);
  ASSERT_FALSE(timed.Apply(BatchOf({direct})).has_error());
  simulation::Report changes;
  timed.Step(changes);
  GroupState state = Must(timed.world().GetGroupState(1));
  EXPECT_GT(state.seconds, 0);
  state.seconds = 0;
  EXPECT_EQ(state, Must(sim_.world().GetGroupState(1)));
  EXPECT_EQ(timed.version().hash(), sim_.version().hash());
}

TEST_F(GroupsTest, PagesOfGroupsAreShorterAmongManyConstraints) {
  v1::Scene scene = SmallScene();
  for (int i = 1; i < 4096; ++i) scene.add_groups();
  const auto weld = Parse<v1::Constraint>("body_b: 2 enabled: false weld {}");
  for (int i = 1; i < 8192; ++i) *scene.add_constraints() = weld;
  const auto large = Must(simulation::Simulation::Create(scene));
  const auto page = Must(Read(large, Parse<v1::ListGroupsRequest>("page_size: 10000")));
  ASSERT_EQ(page.groups_size(), 2048);
  ASSERT_EQ(page.states_size(), 2048);
  EXPECT_EQ(page.states(2047).id(), page.groups(2047).id());
  EXPECT_EQ(page.next_page_token(), absl::StrCat(page.groups(2047).id()));
}

}  // namespace
}  // namespace taut::test
