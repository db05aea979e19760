#include "taut/client/scene_file.h"

#include <string>

#include "absl/strings/str_replace.h"
#include "tests/support/messages.h"

namespace taut::test {
namespace {

using client::ParseScene;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

std::string ErrorOf(const std::string& json) {
  return static_cast<std::string>(ParseScene(json).status().message());
}

TEST(SceneFileTest, ReadsBothSpellingsOfAFieldAndKeepsAZero) {
  const std::string expected = R"(
    settings { tick_rate: 30 allow_sleep: false }
    bodies { id: 1 motion: MOTION_STATIC friction: 0 linear_velocity { y: -2e-7 }
             mask: 18446744073709551615 })";
  EXPECT_TRUE(Equals(Must(ParseScene(R"({
    "settings": {"tick_rate": 30, "allow_sleep": false},
    "bodies": [{"id": 1, "motion": "MOTION_STATIC", "friction": 0, "linear_velocity": {"y": -2e-07},
                "mask": 18446744073709551615}]})")),
                     expected));
  EXPECT_TRUE(Equals(Must(ParseScene("\xEF\xBB\xBF{\r\n"
                                     R"("settings": {"tickRate": 30.0, "allowSleep": false},
    "bodies": [{"id": "1", "motion": 3, "friction": 0, "linearVelocity": {"y": -2e-07},
                "mask": "18446744073709551615", "locks": null}]})")),
                     expected));
}

TEST(SceneFileTest, ReadsTheQualityOfGroupsAndConstraints) {
  EXPECT_TRUE(
      Equals(Must(ParseScene(R"({
    "groups": [{"solver": "SOLVER_DIRECT", "projection": "PROJECTION_SHOCK", "direct_motors": false}],
    "constraints": [{"stabilized": true, "priority": 2}]})")),
             R"(groups { solver: SOLVER_DIRECT projection: PROJECTION_SHOCK direct_motors: false }
                        constraints { stabilized: true priority: 2 })"));
}

std::string ToUtf16(const std::string& ascii, bool big_endian) {
  std::string wide;
  for (const char letter : ascii)
    wide += big_endian ? std::string{'\0', letter} : std::string{letter, '\0'};
  return wide;
}

TEST(SceneFileTest, EveryWayToSaveOrTypeItGivesTheSameScene) {
  const std::string typed = R"(// A "level", with [brackets],
    {"groups": [{"name": "a//b /*,]*/ \"NaN\"", "solver": "Direct",},],
     "shapes": [{"mesh": {"indices": [[0, 1, 2], [2, 1, 3],]}}], /* one
        more line */
     "bodies": [{"Motion": "static", "position": [0, 1, -0], "rotation": [0, 0, 1, 1],
                 "presence": "queryOnly"}],
     "constraints": [{"breakForce": Infinity}],
     "ignored_pairs": [[1, 2]], // the last
    })";
  const std::string expected = R"(
    groups { name: "a//b /*,]*/ \"NaN\"" solver: SOLVER_DIRECT }
    shapes { mesh { indices: [0, 1, 2, 2, 1, 3] } }
    bodies { motion: MOTION_STATIC position { y: 1 z: -0.0 } rotation { z: 1 w: 1 }
             presence: PRESENCE_QUERY_ONLY }
    constraints { break_force: inf }
    ignored_pairs { body_a: 1 body_b: 2 })";
  for (const char* line_end : {"\n", "\r\n", "\r"}) {
    const std::string text = absl::StrReplaceAll(typed, {{"\n", line_end}});
    for (const std::string& bytes :
         {text, "\xEF\xBB\xBF" + text, "\xFF\xFE" + ToUtf16(text, false),
          "\xFE\xFF" + ToUtf16(text, true), ToUtf16(text, false), ToUtf16(text, true)}) {
      EXPECT_TRUE(Equals(Must(ParseScene(bytes)), expected));
    }
    EXPECT_THAT(ErrorOf(absl::StrReplaceAll(text, {{"breakForce", "brakeForce"}})),
                StartsWith("line 7: "));
  }
  EXPECT_EQ(Must(ParseScene("{\"groups\": [{\"name\": \"caf\xE9\"}]}")).groups(0).name(),
            "caf\xC3\xA9");
}

