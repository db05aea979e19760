#include "taut/client/scene_file.h"

#include <string>

#include "tests/support/messages.h"

namespace taut::test {
namespace {

using client::ParseScene;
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
                "mask": "18446744073709551615", "rotation": null}]})")),
                     expected));
}

TEST(SceneFileTest, ReadsTheQualityOfGroupsAndConstraints) {
  EXPECT_TRUE(
      Equals(Must(ParseScene(R"({
    "groups": [{"solver": "SOLVER_DIRECT", "projection": "PROJECTION_SHOCK", "direct_motors": false}],
    "constraints": [{"stabilized": true, "priority": 2}]})")),
             R"(groups { solver: SOLVER_DIRECT projection: PROJECTION_SHOCK direct_motors: false }
                        constraints { stabilized: true priority: 2 })"));
  EXPECT_THAT(ErrorOf(R"({"groups": [{"solver": "direct"}]})"), HasSubstr("groups[0].solver"));
}

TEST(SceneFileTest, NamesTheLineAndFieldOfAMistakeInStructure) {
  EXPECT_EQ(ErrorOf("{\"groups\": [{},\n{\"solvers\": 1}]}"),
            R"(line 2: groups[1]: "solvers" is not a field of Group)");
  EXPECT_EQ(ErrorOf(R"({"settings": {"tick_rate": 1, "tickRate": 2}})"),
            "line 1: settings.tick_rate: is given twice");
  EXPECT_EQ(ErrorOf(R"({"bodies": [{"position": [0, 1, 0]}]})"),
            "line 1: bodies[0].position: must be an object");
  EXPECT_EQ(ErrorOf(R"({"bodies": {}})"), "line 1: bodies: must be a list");
  EXPECT_EQ(ErrorOf(R"({"shapes": [{"mesh": {"indices": [[0, 1, 2]]}}]})"),
            "line 1: shapes[0].mesh.indices[0]: must be a single value");
  EXPECT_EQ(ErrorOf(R"({"shapes": [{"mesh": {"indices": [0, null]}}]})"),
            "line 1: shapes[0].mesh.indices[1]: must not be null");
  EXPECT_EQ(ErrorOf(R"({"bodies": [{"position": {"x": null}}]})"),
            "line 1: bodies[0].position.x: must not be null");
  EXPECT_EQ(ErrorOf("[]"), "line 1: must be an object");
}

TEST(SceneFileTest, RefusesWhatIsNotJson) {
  for (const char* json : {"", "{", "{} {}", R"({"bodies": [{},]})", "{'bodies': []}",
                           R"({"settings": {"tau": 1e999}})", R"({"settings": {"tau": 0,5}})"}) {
    EXPECT_THAT(ErrorOf(json), HasSubstr("not valid JSON")) << json;
  }
  EXPECT_THAT(ErrorOf(std::string("\xFF\xFE{\0}\0", 6)), HasSubstr("UTF-16"));
}

TEST(SceneFileTest, RefusesAValueOfTheWrongType) {
  for (const std::string field :
       {R"("id": 1.5)", R"("id": -1)", R"("id": 4294967296)", R"("mass": "1,5")", R"("mass": "")",
        R"("mass": true)", R"("motion": "fixed")", R"("asleep": 1)"}) {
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
