#include <cfenv>
#include <cstdlib>
#include <filesystem>
#include <thread>
#include <vector>

#include "tests/c/c_world.h"
#include "tests/e2e/server_fixture.h"

namespace taut::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::ElementsAreArray;

using CApiBesideAServer = ServerFixture;

TEST_F(CApiBesideAServer, HasItsBitsChangesAndRefusals) {
  const CWorld local(SmallScene());
  const v1::Batch push = BatchOf({"apply_impulse { id: 2 impulse { x: 30 y: 20 } }",
                                  "create_body { shape: 3 position { y: 9 } }"});
  EXPECT_EQ(Must(local.Apply(push.SerializeAsString())),
            Must(client_.Apply("w", push)).SerializeAsString());
  for (int tick = 0; tick < 20; ++tick) {
    local.Step();
    EXPECT_TRUE(Equals(local.Changes(), Must(client_.Step("w", 1)).changes().DebugString()));
  }
  EXPECT_EQ(local.Version().hash, Version().hash());
  EXPECT_EQ(local.Version().tick, 20);
  EXPECT_EQ(local.Version().revision, Version().revision());
  EXPECT_EQ(taut_simulation_version(), Must(Call<v1::GetServerRequest>("")).simulation_version());
  EXPECT_EQ(taut_simd(), Must(Call<v1::GetServerRequest>("")).simd());

  const v1::Batch half_good = BatchOf({"delete_body { id: 2 }", "delete_body { id: 99 }"});
  const absl::Status refusal = local.Apply(half_good.SerializeAsString()).status();
  EXPECT_EQ(refusal.code(), Code::kNotFound);
  EXPECT_EQ(refusal.message(), client_.Apply("w", half_good).status().message());
  EXPECT_EQ(FieldOf(refusal), "batches[0].commands[1].delete_body.id");
  EXPECT_EQ(taut_reply_size(local.reply()), 0);
  EXPECT_EQ(local.Version().hash, Version().hash());
}

TEST_F(CApiBesideAServer, ReadsWhatItDoes) {
  const CWorld local(SmallScene());
  const auto compare = [&]<typename Request>(const char* method, const Request&,
                                             const std::string& text) {
    const auto request = Parse<Request>("world: 'w' " + text);
    auto expected = Must(client_.Call(request));
    expected.mutable_version()->clear_epoch();
    EXPECT_EQ(Must(local.Read(method, request.SerializeAsString())), expected.SerializeAsString())
        << method;
  };
  compare("Query", v1::QueryRequest(),
          "queries { ray { origin { y: 9 } direction { y: -1 } max_distance: 20 } } queries {}");
  compare("Draw", v1::DrawRequest(), "bounds: true");
  compare("GetBody", v1::GetBodyRequest(), "id: 2");
  compare("ListConstraints", v1::ListConstraintsRequest(), "");
}

TEST_F(CApiBesideAServer, SharesSavesWithIt) {
  CWorld local(SmallScene(), 30);
  local.Step(20);
  const uint64_t hash = local.Version().hash;
  EXPECT_EQ(Must(client_.LoadWorld("copy", local.Save())).version().hash(), hash);

  Must(local.Rewind(Parse<v1::Rewind>("tick: 5").SerializeAsString()));
  Must(local.StatusOf(taut_world_flush(local.get(), local.reply())));
  EXPECT_TRUE(local.Changes(/*with_bodies=*/false).correction().rewound());
  EXPECT_EQ(local.Version().hash, Must(client_.Step("w", 5)).version().hash());

  Must(client_.Step("w", 10));
  Must(local.Load(Must(client_.SaveWorld("w")).data()));
  local.Step(5);
  EXPECT_EQ(local.Version().hash, hash);
}

// A method that the service gains must be added to LocalWorld::Read, or left out here.
TEST(CApi, HasEveryMethodThatGetsOrListsAWorldsObjects) {
  const CWorld local(SmallScene());
  const auto& service = *v1::GetServerRequest::descriptor()->file()->service(0);
  for (int i = 0; i < service.method_count(); ++i) {
    const std::string& name = service.method(i)->name();
    const bool reads = (name.starts_with("Get") || name.starts_with("List") || name == "Query" ||
                        name == "Draw") &&
                       name != "GetServer" && name != "GetWorld" && name != "ListWorlds" &&
                       name != "GetUpload";
    const std::string error(local.Read(name.c_str(), "").status().message());
    EXPECT_EQ(error.find("only reads a world") == std::string::npos, reads) << name << error;
  }
}

