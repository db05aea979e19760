// Every field of a constraint can be written, read back and edited.
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/simulation/codec/encode.h"
#include "server/simulation/codec/message_reader.h"
#include "tests/simulation/commands_fixture.h"
#include "tests/support/numeric_fields.h"

namespace taut::test {
namespace {

const std::string kDefaults = " break_force: inf break_torque: inf enabled: true ";

class ConstraintsTest : public CommandsTest {
 protected:
  v1::Constraint Stored(uint32_t id) { return Get<v1::GetConstraintRequest>(id).constraint(); }

  // Of SmallScene's hinge.
  static std::string Edit(const std::string& fields, const std::string& path = "") {
    const std::string mask = path.empty() ? "" : "update_mask { paths: '" + path + "' }";
    return absl::StrCat("update_constraint { constraint { id: 1 ", fields, "}", mask, "}");
  }

  testing::AssertionResult HingeHas(const std::string& fields) {
    return Equals(Stored(1).hinge(), "anchor { x: 5 y: 3 } axis { z: 1 } " + fields);
  }
};

TEST_F(ConstraintsTest, EveryKindReadsBackAsWritten) {
  const auto kinds = PlainConstraints();
  ASSERT_EQ(kinds.size(), v1::Constraint::descriptor()->FindOneofByName("kind")->field_count());
  for (const auto& [kind, fields] : kinds) {
    std::string text = absl::StrCat("id: 9 body_b: 2 ", kind, " {", fields, "}");
    Do("create_constraint {" + text + "}");
    auto expected = Parse<v1::Constraint>(text + kDefaults);
    // These are filled in with the present distance.
    if (kind == "spring") expected.mutable_spring()->set_rest_length(0);
    if (kind == "distance_limit") expected.mutable_distance_limit()->mutable_limit();
    EXPECT_TRUE(Equals(Stored(9), expected.DebugString()));
    Do("delete_constraint { id: 9 }");
  }
}

TEST_F(ConstraintsTest, EveryNumberReadsBackAndSurvivesAnEditOfAnotherField) {
  for (const Path& path : FindNumbers(*v1::Constraint::descriptor())) {
    SCOPED_TRACE(Spell(path));
    const std::string kind = KindWith(*path[0]);
    auto constraint = Parse<v1::Constraint>(
        absl::StrCat("id: 9 body_b: 2 ", kind, " {", PlainConstraints().at(kind), "}"));
    SetNumber(constraint, path, 0.3);
    Do("create_constraint {" + constraint.DebugString() + "}");
    v1::Constraint stored = Stored(9);
    EXPECT_EQ(GetNumber(stored, path), 0.3);
    Do("update_constraint { constraint { id: 9 tag: 5 } }");
    stored.set_tag(5);
    EXPECT_TRUE(Equals(Stored(9), stored.DebugString()));
    Do("delete_constraint { id: 9 }");
  }
}

TEST_F(ConstraintsTest, FlagsLocalFramesAndInfinitiesReadBack) {
  const std::string text = R"(
    id: 9 body_a: 2 body_b: 3 group: 1 collide_connected: true tag: 0xFFFFFFFFFFFFFFFF
    local_frames { a { position { x: 1 } rotation { y: 1 } } b { rotation { w: 1 } } }
    break_force: 0 break_torque: inf enabled: false parent_dominates: true report: true
    prismatic { limit { min: -inf max: inf } motor { max_force: inf } free_twist: true })";
  Do("create_constraint {" + text + "}");
  EXPECT_TRUE(Equals(Stored(9), text));
  EXPECT_TRUE(Fails("create_constraint { body_b: 2 local_frames {} hinge { axis { x: 1 } } }",
                    "create_constraint.hinge.axis"));
  EXPECT_TRUE(Fails("create_constraint { body_b: 2 }", "create_constraint.kind"));
}

TEST_F(ConstraintsTest, AnEmptyFeelTakesItsDefaults) {
  Do(
      Edit("linear_feel { factors {} } angular_feel { compliance {} } "
           "hinge { limit { feel { oscillator { frequency: 2 } } } }"));
  EXPECT_TRUE(Equals(Stored(1).linear_feel(), "factors { tau: 1 damping: 1 }"));
  EXPECT_TRUE(Equals(Stored(1).angular_feel(), "compliance { bias: 0.2 }"));
  EXPECT_TRUE(HingeHas("limit { feel { oscillator { frequency: 2 damping_ratio: 1 } } }"));
}

TEST_F(ConstraintsTest, AMaskReachesIntoADriveOrSwapsIt) {
  Do(Edit("hinge { servo { target: 1 max_force: 5 } }"));
  Do(Edit("hinge { servo { target: 0.5 max_force: 99 } }", "hinge.servo.target"));
  EXPECT_TRUE(HingeHas("servo { target: 0.5 max_force: 5 }"));
  Do(Edit("", "hinge.servo.target"));
  EXPECT_TRUE(HingeHas("servo { max_force: 5 }"));
  Do(Edit("hinge { motor { velocity: 2 } }", "hinge.motor"));
  EXPECT_TRUE(HingeHas("motor { velocity: 2 }"));
  Do(Edit("", "hinge.motor"));
  EXPECT_TRUE(HingeHas(""));
}

TEST_F(ConstraintsTest, ResettingAFieldOfAnAbsentPartAddsNothing) {
  Do(Edit("hinge { motor { velocity: 2 } }"));
  Do(Edit("", "hinge.limit.feel"));
  Do(Edit("", "hinge.servo.target"));
  EXPECT_TRUE(HingeHas("motor { velocity: 2 }"));
  EXPECT_TRUE(Fails(Edit("", "hinge.limit.fel"), "update_constraint.update_mask.paths[0]"));
}

TEST_F(ConstraintsTest, ALimitChangesWholeUnlessAMaskNamesAPartOfIt) {
  Do(Edit("hinge { limit { min: -1 max: 1 } }"));
  Do(Edit("hinge { limit { max: 2 } }", "hinge.limit.max"));
  EXPECT_TRUE(HingeHas("limit { min: -1 max: 2 }"));
  Do(Edit("hinge { limit { min: 0 max: 3 } }"));
  EXPECT_TRUE(HingeHas("limit { max: 3 }"));
}

// A save from elsewhere may hold one in a prefab, where nothing checks it until a spawn.
TEST_F(ConstraintsTest, AZeroRotationIsNotWrittenAsTheIdentity) {
  const ConstraintDef def = Must(simulation::Decode<ConstraintDef>(
      Parse<v1::Constraint>("weld {} local_frames { a { rotation {} } }")));
  EXPECT_TRUE(Equals(simulation::Encode(def).local_frames().a(), "rotation {}"));
}

TEST_F(ConstraintsTest, ClearEmptiesTheWorldOrIsUndoneWithItsBatch) {
  Step(3);
  const v1::Version before = sim_.version();
  EXPECT_TRUE(Refused(sim_.Apply(BatchOf({"clear {}", "wake_body { id: 2 }"})), Code::kNotFound,
                      "batches[0].commands[1].wake_body.id"));
  EXPECT_TRUE(Equals(sim_.version(), before.DebugString()));
  simulation::Report changes;
  sim_.Flush(changes);
  EXPECT_THAT(changes.events, testing::IsEmpty());

  EXPECT_FALSE(sim_.Apply(BatchOf({"clear {}", "create_group { id: 1 }"})).has_error());
  const WorldCounts counts = sim_.world().counts();
  EXPECT_EQ(counts.shapes + counts.bodies + counts.constraints, 0);
  EXPECT_EQ(counts.groups, 1);
  EXPECT_EQ(sim_.world().tick(), 3);
  sim_.Flush(changes);
  EXPECT_THAT(changes.removed_bodies, testing::ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(changes.events, testing::SizeIs(1));
}

}  // namespace
}  // namespace taut::test
