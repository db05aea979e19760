// Bad input gets an error that names the field, and the world keeps its bits.
#include <algorithm>
#include <limits>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "taut/types.h"
#include "tests/e2e/server_fixture.h"
#include "tests/support/numeric_fields.h"

namespace taut::test {
namespace {

using testing::AnyOf;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
const std::string kFirstCommand = "batches[0].commands[0].";
const std::string kCapsule = "id: 8 capsule { radius: 0.3 half_height: 0.5 }";

// A valid constraint of that kind, with the kind's field number plus `base` as its id.
std::string ConstraintText(const std::string& kind, int base) {
  const int id = base + v1::Constraint::descriptor()->FindFieldByName(kind)->number();
  return absl::StrCat("id: ", id, " body_b: 2 ", kind, " {", PlainConstraints().at(kind), "}");
}

// A valid shape with a place for the number at `path`, which begins at the shape's kind.
std::string ShapeText(std::span<const Path::value_type> path) {
  const std::map<std::string, std::string> kinds = {
      {"sphere", "radius: 1"},
      {"box", "half_extents { x: 1 y: 1 z: 1 }"},
      {"capsule", "radius: 1"},
      {"cylinder", "radius: 1 half_height: 1"},
      {"tapered_cylinder", "top_radius: 1 bottom_radius: 1 half_height: 1"},
      {"tapered_capsule", "top_radius: 1 bottom_radius: 1 half_height: 1"},
      {"plane", ""},
      {"convex_hull", "points: [{}, { x: 1 }, { y: 1 }, { z: 1 }]"},
      {"mesh", "vertices: [{}, { z: 1 }, { x: 1 }] indices: [0, 1, 2] materials {}"},
      {"height_field", "columns: 2 rows: 2 heights: [0, 0, 0, 0] materials {}"}};
  const std::string& kind = path[0]->name();
  if (kind != "compound") return kind + "{" + kinds.at(kind) + "}";
  const bool is_in_kind = path[2]->real_containing_oneof() != nullptr;
  return "compound { children {" +
         (is_in_kind ? ShapeText(path.subspan(2)) : "sphere { radius: 1 }") + "} }";
}

// What a body needs in order to have the field.
std::string BodyText(const google::protobuf::FieldDescriptor& field) {
  if (field.name() == "scale") return "scale { x: 1 y: 1 z: 1 }";
  return field.real_containing_oneof() != nullptr ? "presence: PRESENCE_SENSOR" : "";
}

// The fields of a command of this kind that is valid in BadInputTest's world, and has a place for
// the number at `path`. It throws for a command that it has not been taught.
std::string CommandFields(const std::string& name, std::span<const Path::value_type> path) {
  const std::string inertia = "inertia { xx: 1 yy: 1 zz: 1 }";
  const std::map<std::string, std::string> others = {
      {"create_body", "shape: 8 " + inertia},
      {"update_body", "body { id: 7 " + inertia + "}"},
      {"create_group", ""},
      {"update_group", "group { id: 1 }"},
      {"apply_force", "id: 2"},
      {"apply_impulse", "id: 2"},
      {"teleport", "id: 2"},
      {"set_velocity", "id: 2"},
      {"set_kinematic_target", "id: 4"},
      {"optimize_mass", "skeleton { root: 2 }"},
      {"optimize_inertia", "skeleton { root: 2 }"},
      {"update_settings", ""},
      {"settings", ""},
      {"apply_radial_impulse", "radius: 1"},
      {"set_character_input", "id: 8"},
      {"set_vehicle_input", "id: 6"},
      {"spawn", "prefab: 1 id_base: 100"}};
  if (name == "create_body" && path[0]->name() != "inertia")
    return "shape: 8 " + BodyText(*path[0]);
  if (name == "update_body" && path[1]->name() != "inertia")
    return "body { id: 7 " + BodyText(*path[1]) + "}";
  if (name == "create_shape") return ShapeText(path);
  if (name == "update_shape") return "id: 9 " + ShapeText(path);
  if (name == "create_constraint") return ConstraintText(KindWith(*path[0]), 100);
  if (name == "update_constraint")
    return "constraint {" + ConstraintText(KindWith(*path[1]), 0) + "}";
  if (name != "create_prefab") return others.at(name);

  const std::map<std::string, std::string> creators = {{"shapes", "create_shape"},
                                                       {"groups", "create_group"},
                                                       {"bodies", "create_body"},
                                                       {"constraints", "create_constraint"}};
  const std::string& list = path[1]->name();
  return absl::StrCat(
      "id: 2 scene {", list, "{",
      CommandFields(creators.contains(list) ? creators.at(list) : list, path.subspan(2)),
      "} shapes {", kCapsule, "} bodies { id: 2 shape: 8 } }");
}

v1::Command ValidCommand(const Path& path) {
  const std::string& name = path[0]->name();
  return Parse<v1::Command>(name + "{" + CommandFields(name, std::span(path).subspan(1)) + "}");
}

v1::Query ValidQuery(const Path& path) {
  if (path.size() == 1) return Parse<v1::Query>("closest { max_distance: 1 }");
  const std::string& kind = path[0]->name();
  if (kind == "seen") return Parse<v1::Query>("closest { max_distance: 1 } seen { from {} }");
  std::string fields = kind == "overlap" ? "" : "max_distance: 1 ";
  if (kind == "ray" || kind == "cast") fields += "direction { x: 1 } ";
  if (path[1]->name() == "inline_shape") {
    fields += "inline_shape {" + ShapeText(std::span(path).subspan(2)) + "}";
  } else if (kind == "cast" || kind == "overlap") {
    fields += "shape: 3";
  }
  return Parse<v1::Query>(kind + "{" + fields + "}");
}

std::vector<double> BadValuesFor(const std::string& field) {
  const auto is_any = [&](std::initializer_list<const char*> names) {
    return std::any_of(names.begin(), names.end(),
                       [&](const char* name) { return absl::StrContains(field, name); });
  };
  const bool bounds_a_slide =
      is_any({"point_on_line.limit.", "point_on_plane.limit.", "prismatic.limit.", ".travel.",
              "along_x.limit.", "along_y.limit.", "along_z.limit."});
  const bool may_be_lowest = bounds_a_slide && absl::EndsWith(field, ".min");
  const bool may_be_highest =
      (bounds_a_slide && absl::EndsWith(field, ".max")) ||
      is_any({"max_push_speed", "restitution_threshold", "max_force", "max_torque", ".break_",
              "hinge.friction", "prismatic.friction", "ragdoll.friction", "steering_speed",
              "fracture.impulse", ".brake", "distance_limit.limit.max", "acceleration",
              "knockback_drag", "max_push_force"});
  std::vector<double> values = {std::numeric_limits<double>::quiet_NaN(), 1e300, -1e300};
  if (!may_be_lowest) values.push_back(-kInfinity);
  if (!may_be_highest) values.push_back(kInfinity);
  return values;
}

// `send` gives the error for the message with the number at `path` set.
template <typename Message, typename Send>
void ExpectEachRefused(const Message& valid, const Path& path, const std::string& prefix,
                       Send send) {
  const std::string field = prefix + Spell(path);
  const std::string whole_vector = field.substr(0, field.rfind('.'));
  const bool is_component = path.back()->file() == v1::Vec3::descriptor()->file();
  for (const double value : BadValuesFor(field)) {
    Message message = valid;
    SetNumber(message, path, value);
    const v1::Error error = send(message);
    EXPECT_EQ(static_cast<Code>(error.code()), Code::kInvalidArgument)
        << field << " = " << value << ": " << error.message();
    EXPECT_THAT(error.field(), AnyOf(field, is_component ? whole_vector : field)) << value;
  }
}

class BadInputTest : public ServerFixture {
 protected:
  void SetUp() override {
    ServerFixture::SetUp();
    Must(Apply("create_shape { id: 9 sphere { radius: 1 } }"));
    Must(Apply("create_shape {" + kCapsule + "}"));
    Must(Apply("create_body { id: 7 shape: 8 position { z: 7 y: 1 } }"));
    Must(Apply("create_body { id: 8 shape: 8 position { z: 9 y: 1 } character {} }"));
    Must(Apply("create_body { id: 6 shape: 2 position { z: 19 y: 1 } vehicle {} }"));
    Must(Apply("create_prefab { id: 1 scene { shapes {" + kCapsule + "} bodies { shape: 8 } } }"));
    for (const auto& [kind, fields] : PlainConstraints()) {
      Must(Apply("create_constraint {" + ConstraintText(kind, 0) + "}"));
    }
    before_ = Must(client_.Step("w", 3)).version();
  }