TEST(CApi, WritesBodiesAsTheMessageHasThem) {
  const CWorld local(SmallScene());
  local.Step(3);
  const v1::BodyStates expected = local.Changes().bodies();
  ASSERT_THAT(expected.ids(), ElementsAre(2, 3));
  std::vector<uint32_t> ids(2);
  std::vector<uint8_t> activities(2);
  std::vector<double> positions(6);
  std::vector<float> rotations(8), linear(6), angular(6);
  const taut_body_arrays arrays = {2,
                                   ids.data(),
                                   activities.data(),
                                   positions.data(),
                                   rotations.data(),
                                   linear.data(),
                                   angular.data()};
  size_t count = 0;

  EXPECT_TRUE(
      Refused(local.StatusOf(taut_world_bodies(local.get(), true, &arrays, &count, local.reply())),
              Code::kOutOfRange, "arrays.capacity"));
  EXPECT_EQ(count, 4);
  EXPECT_THAT(ids, Each(0));

  ASSERT_EQ(taut_world_bodies(local.get(), false, &arrays, &count, nullptr), TAUT_OK);
  EXPECT_EQ(count, 2);
  EXPECT_THAT(ids, ElementsAreArray(expected.ids()));
  EXPECT_THAT(activities, ElementsAreArray(expected.activities()));
  EXPECT_THAT(positions, ElementsAreArray(expected.positions()));
  EXPECT_THAT(rotations, ElementsAreArray(expected.rotations()));
  EXPECT_THAT(linear, ElementsAreArray(expected.linear_velocities()));
  EXPECT_THAT(angular, ElementsAreArray(expected.angular_velocities()));
  EXPECT_FALSE(local.Changes(/*with_bodies=*/false).has_bodies());

  ids.resize(4);
  const taut_body_arrays only_ids = {.capacity = 4, .ids = ids.data()};
  ASSERT_EQ(taut_world_bodies(local.get(), true, &only_ids, &count, nullptr), TAUT_OK);
  EXPECT_THAT(ids, ElementsAre(1, 2, 3, 4));
}

TEST(CApi, ParsesJsonWhateverTheRoundingMode) {
  const CWorld local({});
  const auto expected = Parse<v1::Scene>("bodies { mass: 0.3 motion: MOTION_STATIC }");
  std::fesetround(FE_UPWARD);
  const auto bytes = local.ParseJson(
      "Scene", "\xEF\xBB\xBF{\"bodies\": [{\"mass\": 0.3, \"motion\": \"static\"},]} // \xE9");
  const int mode = std::fegetround();
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(Must(bytes), expected.SerializeAsString());
  EXPECT_EQ(mode, FE_UPWARD);
}

TEST(CApi, GivesTheSameBitsOnAnyThreads) {
  std::vector<uint64_t> hashes(3);
  {
    std::vector<std::jthread> callers(hashes.size());
    for (uint32_t threads = 0; threads < hashes.size(); ++threads) {
      callers[threads] = std::jthread([&hashes, threads] {
        const CWorld local(RainScene(3000), 0, threads);
        local.Step(5);
        hashes[threads] = local.Version().hash;
      });
    }
  }
  EXPECT_THAT(hashes, Each(hashes[0]));
}

// In a process of its own, since oneTBB keeps the threads that other tests start.
TEST(CApiDeathTest, StartsNoThreadIfAskedNotTo) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto threads_started = [] {
    const auto count = [] {
      return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
    };
    const auto before = count();
    CWorld local(RainScene(3000), 4, /*threads=*/1);
    local.Step(5);
    Must(local.Load(local.Save()));
    return static_cast<int>(count() - before);
  };
  EXPECT_EXIT(std::_Exit(threads_started()), ::testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace taut::test
