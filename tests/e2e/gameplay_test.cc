// Queries, events, characters and their commands, through a real server.
#include <string>
#include <vector>

#include "server/simulation/admission/batch_cost.h"
#include "server/simulation/reads/queries.h"
#include "tests/e2e/server_fixture.h"

namespace taut::test {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const std::string kDown = "direction { y: -1 } max_distance: 99";
const std::string kRayOnCube = "ray { origin { y: 10 } " + kDown + "}";

std::vector<uint32_t> BodiesOf(const v1::Answer& answer) {
  Must(client::StatusOf(answer));
  std::vector<uint32_t> bodies;
  for (const v1::Hit& hit : answer.hits()) bodies.push_back(hit.body());
  return bodies;
}

// Such as "HIT 9 1".
std::vector<std::string> EventsOf(const v1::Changes& changes) {
  std::vector<std::string> events;
  for (const v1::Event& event : changes.events()) {
    events.push_back(absl::StrCat(v1::EventKind_Name(event.kind()).substr(sizeof("EVENT_KIND")),
                                  " ", event.id(), " ", event.other_id()));
  }
  return events;
}

class GameplayTest : public ServerFixture {
 protected:
  v1::StepResponse Step(const std::string& text) {
    v1::StepResponse reply = Must(Call<v1::StepRequest>("world: 'w' " + text));
    for (const v1::BatchResult& result : reply.results()) Must(client::StatusOf(result));
    return reply;
  }

  v1::Answer Ask(const std::string& query) {
    return Must(Call<v1::QueryRequest>("world: 'w' queries {" + query + "}")).answers(0);
  }

  v1::Body Body(uint32_t id) { return Must(client_.GetBody("w", id)).body(); }
};

TEST_F(GameplayTest, QueriesSeeTheRequestsEditsAndTicksAndChangeNothing) {
  const v1::Version before = Version();
  const v1::StepResponse asked = Step("queries {" + kRayOnCube + "}");
  EXPECT_NEAR(asked.answers(0).hits(0).distance(), 9, 1e-5);
  EXPECT_TRUE(Equals(asked.version(), before.DebugString()));
  EXPECT_TRUE(Equals(asked.changes(), ""));

  const std::string query = "queries {" + kRayOnCube + "}";
  const auto raised =
      Step("batches { commands { teleport { id: 2 position { y: 3.5 } } } }" + query);
  EXPECT_NEAR(raised.answers(0).hits(0).distance(), 6, 1e-5);
  const auto fallen = Step("ticks: 30 " + query);
  EXPECT_NEAR(fallen.answers(0).hits(0).point().y(), Body(2).position().y() + 0.5, 1e-5);
  const auto read = Must(Call<v1::QueryRequest>("world: 'w' " + query));
  EXPECT_TRUE(Equals(read.version(), fallen.version().DebugString()));
  EXPECT_TRUE(Equals(read.answers(0), fallen.answers(0).DebugString()));
}

TEST_F(GameplayTest, ARealTimeStreamAnswersAsOfItsReply) {
  Must(Apply("set_velocity { id: 4 linear_velocity { y: -0.001 } }"));
  Must(Call<v1::UpdateWorldRequest>("world: 'w' clock: CLOCK_REAL_TIME"));
  client::StepStream stream = client_.OpenStepStream();
  for (int i = 0; i < 3; ++i) {
    const auto reply = Must(stream.Step(Parse<v1::StepRequest>(
        "world: 'w' report: REPORT_FULL queries { ray { origin { x: -5 y: 10 } " + kDown + "} }")));
    EXPECT_NEAR(reply.answers(0).hits(0).point().y(), reply.changes().bodies().positions(10) + 0.5,
                3e-6);
  }
  EXPECT_THAT(BodiesOf(Ask(kRayOnCube)), ElementsAre(2));
}

TEST_F(GameplayTest, AHitNamesItsBodyPartAndMaterial) {
  Must(Apply(R"(create_shape { id: 9 compound {
    children { sphere { radius: 1 } }
    children { cylinder { radius: 1 half_height: 2 } position { x: 4 } material { id: 8 } } } })"));
  Must(
      Apply("create_body { id: 9 shape: 9 motion: MOTION_STATIC position { z: 20 } tag: 6 "
            "material: 7 }"));
  const v1::Hit hit = Ask("ray { origin { x: 4 y: 10 z: 20 } " + kDown + "}").hits(0);
  EXPECT_THAT((std::vector<uint64_t>{hit.body(), hit.part(), hit.tag(), hit.material()}),
              ElementsAre(9, 1, 6, 8));
  EXPECT_NEAR(hit.distance(), 8, 1e-4);
  EXPECT_NEAR(hit.point().z(), 20, 1e-4);
  EXPECT_NEAR(hit.normal().y(), 1, 1e-4);
  EXPECT_EQ(Ask("ray { origin { y: 10 z: 20 } " + kDown + "}").hits(0).material(), 7);
}