  v1::BatchResult Try(const v1::Command& command) {
    auto request = Parse<v1::StepRequest>("world: 'w'");
    *request.add_batches()->add_commands() = command;
    const v1::StepResponse reply = Must(client_.Call(request));
    EXPECT_TRUE(Equals(reply.version(), before_.DebugString())) << command.ShortDebugString();
    EXPECT_TRUE(Equals(reply.changes(), ""));
    return reply.results(0);
  }

  void ExpectRefused(const std::string& command, const std::string& field) {
    EXPECT_TRUE(
        Refused(Try(Parse<v1::Command>(command)), Code::kInvalidArgument, kFirstCommand + field))
        << command;
  }

  v1::Version before_;
};

TEST_F(BadInputTest, BadNumbersInEveryNumericField) {
  const std::vector<Path> paths = FindNumbers(*v1::Command::descriptor());
  ASSERT_GT(paths.size(), 2000);
  for (const Path& path : paths) {
    ExpectEachRefused(ValidCommand(path), path, kFirstCommand,
                      [&](const v1::Command& command) { return Try(command).error(); });
  }
}

TEST_F(BadInputTest, BadNumbersInEveryFieldOfAQuery) {
  const std::vector<Path> paths = FindNumbers(*v1::Query::descriptor());
  ASSERT_GT(paths.size(), 100);
  Must(Call<v1::CreateWorldRequest>("world: 'past' history_ticks: 4"));
  for (const Path& path : paths) {
    const std::string field = Spell(path);
    if (absl::StrContains(field, ".mesh.") || absl::StrContains(field, ".height_field.")) continue;
    ExpectEachRefused(ValidQuery(path), path, "queries[0].", [&](const v1::Query& query) {
      auto request = Parse<v1::QueryRequest>(query.has_seen() ? "world: 'past'" : "world: 'w'");
      *request.add_queries() = query;
      return Must(client_.Call(request)).answers(0).error();
    });
  }
}

TEST_F(BadInputTest, NumbersOutOfRange) {
  ExpectRefused("create_body { shape: 2 rotation {} }", "create_body.rotation");
  ExpectRefused("teleport { id: 2 rotation {} }", "teleport.rotation");
  ExpectRefused("create_constraint { body_b: 2 hinge {} }", "create_constraint.hinge.axis");
  ExpectRefused("create_body { shape: 2 mass: -1 }", "create_body.mass");
  ExpectRefused("create_body { shape: 2 mass: 0 }", "create_body.mass");
  ExpectRefused("apply_impulse { id: 2 impulse { x: 1e30 } }", "apply_impulse.impulse");
  ExpectRefused("create_body { id: 0x80000000 shape: 2 }", "create_body.id");
  for (const std::string value : {"-1", "0", "2147483647"}) {
    ExpectRefused("create_group { multiplier: " + value + "}", "create_group.multiplier");
    ExpectRefused("update_settings { settings { substeps: " + value + "} }",
                  "update_settings.settings.substeps");
  }
  ExpectRefused("create_shape { mesh { vertices: [{}, { x: 1 }, { z: 1 }] indices: [0, 1, 3] } }",
                "create_shape.mesh.indices[2]");
  Must(Apply("update_settings { settings { max_push_speed: inf restitution_threshold: inf } }"));
}

TEST_F(BadInputTest, BadHulls) {
  std::string equal = "{ x: 1 }";
  for (int i = 1; i < 100; ++i) equal += ", { x: 1 }";
  for (const std::string& points :
       std::vector<std::string>{"", "{}", "{}, { x: 1 }", "{}, { x: 1 }, { x: 2 }, { x: 3 }",
                                "{}, { x: 1 }, { y: 1 }, { x: 1 y: 1 }", equal,
                                "{}, { x: 1e-20 }, { y: 1e-20 }, { z: 1e-20 }"}) {
    ExpectRefused("create_shape { convex_hull { points: [" + points + "] } }",
                  "create_shape.convex_hull.points");
  }

  v1::Batch batch = BatchOf({"create_shape { id: 20 }", "create_body { id: 20 shape: 20 }"});
  v1::ConvexHull& cube = *batch.mutable_commands(0)->mutable_create_shape()->mutable_convex_hull();
  for (int i = 0; i < 80; ++i) {
    v1::Vec3& point = *cube.add_points();
    point.set_x((i & 1) + 1e-9 * (i % 7));
    point.set_y((i >> 1 & 1) - 1e-9 * (i % 5));
    point.set_z((i >> 2 & 1) + 1e-9 * (i % 3));
  }
  Must(client_.Apply("w", batch));
  const v1::MassProperties mass = Must(client_.GetBody("w", 20)).mass_properties();
  EXPECT_NEAR(mass.mass(), 1000, 0.01);
  EXPECT_NEAR(mass.inertia().yy(), 1000.0 / 6, 0.01);
}

TEST_F(BadInputTest, StaleIds) {
  const auto deleted =
      Must(Call<v1::StepRequest>("world: 'w' batches { commands { delete_body { id: 3 } } } "
                                 "batches { commands { delete_body { id: 3 } } }"));
  EXPECT_TRUE(
      Refused(deleted.results(1), Code::kNotFound, "batches[1].commands[0].delete_body.id"));
  EXPECT_EQ(deleted.changes().events_size(), 1);

  // Returns the server's memory after 1,000 bodies have come and gone `rounds` times.
  const auto churn = [&](int rounds) {
    v1::Batch spawn;
    for (int i = 0; i < 1000; ++i) {
      spawn.MergeFrom(
          BatchOf({absl::StrCat("create_body { shape: 3 position { y: ", 9 + i, "} }")}));
    }
    for (int round = 0; round < rounds; ++round) {
      const v1::BatchResult spawned = Must(client_.Apply("w", spawn));
      Must(client_.Step("w", 1));
      v1::Batch remove;
      for (const uint32_t id : spawned.created_ids()) {
        remove.add_commands()->mutable_delete_body()->set_id(id);
      }
      Must(client_.Apply("w", remove));
    }
    return ServerMemoryKib();
  };
  const int64_t warm = churn(70);
  EXPECT_LT(churn(210), warm + 8 * 1024);  // 40 bytes for each body would be more

  before_ = Version();
  for (const uint32_t id : {3U, kFirstAssignedId, kFirstAssignedId + 65'536}) {
    EXPECT_TRUE(Refused(Try(Parse<v1::Command>(absl::StrCat("wake_body { id: ", id, " }"))),
                        Code::kNotFound, kFirstCommand + "wake_body.id"));
    EXPECT_TRUE(Refused(client_.GetBody("w", id), Code::kNotFound, "id"));
  }
}

TEST_F(BadInputTest, ABadSceneMakesNoWorld) {
  v1::Scene scene = SmallScene();
  scene.mutable_bodies(2)->set_friction(-1);
  EXPECT_TRUE(
      Refused(client_.CreateWorld("x", scene), Code::kInvalidArgument, "scene.bodies[2].friction"));
  v1::Group::GetReflection()->MutableUnknownFields(scene.mutable_groups(0))->AddVarint(99, 1);
  EXPECT_TRUE(Refused(client_.CreateWorld("x", scene), Code::kInvalidArgument, "scene.groups[0]"));
  EXPECT_TRUE(Refused(client_.CreateWorld("x", {}, static_cast<v1::Clock>(7)),
                      Code::kInvalidArgument, "clock"));
  Must(client_.CreateWorld("x"));
}

TEST_F(BadInputTest, BadNamesAreRefusedInPrintableText) {
  for (const std::string& name : std::vector<std::string>{
           "", "../x", "a b", "-x", "a\n\x1b[2J", "w\xC3\xB6rld", std::string(99'999, 'x')}) {
    const absl::Status status = client_.CreateWorld(name).status();
    EXPECT_TRUE(Refused(status, Code::kInvalidArgument, "world"));
    EXPECT_THAT(static_cast<std::string>(status.message()), testing::MatchesRegex("[ -~]{1,250}"));
  }
}

TEST_F(BadInputTest, ANumberBelowTheLeastFloatIsZero) {
  const auto hash_after = [&](const std::string& x) {
    const v1::Batch batch =
        BatchOf({"set_character_input { id: 8 velocity { x: " + x + " z: 2 } }",
                 "apply_impulse { id: 2 impulse { x: " + x + " y: 30 } }",
                 "create_body { shape: 3 position { y: 9 } friction: " + x + "}"});
    Must(client_.ForkWorld("w", "fork"));
    Must(client_.Apply("fork", batch));
    const uint64_t hash = Must(client_.Step("fork", 5)).version().hash();
    Must(client_.DeleteWorld("fork"));
    return hash;
  };
  const uint64_t of_zero = hash_after("0");
  for (const char* tiny : {"6.9e-46", "1e-300", "5e-324"}) EXPECT_EQ(hash_after(tiny), of_zero);
  // A smoothed stick passes through the denormal floats on its way there.
  for (const char* small : {"1e-30", "1e-40", "1.5e-45"}) hash_after(small);
}

}  // namespace
}  // namespace taut::test