TEST(SceneFileTest, NamesTheNearestValidName) {
  EXPECT_THAT(ErrorOf(R"({"bodies": [{"postion": [0, 0, 0]}]})"),
              EndsWith(R"(the nearest is "position")"));
  EXPECT_THAT(ErrorOf(R"({"bodies": [{"velocity": [0, 0, 0]}]})"),
              EndsWith(R"("linear_velocity")"));
  EXPECT_EQ(ErrorOf(R"({"bodies": [{"motion": "MOTION_STATC"}]})"),
            "line 1: bodies[0].motion: must be one of dynamic, kinematic, static, but is "
            R"("MOTION_STATC"; the nearest is "static")");
}

TEST(SceneFileTest, NamesTheLineAndFieldOfAMistakeInStructure) {
  EXPECT_EQ(ErrorOf("{\"groups\": [{},\n{\"solvers\": 1}]}"),
            R"(line 2: groups[1]: "solvers" is not a field of Group; the nearest is "solver")");
  EXPECT_EQ(ErrorOf(R"({"settings": {"tick_rate": 1, "tickRate": 2}})"),
            "line 1: settings.tick_rate: is given twice");
  EXPECT_EQ(ErrorOf(R"({"bodies": [{"position": [0, 1]}]})"),
            "line 1: bodies[0].position: must have 3 numbers, [x, y, z]");
  EXPECT_EQ(ErrorOf(R"({"bodies": [{"rotation": [0, 90, 0]}]})"),
            "line 1: bodies[0].rotation: must have 4 numbers, [x, y, z, w]");
  EXPECT_THAT(ErrorOf(R"({"bodies": [{"position": [1,5, 2, 3]}]})"),
              HasSubstr("must have 3 numbers"));
  EXPECT_EQ(ErrorOf(R"({"bodies": {}})"), "line 1: bodies: must be a list");
  EXPECT_EQ(ErrorOf(R"({"shapes": [{"mesh": {"indices": [[0, 1, 2, 3]]}}]})"),
            "line 1: shapes[0].mesh.indices[3]: is in a list that must have three numbers");
  EXPECT_EQ(ErrorOf(R"({"shapes": [{"mesh": {"indices": [0, null]}}]})"),
            "line 1: shapes[0].mesh.indices[1]: must not be null");
  EXPECT_EQ(ErrorOf(R"({"bodies": [{"position": {"x": null}}]})"),
            "line 1: bodies[0].position.x: must not be null");
  EXPECT_EQ(ErrorOf("[]"), "line 1: must be an object");
}

TEST(SceneFileTest, RefusesWhatIsNotJson) {
  for (const char* json :
       {"", "{", "{} {}", R"({"bodies": [,]})", R"({"bodies": [{},,]})", "{} /* open",
        "{'bodies': []}", R"({"settings": {"tau": 1e999}})", R"({"settings": {"tau": 0,5}})"}) {
    EXPECT_THAT(ErrorOf(json), HasSubstr("not valid JSON")) << json;
  }
  EXPECT_THAT(ErrorOf(std::string("{} \0{}", 6)), HasSubstr("not text"));
}

TEST(SceneFileTest, RefusesAValueOfTheWrongType) {
  for (const std::string field :
       {R"("id": 1.5)", R"("id": -1)", R"("id": 4294967296)", R"("mass": "1,5")", R"("mass": "")",
        R"("mass": true)", R"("motion": "fixed")", R"("motion": 8)", R"("mass": NaN)",
        R"("position": 1)", R"("position": null)", R"("tag": 1.8e19)", R"("asleep": 1)"}) {
    const std::string name = field.substr(1, field.find('"', 1) - 1);
    EXPECT_THAT(ErrorOf("{\"bodies\": [{" + field + "}]}"), HasSubstr("bodies[0]." + name))
        << field;
  }
  EXPECT_THAT(ErrorOf(R"({"shapes": [{"sphere": {}, "box": {}}]})"), HasSubstr("shapes[0]"));
}

TEST(SceneFileTest, NamesAFileThatCannotBeRead) {
  EXPECT_TRUE(Refused(client::LoadScene("no/such.json"), Code::kNotFound, "no/such.json"));
  EXPECT_THAT(static_cast<std::string>(client::LoadScene(".").status().message()),
              StartsWith(".: Is a dir"));
}

}  // namespace
}  // namespace taut::test