TEST_F(GameplayTest, EveryKindOfQuery) {
  EXPECT_NEAR(Ask("cast { shape: 3 position { y: 10 } " + kDown + "}").hits(0).distance(), 8.75,
              1e-3);
  const std::string lying =
      "inline_shape { capsule { radius: 0.5 half_height: 2 } } rotation { z: 1 w: 1 } ";
  EXPECT_NEAR(Ask("cast { position { y: 10 } " + lying + kDown + "}").hits(0).distance(), 8.5,
              1e-3);
  EXPECT_THAT(BodiesOf(Ask("overlap { position { x: 3 y: 2 } " + lying + "}")), ElementsAre(3));
  EXPECT_NEAR(Ask("overlap { shape: 3 position { y: 1.15 } }").hits(0).distance(), -0.1, 1e-4);
  EXPECT_THAT(BodiesOf(Ask("closest { point { y: 2 } max_distance: 3 } max_hits: 9")),
              ElementsAre(2, 1));

  const v1::Answer answer = Step("ticks: 20 queries { contacts { id: 2 } }").answers(0);
  double weight = 0;
  for (const v1::Contact& contact : answer.contacts()) {
    EXPECT_EQ(contact.other(), 1);
    EXPECT_NEAR(contact.normal().y(), 1, 1e-4);
    weight += contact.force().y();
  }
  EXPECT_NEAR(weight, 98.1, 0.981);
}

TEST_F(GameplayTest, FiltersChooseBodies) {
  Must(Apply("update_body { body { id: 2 layers: 2 no_collide_group: 5 } }"));
  Must(
      Apply("create_body { id: 8 shape: 2 motion: MOTION_STATIC position { y: 5 } presence: "
            "PRESENCE_SENSOR }"));
  Must(
      Apply("create_body { id: 9 shape: 2 motion: MOTION_KINEMATIC position { y: 3 } presence: "
            "PRESENCE_QUERY_ONLY }"));
  const auto found = [&](const std::string& filter) {
    return BodiesOf(Ask(kRayOnCube + "max_hits: 9 filter {" + filter + "}"));
  };
  EXPECT_THAT(found(""), ElementsAre(9, 2, 1));
  EXPECT_THAT(found("mask: 2"), ElementsAre(2));
  EXPECT_THAT(found("mask: 0"), IsEmpty());
  EXPECT_THAT(found("ignore: [1, 9, 99]"), ElementsAre(2));
  EXPECT_THAT(found("ignore_group: 5"), ElementsAre(9, 1));
  EXPECT_THAT(found("solids: false sensors: true"), ElementsAre(8, 9));
  EXPECT_THAT(found("query_only: false"), ElementsAre(2, 1));
}

