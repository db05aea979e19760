#include "taut/local_world.h"

#include "tests/e2e/server_fixture.h"

namespace taut::test {
namespace {

using LocalWorldTest = ServerFixture;

TEST_F(LocalWorldTest, HasTheServersBitsAndAnswers) {
  LocalWorld local = Must(LocalWorld::Create(SmallScene(), 30));
  const v1::Batch push = BatchOf({"apply_impulse { id: 2 impulse { x: 30 y: 20 } }"});
  Must(client::StatusOf(local.Apply(push)));
  Must(client_.Apply("w", push));
  for (int tick = 0; tick < 20; ++tick) {
    EXPECT_TRUE(
        Equals(local.Step().bodies(), Must(client_.Step("w", 1)).changes().bodies().DebugString()));
  }
  EXPECT_EQ(local.version().hash(), Version().hash());

  const auto ray = Parse<v1::QueryRequest>(
      "world: 'w' queries { ray { origin { y: 9 } direction { y: -1 } max_distance: 20 } }");
  EXPECT_TRUE(
      Equals(Must(local.Query(ray)).answers(0), Must(client_.Call(ray)).answers(0).DebugString()));
  const auto all = Parse<v1::DrawRequest>("world: 'w' contacts: true bounds: true");
  EXPECT_TRUE(Equals(Must(local.Draw(all)).lines(), Must(client_.Call(all)).lines().DebugString()));

  EXPECT_EQ(Must(client_.LoadWorld("copy", Must(local.Save()))).version().hash(), Version().hash());
  LocalWorld loaded = Must(LocalWorld::Load(Must(local.Save(/*with_history=*/true))));
  Must(loaded.Rewind(Parse<v1::Rewind>("tick: 5")));
  EXPECT_TRUE(loaded.Flush().correction().rewound());
  while (loaded.version().tick() < 20) loaded.Step();
  EXPECT_EQ(loaded.version().hash(), Version().hash());
}

TEST_F(LocalWorldTest, RefusesAsTheServerDoes) {
  EXPECT_TRUE(Refused(LocalWorld::Create(Parse<v1::Scene>("bodies { mass: -1 }")),
                      Code::kInvalidArgument, "bodies[0].mass"));
  EXPECT_FALSE(LocalWorld::Load("no save").ok());
  const v1::Batch stale = BatchOf({"delete_body { id: 99 }"});
  EXPECT_EQ(client::StatusOf(Must(LocalWorld::Create(SmallScene())).Apply(stale)),
            client_.Apply("w", stale).status());
}

}  // namespace
}  // namespace taut::test
