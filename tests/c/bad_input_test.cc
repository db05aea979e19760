#include <random>
#include <string>

#include "taut/v1/history.pb.h"
#include "taut/v1/query.pb.h"
#include "tests/c/c_world.h"

namespace taut::test {
namespace {

using ::testing::HasSubstr;

TEST(CApiBadInput, NullPointersAreNamed) {
  const CWorld local(SmallScene());
  taut_world* const world = local.get();
  taut_reply* const reply = local.reply();
  const auto is_null = [&](taut_code code, const char* name) {
    return Refused(local.StatusOf(code), Code::kInvalidArgument, name);
  };
  taut_world* made = nullptr;
  const taut_body_arrays arrays = {};
  size_t count = 0;
  EXPECT_TRUE(is_null(taut_world_create("", 0, 0, 1, nullptr, reply), "world"));
  EXPECT_TRUE(is_null(taut_world_create(nullptr, 1, 0, 1, &made, reply), "scene"));
  EXPECT_TRUE(is_null(taut_world_load(nullptr, 1, 1, &made, reply), "save"));
  EXPECT_TRUE(is_null(taut_world_step(nullptr, reply), "world"));
  EXPECT_TRUE(is_null(taut_world_apply(world, nullptr, 1, reply), "batch"));
  EXPECT_TRUE(is_null(taut_world_version(world, nullptr, reply), "version"));
  EXPECT_TRUE(is_null(taut_world_bodies(world, true, nullptr, &count, reply), "arrays"));
  EXPECT_TRUE(is_null(taut_world_bodies(world, true, &arrays, nullptr, reply), "count"));
  EXPECT_TRUE(is_null(taut_world_read(world, nullptr, "", 0, reply), "method"));
  EXPECT_TRUE(is_null(taut_parse_json(nullptr, "{}", 2, reply), "type"));
  EXPECT_EQ(taut_world_step(nullptr, nullptr), TAUT_INVALID_ARGUMENT);
  EXPECT_STREQ(taut_reply_error(nullptr), "");

  // An empty message needs no pointer, and a success clears the error.
  EXPECT_EQ(taut_world_apply(world, nullptr, 0, reply), TAUT_OK);
  EXPECT_STREQ(taut_reply_error(reply), "");
  EXPECT_STREQ(taut_reply_field(reply), "");
}

TEST(CApiBadInput, ValuesOutOfRangeAreNamed) {
  CWorld local({});
  EXPECT_TRUE(Refused(local.Create("", 1025), Code::kInvalidArgument, "history_ticks"));
  EXPECT_TRUE(Refused(local.Create("", 0, 257), Code::kInvalidArgument, "threads"));
  EXPECT_TRUE(Refused(local.Create("\xFF"), Code::kInvalidArgument, "scene"));
  EXPECT_TRUE(Refused(local.Read("GetBodies", ""), Code::kInvalidArgument, "method"));
  EXPECT_TRUE(Refused(local.Read("GetBody", "\x10\x07"), Code::kNotFound, "id"));
  EXPECT_TRUE(Refused(local.ParseJson("Sceen", "{}"), Code::kInvalidArgument, "type"));
  EXPECT_THAT(
      local.ParseJson("Scene", "{\n\"bodies\": [{\"motion\": \"statik\"}]}").status().ToString(),
      HasSubstr("line 2: bodies[0].motion"));
}

TEST(CApiBadInput, UnknownFieldsAreRefused) {
  CWorld local(SmallScene(), 4);
  const std::string field_999 = "\xB8\x3E\x01";
  for (const absl::Status& status :
       {local.Create(field_999), local.Apply(field_999).status(), local.Rewind(field_999),
        local.Read("Draw", field_999).status()}) {
    EXPECT_THAT(status.ToString(), HasSubstr("999"));
  }
}

TEST(CApiBadInput, HugeMessagesAreRefusedBeforeTheyAreParsed) {
  CWorld local({});
  std::string empty_bodies;
  for (int i = 0; i < 8'000'000; ++i) empty_bodies.append("\x22\x00", 2);
  EXPECT_TRUE(Refused(local.Create(empty_bodies), Code::kResourceExhausted, "scene"));
  EXPECT_TRUE(Refused(local.StatusOf(taut_world_apply(local.get(), "", SIZE_MAX, local.reply())),
                      Code::kResourceExhausted, "batch"));
}

TEST(CApiBadInput, DamagedBytesAreTakenOrRefusedWhole) {
  CWorld local(SmallScene(), 4);
  local.Step(6);
  const std::string scene = SmallScene().SerializeAsString();
  const std::string save = local.Save();
  const std::string batch = BatchOf({"apply_impulse { id: 2 impulse { x: 3 } }",
                                     "create_body { shape: 2 position { y: 5 } mass: 3 }",
                                     "update_body { body { id: 3 friction: 1 } }"})
                                .SerializeAsString();
  const std::string query =
      Parse<v1::QueryRequest>("queries { cast { shape: 3 direction { y: -1 } max_distance: 9 } }")
          .SerializeAsString();
  const std::string json = R"({"bodies": [{"id": 1, "position": [1, 2, 3], "motion": "static"}]})";

  std::mt19937 random(1);
  const auto damaged = [&](std::string bytes) {
    bytes[random() % bytes.size()] = static_cast<char>(random());
    return random() % 4 == 0 ? bytes.substr(0, random() % bytes.size()) : bytes;
  };
  int taken = 0, refused = 0;
  const auto attempt = [&](auto call) {
    const uint64_t hash = local.Version().hash;
    const absl::Status status = call();
    ++(status.ok() ? taken : refused);
    if (status.ok()) return;
    EXPECT_FALSE(status.message().empty());
    EXPECT_NE(status.code(), Code::kInternal);
    EXPECT_EQ(local.Version().hash, hash);
  };
  for (int round = 0; round < 1000; ++round) {
    attempt([&] { return local.Create(damaged(scene), 4); });
    attempt([&] { return local.Load(damaged(save)); });
    attempt([&] { return local.Apply(damaged(batch)).status(); });
    attempt([&] { return local.Rewind(damaged("\x08\x05\x10\x01")); });
    attempt([&] { return local.Read("Query", damaged(query)).status(); });
    attempt([&] { return local.ParseJson("Scene", damaged(json)).status(); });
    local.Step();
  }
  EXPECT_GT(taken, 500);
  EXPECT_GT(refused, 500);
}

}  // namespace
}  // namespace taut::test