TEST_F(GameplayTest, ABadQueryFailsByItself) {
  const std::vector<std::pair<std::string, std::string>> bad = {
      {"", "kind"},
      {"ray { max_distance: 1 }", "ray.direction"},
      {kRayOnCube + "max_hits: 0", "max_hits"},
      {kRayOnCube + "max_hits: 4097", "max_hits"},
      {"overlap {}", "overlap.shape"},
      {"overlap { shape: 77 }", "overlap.shape"},
      {"overlap { inline_shape { id: 1 sphere { radius: 1 } } }", "overlap.inline_shape.id"},
      {"cast { inline_shape { mesh {} } }", "cast.inline_shape"},
      {"contacts { id: 77 }", "contacts.id"},
      {"contacts { id: 2 } max_hits: 2", "max_hits"}};
  auto request = Parse<v1::StepRequest>("world: 'w'");
  for (const auto& [query, field] : bad) {
    ParseInto(query, *request.add_queries());
    ParseInto(kRayOnCube, *request.add_queries());
  }
  v1::Query& newer = *request.add_queries() = Parse<v1::Query>(kRayOnCube);
  v1::Query::GetReflection()->MutableUnknownFields(&newer)->AddVarint(99, 1);
  const v1::StepResponse reply = Must(client_.Call(request));
  for (size_t i = 0; i < bad.size(); ++i) {
    EXPECT_EQ(reply.answers(2 * i).error().field(),
              absl::StrCat("queries[", 2 * i, "].", bad[i].second));
    EXPECT_THAT(BodiesOf(reply.answers(2 * i + 1)), ElementsAre(2));
  }
  EXPECT_THAT(reply.answers().rbegin()->error().message(), HasSubstr("field number 99"));
}

