// Lag compensation, through a real server.
#include <string>
#include <vector>

#include "tests/e2e/server_fixture.h"

namespace taut::test {
namespace {

using testing::HasSubstr;

const std::string kRayOnCube = "ray { origin { y: 10 } direction { y: -1 } max_distance: 99 }";

class PastQueriesTest : public ServerFixture {
 protected:
  void KeepHistory() { Must(Call<v1::UpdateWorldRequest>("world: 'w' history_ticks: 20")); }

  v1::StepResponse Step(const std::string& text) {
    v1::StepResponse reply = Must(Call<v1::StepRequest>("world: 'w' " + text));
    for (const v1::BatchResult& result : reply.results()) Must(client::StatusOf(result));
    return reply;
  }

  v1::Answer Ask(const std::string& query) {
    return Must(Call<v1::QueryRequest>("world: 'w' queries {" + query + "}")).answers(0);
  }
};

TEST_F(PastQueriesTest, AHitboxIsFoundWhereItWas) {
  KeepHistory();
  Must(
      Apply("create_body { id: 9 shape: 2 motion: MOTION_KINEMATIC presence: PRESENCE_QUERY_ONLY "
            "tag: 77 }"));
  const std::string shot = "ray { origin { z: 100 y: 20 } direction { z: -1 } max_distance: 999 }";
  std::vector<std::string> live = {""};
  for (int tick = 1; tick <= 30; ++tick) {
    const std::string pose =
        absl::StrCat("batches { commands { set_poses { ids: 9 positions: [0, 20, ", tick,
                     "] rotations: [0, 0, 0, 1] } } }");
    const v1::StepResponse reply = Step(absl::StrCat(pose, "ticks: 1 queries {", shot, "}"));
    live.push_back(reply.answers(0).DebugString());
  }
  Must(Apply("delete_body { id: 9 }"));

  const auto at = [&](const std::string& tick) { return "queries {" + shot + tick + "}"; };
  const std::string queries =
      at("at_tick: 10") + at("") + at("at_tick: 9.5") + at("at_tick: 17.25") + at("at_tick: 30");
  for (const auto& answers :
       {Step(queries).answers(), Must(Call<v1::QueryRequest>("world: 'w' " + queries)).answers()}) {
    ASSERT_EQ(answers.size(), 5);
    EXPECT_TRUE(Equals(answers[0], live[10]));
    EXPECT_TRUE(Equals(answers[1], ""));
    EXPECT_TRUE(Refused(client::StatusOf(answers[2]), Code::kOutOfRange, "queries[2].at_tick"));
    EXPECT_THAT(answers[2].error().message(), HasSubstr("ticks 10 to 30"));
    ASSERT_EQ(answers[3].hits_size(), 1);
    EXPECT_EQ(answers[3].hits(0).tag(), 77);
    EXPECT_NEAR(answers[3].hits(0).point().z(), 17.25 + 0.5, 1e-5);
    EXPECT_TRUE(Equals(answers[4], live[30]));
  }

  // After a rewind, the ticks that follow are those of the new course.
  Step("rewind { tick: 15 } ticks: 3");
  EXPECT_TRUE(Equals(Ask(shot + "at_tick: 12"), live[12]));
  EXPECT_TRUE(Equals(Ask(shot + "at_tick: 17.5"), live[15]));
}

TEST_F(PastQueriesTest, LateInputChangesThePast) {
  KeepHistory();
  Step("ticks: 15");
  Step("batches { source: 'ann' sequence: 1 tick: 10 commands { delete_body { id: 2 } } }");
  EXPECT_EQ(Ask(kRayOnCube + "at_tick: 10.5").hits().at(0).body(), 2);
  EXPECT_EQ(Ask(kRayOnCube + "at_tick: 11").hits().at(0).body(), 1);
}

TEST_F(PastQueriesTest, ATickThatCannotBeAskedIsRefusedWithTheReason) {
  const auto refused = [&](const std::string& query, Code code) {
    return Refused(client::StatusOf(Ask(query)), code, "queries[0].at_tick");
  };
  EXPECT_TRUE(refused(kRayOnCube + "at_tick: 0", Code::kFailedPrecondition));
  KeepHistory();
  Step("ticks: 5");
  for (const char* tick : {"-0.5", "5.001", "1e18"}) {
    EXPECT_TRUE(refused(kRayOnCube + "at_tick: " + tick, Code::kOutOfRange)) << tick;
  }
  for (const char* tick : {"nan", "1e300", "inf", "-inf"}) {
    EXPECT_TRUE(refused(kRayOnCube + "at_tick: " + tick, Code::kInvalidArgument)) << tick;
  }
  EXPECT_TRUE(refused("contacts { id: 2 } at_tick: 3", Code::kInvalidArgument));
}

}  // namespace
}  // namespace taut::test