TEST_F(GameplayTest, QueriesAndTheirHitsAreBounded) {
  Must(client_.CreateWorld("rain", RainScene(4096)));
  auto request = Parse<v1::QueryRequest>("world: 'rain'");
  const auto all = Parse<v1::Query>("closest { max_distance: 9999 } max_hits: 4096");
  for (size_t i = 0; i < simulation::kMaxQueries; ++i) *request.add_queries() = all;
  const v1::QueryResponse reply = Must(client_.Call(request));
  ASSERT_EQ(reply.answers_size(), request.queries_size());
  for (int i = 0; i < reply.answers_size(); ++i) {
    EXPECT_EQ(reply.answers(i).hits_size(), i < 4 ? 4096 : 0);
    EXPECT_EQ(client::StatusOf(reply.answers(i)).code(),
              i < 4 ? Code::kOk : Code::kResourceExhausted);
  }
  EXPECT_LT(reply.ByteSizeLong(), 3 << 20);

  request.add_queries();
  EXPECT_TRUE(Refused(client_.Call(request), Code::kResourceExhausted, "queries"));
  auto step = Parse<v1::StepRequest>("world: 'w' ticks: 1");
  *step.mutable_queries() = request.queries();
  EXPECT_TRUE(Refused(client_.Call(step), Code::kResourceExhausted, "queries"));

  auto hulls = Parse<v1::QueryRequest>("world: 'w' queries { overlap { inline_shape {} } }");
  auto& hull =
      *hulls.mutable_queries(0)->mutable_overlap()->mutable_inline_shape()->mutable_convex_hull();
  for (int i = 0; i < 16'385; ++i) hull.add_points();
  EXPECT_TRUE(Refused(client::StatusOf(Must(client_.Call(hulls)).answers(0)),
                      Code::kResourceExhausted, "queries[0].overlap.inline_shape"));
}

TEST_F(GameplayTest, PosesAreSetInBulk) {
  Must(
      Apply("set_poses { ids: [4, 2] positions: [1, 2, 3, 4, 5, 6] rotations: [0, 2, 0, 0, 1, 0, "
            "0, 0] }"));
  EXPECT_TRUE(Equals(Body(4).rotation(), "y: 1"));
  EXPECT_TRUE(Equals(Body(2).position(), "x: 4 y: 5 z: 6"));
  Must(Apply("set_poses { ids: 4 positions: [0, 7, 0] }"));
  EXPECT_TRUE(Equals(Body(4).rotation(), "w: 1"));

  const uint64_t hash = Version().hash();
  const auto refuses = [&](const std::string& fields, const std::string& field,
                           Code code = Code::kInvalidArgument) {
    return Refused(Apply("set_poses {" + fields + "}"), code,
                   "batches[0].commands[0].set_poses." + field);
  };
  EXPECT_TRUE(refuses("ids: 4 positions: [0, 0]", "positions"));
  EXPECT_TRUE(refuses("ids: 4 positions: [0, 0, 0] rotations: [0, 0, 1]", "rotations"));
  EXPECT_TRUE(refuses("ids: [4, 2] positions: [0, 0, 0, 0, nan, 0]", "positions[1].y"));
  EXPECT_TRUE(refuses("ids: 4 positions: [0, 0, 0] rotations: [0, 0, 0, 0]", "rotations[0]"));
  EXPECT_TRUE(refuses("ids: [4, 77] positions: [0, 0, 0, 0, 0, 0]", "ids[1]", Code::kNotFound));
  EXPECT_EQ(Version().hash(), hash);

  v1::Batch many;
  many.add_commands()->mutable_set_poses()->mutable_ids()->Resize(
      simulation::BatchCost::kMaxPoses + 1, 4);
  EXPECT_TRUE(Refused(client_.Apply("w", many), Code::kResourceExhausted, "batches"));
}

TEST_F(GameplayTest, ABlastPushesByItsDistance) {
  const std::string at = "apply_radial_impulse { center { x: -1.5 y: 0.5 } radius: 2 ";
  Must(Apply(at + "impulse: 40 }"));
  EXPECT_NEAR(Body(2).linear_velocity().x(), 2, 1e-4);
  Must(Apply(at + "speed: 3 falloff: 0 }"));
  Must(Apply(at + "speed: 3 mask: 2 }"));
  EXPECT_NEAR(Body(2).linear_velocity().x(), 5, 1e-4);

  v1::Batch many;
  for (size_t i = 0; i <= simulation::BatchCost::kMaxRadialImpulses; ++i)
    many.MergeFrom(BatchOf({at + "}"}));
  EXPECT_TRUE(Refused(client_.Apply("w", many), Code::kResourceExhausted, "batches"));
}

TEST_F(GameplayTest, LocksAndContinuousCollisionReachTheSolver) {
  Must(Apply("create_body { id: 7 shape: 3 position { y: 9 z: 9 } locks { linear_y: true } }"));
  Must(
      Apply("create_body { id: 8 shape: 3 position { x: -3.1 y: 20 } linear_velocity { x: 100 } "
            "continuous: true }"));
  Must(
      Apply("create_body { id: 9 shape: 3 position { x: 3.1 y: 20 } linear_velocity { x: -100 } "
            "continuous: true }"));
  Step("ticks: 10");
  EXPECT_EQ(Body(7).position().y(), 9);
  EXPECT_LT(Body(8).position().x(), Body(9).position().x());
}

TEST_F(GameplayTest, ADroppedBallRaisesItsEventsInOneMergedReply) {
  Must(Apply("update_body { body { id: 1 tag: 11 material: 12 } }"));
  Must(
      Apply("create_body { id: 8 shape: 2 motion: MOTION_STATIC position { z: 9 } presence: "
            "PRESENCE_SENSOR }"));
  Must(Apply(R"(create_body { id: 9 shape: 3 mass: 2 position { y: 2.25 z: 9 } tag: 91 material: 92
                              report_contacts: true report_hit_speed: 3 report_sleep: true })"));
  const v1::Changes changes = Step("ticks: 300 report: REPORT_EVENTS_ONLY").changes();
  EXPECT_THAT(EventsOf(changes),
              testing::UnorderedElementsAre("SENSOR_ENTERED 8 9", "CONTACT_BEGAN 9 1", "HIT 9 1",
                                            "BODY_SLEPT 9 0"));
  for (const v1::Event& event : changes.events()) {
    if (event.kind() != v1::EVENT_KIND_HIT) continue;
    const v1::EventContact& contact = event.contact();
    EXPECT_THAT((std::vector<uint64_t>{event.tag(), event.other_tag(), contact.material(),
                                       contact.other_material()}),
                ElementsAre(91, 11, 92, 12));
    EXPECT_NEAR(contact.speed(), 6.26, 0.2);  // sqrt(2 g h)
    EXPECT_GT(contact.impulse(), 0);
    EXPECT_NEAR(contact.point().z(), 9, 1e-3);
    EXPECT_NEAR(contact.normal().y(), 1, 1e-3);
  }
  EXPECT_THAT(EventsOf(Step("ticks: 1 batches { commands { wake_body { id: 9 } } }").changes()),
              ElementsAre("BODY_WOKE 9 0"));
  EXPECT_THAT(EventsOf(Step("batches { commands { delete_body { id: 9 } } }").changes()),
              testing::UnorderedElementsAre("SENSOR_EXITED 8 9", "CONTACT_ENDED 9 1"));
}

TEST_F(GameplayTest, TheCommandPrintsEvents) {
  const ScratchDirectory directory;
  const Exit exit = RunToEnd({kTaut, "run", directory.Write("drop.json", R"({
    "shapes": [{"id": 1, "box": {"half_extents": {"x": 1, "y": 1, "z": 1}}}],
    "bodies": [{"id": 1, "shape": 1, "motion": "MOTION_STATIC"},
               {"id": 2, "shape": 1, "position": {"y": 3}, "report_hit_speed": 1}]})"),
                              "--ticks", "60"});
  EXPECT_THAT(exit.err, ContainsRegex("tick 2.: hit: id 2, other 1, at .* m/s, .* N s"));
}

TEST_F(GameplayTest, ACharacterIsSteeredAndReported) {
  Must(Apply("create_shape { id: 8 capsule { radius: 0.3 half_height: 0.6 } }"));
  Must(Apply("create_shape { id: 9 capsule { radius: 0.3 half_height: 0.2 } }"));
  Must(Apply("update_body { body { id: 1 material: 12 } }"));
  Must(
      Apply("create_body { id: 9 shape: 8 mass: 80 position { y: 0.9 z: 9 } character { "
            "crouch_shape: 9 } }"));
  const auto steer = [&](const std::string& input, int ticks) {
    const v1::Changes changes =
        Step(absl::StrCat("ticks: ", ticks, " batches { commands { set_character_input { id: 9 ",
                          input, "} } }"))
            .changes();
    EXPECT_EQ(changes.characters_size(), 1);
    return changes.characters().at(0);
  };
  const v1::CharacterState walking = steer("velocity { x: 3 } crouch: true", 30);
  EXPECT_THAT((std::vector<uint32_t>{walking.id(), walking.ground(), walking.ground_material()}),
              ElementsAre(9, 1, 12));
  EXPECT_EQ(walking.footing(), v1::FOOTING_GROUNDED);
  EXPECT_TRUE(walking.crouched());
  EXPECT_NEAR(walking.ground_normal().y(), 1, 1e-4);
  EXPECT_NEAR(Body(9).linear_velocity().x(), 3, 0.01);

  const std::string state = walking.DebugString();
  EXPECT_TRUE(Equals(Must(client_.GetBody("w", 9)).character_state(), state));
  EXPECT_FALSE(Must(client_.GetBody("w", 2)).has_character_state());
  EXPECT_TRUE(Equals(Step("report: REPORT_FULL").changes().characters(0), state));
  const auto watched = Must(client_.WatchWorld("w").Next()).value_or(v1::WatchWorldResponse());
  EXPECT_TRUE(Equals(watched.changes().characters().at(0), state));

  EXPECT_TRUE(Equals(steer("jump_speed: 5", 10), "id: 9 footing: FOOTING_AIRBORNE"));
  EXPECT_TRUE(Refused(Apply("set_character_input { id: 2 }"), Code::kFailedPrecondition,
                      "batches[0].commands[0].set_character_input.id"));
}

}  // namespace
}  // namespace taut::test
