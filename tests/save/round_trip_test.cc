#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/simulation/save/diff.h"
#include "server/simulation/save/export.h"
#include "server/simulation/save/layout.h"
#include "server/simulation/save/save_file.h"
#include "taut/embed/vec.h"
#include "tests/save/every_feature.h"
#include "tests/support/levels.h"
#include "tests/support/messages.h"
#include "tests/support/saves.h"

namespace taut::test {
namespace {

using simulation::Report;
using simulation::Simulation;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::FieldsAre;

void Apply(Simulation& simulation, const v1::Batch& batch,
           const simulation::Uploads& uploads = {}) {
  const v1::BatchResult result = simulation.Apply(batch, 0, uploads);
  ASSERT_FALSE(result.has_error()) << result.error().message();
}

void ExpectSameFuture(Simulation& a, Simulation& b, int ticks, bool with_history) {
  Report first, second;
  for (int i = 0; i < ticks; ++i) {
    a.Step(first);
    b.Step(second);
    ASSERT_EQ(a.version().DebugString(), b.version().DebugString());
    ASSERT_EQ(first.events, second.events);
    ASSERT_EQ(first.groups, second.groups);
    Apply(a, PlayAt(a.world().tick()));
    Apply(b, PlayAt(b.world().tick()));
    ASSERT_TRUE(Must(save::Save(a, with_history)) == Must(save::Save(b, with_history))) << i;
  }
}

TEST(Save, ALoadedWorldContinuesBitForBit) {
  for (const bool with_history : {false, true}) {
    Simulation original = EveryFeature();
    Simulation loaded =
        Must(save::Load(Must(save::Save(original, with_history)), 0, SimdLevel::kScalar));
    EXPECT_EQ(loaded.oldest_tick(), with_history ? original.oldest_tick() : 50);
    EXPECT_EQ(loaded.world().BodyStates(), original.world().BodyStates());
    Report report;
    loaded.Flush(report);
    EXPECT_TRUE(report.bodies.empty() && report.events.empty());
    ExpectSameFuture(original, loaded, 100, with_history);
    EXPECT_TRUE(loaded.world().GetShape(40).ok());  // from the batch that waited
  }
}

TEST(Save, AHistoryCanBeRewoundAfterLoading) {
  Simulation original = EveryFeature();
  Simulation loaded = Must(save::Load(Must(save::Save(original, true))));
  for (Simulation* each : {&original, &loaded}) Must(each->Rewind(Parse<v1::Rewind>("tick: 44")));
  ExpectSameFuture(original, loaded, 10, true);
}

// A kinematic wall drives through 27 sleeping cubes.
TEST(Save, MidContact) {
  auto scene = Parse<v1::Scene>(R"(
    shapes { id: 1 box { half_extents { x: 50 y: 1 z: 50 } } }
    shapes { id: 2 box { half_extents { x: 0.5 y: 0.5 z: 0.5 } } }
    shapes { id: 3 box { half_extents { x: 0.2 y: 2 z: 3 } } }
    bodies { id: 1 shape: 1 motion: MOTION_STATIC position { y: -1 } }
    bodies { id: 2 shape: 3 motion: MOTION_KINEMATIC position { x: -2 y: 2 z: 1 }
             linear_velocity { x: 3 } })");
  for (int i = 0; i < 27; ++i) {
    *scene.add_bodies() = Parse<v1::Body>(absl::StrCat(
        "shape: 2 asleep: true position { x: ", i % 3, " y: ", i / 3 % 3, ".5 z: ", i / 9, " }"));
  }
  Simulation unbroken = Must(Simulation::Create(scene));
  std::vector<Simulation> loaded;
  Report report;
  for (int tick = 0; tick < 150; ++tick) {
    if (tick % 10 == 0) {
      const std::string bytes = Must(save::Save(unbroken));
      for (Simulation& each : loaded) ASSERT_TRUE(Must(save::Save(each)) == bytes) << tick;
      loaded.push_back(Must(save::Load(bytes)));
    }
    unbroken.Step(report);
    for (Simulation& each : loaded) {
      each.Step(report);
      ASSERT_EQ(each.version().hash(), unbroken.version().hash()) << tick;
    }
  }
  EXPECT_GT(Must(unbroken.world().GetBody(kFirstAssignedId)).state.position.x, 3);
}

TEST(Save, StoresEachShapeOnceOrApart) {
  Simulation original = Must(Simulation::Create(SceneOn(GroundMesh(120))));
  const size_t alone = Must(save::Save(original)).size();
  const simulation::ShapePtr mesh = Must(original.world().GetShape(1));
  Must(original.SetHistory(4));
  Report report;
  original.Step(report);
  Apply(original, BatchOf({"create_shape { id: 9 upload: 'again' }"}),
        {{"again", Shape::Create(mesh->def())}});
  const std::string whole = Must(save::Save(original, true));
  EXPECT_LT(whole.size(), alone + 2000);
  int made = 0;
  const auto count = [&](ShapeDef def) { return ++made, Shape::Create(std::move(def)); };
  Must(save::Decode(whole, {.make_shape = count}));
  EXPECT_EQ(made, 1);

  simulation::Uploads apart;
  const std::string light = Must(save::Encode(original.Capture(true)(), {&apart}));
  EXPECT_LT(light.size(), 3000);
  EXPECT_EQ(apart.size(), 1);
  EXPECT_TRUE(Refused(save::Decode(light), Code::kInvalidArgument, "present.shapes[0].upload"));
  const auto find = [&](const std::string& key) { return apart.at(key); };
  EXPECT_TRUE(Must(save::Encode(Must(save::Decode(light, {.find_shape = find})))) == whole);
}

// All that a save holds in every version, but for what follows from rounding.
std::string Lasting(const std::string& bytes) {
  store::v1::Moment moment = ObjectsOf(bytes).present();
  moment.clear_hash();
  // A save from before there was one has the default.
  if (!moment.settings().has_tolerance()) moment.mutable_settings()->set_tolerance(0.01);
  const auto round = [](v1::Vec3& v) {
    v.set_x(std::round(v.x() * 1e5) + 0.0);
    v.set_y(std::round(v.y() * 1e5) + 0.0);
    v.set_z(std::round(v.z() * 1e5) + 0.0);
  };
  for (auto& body : *moment.mutable_bodies()) round(*body.mutable_body()->mutable_position());
  for (auto& constraint : *moment.mutable_constraints()) {
    round(*constraint.mutable_frames()->mutable_a()->mutable_position());
    round(*constraint.mutable_frames()->mutable_b()->mutable_position());
  }
  return moment.DebugString();
}

void ExpectEveryFeature(Simulation& simulation) {
  const World& world = simulation.world();
  EXPECT_EQ(world.tick(), 50);
  // It has a body and a constraint for each kind of joint, and the first release had four fewer.
  EXPECT_THAT(world.counts(), testing::AnyOf(FieldsAre(12, 55, 30, 10), FieldsAre(12, 59, 34, 10)));
  EXPECT_EQ(Must(world.GetBody(kLost)).state.activity, Activity::kSetAside);
  EXPECT_EQ(Must(world.GetBody(kSleeper)).state.activity, Activity::kAsleep);
  EXPECT_TRUE(Must(world.GetConstraintState(kBroken)).broken);
  EXPECT_TRUE(Must(world.GetCharacterState(kWalker)).crouched);
  EXPECT_THAT(simulation.prefabs().BodiesOf(2000), ElementsAre(2001, 2002));
  EXPECT_THAT(simulation.prefabs().GroupsOf(2000), ElementsAre(2001));
  EXPECT_EQ(simulation.history_ticks(), 8);
  EXPECT_EQ(simulation.sources().size(), 2);

  // The sleeper's contact with the floor and its stay in the sensor end once, and only now.
  Report report;
  const auto of_sleeper = [](const Event& e) { return e.id == kSleeper || e.other_id == kSleeper; };
  for (int tick = 0; tick < 10; ++tick) {
    simulation.Step(report);
    EXPECT_EQ(std::ranges::count_if(report.events, of_sleeper), 0);
  }
  EXPECT_TRUE(world.GetShape(40).ok());
  EXPECT_GT(Must(world.GetConstraintState(kMending)).linear_error, 1);  // it is not flung shut
  Apply(simulation, BatchOf({"delete_body { id: 10 }", "delete_instance { id: 2000 }",
                             "spawn { prefab: 1 id_base: 9000 }"}));
  simulation.Flush(report);
  EXPECT_EQ(std::ranges::count_if(report.events, of_sleeper), 2);
}

TEST(Save, OfAnotherSimulationVersionOpensWithEveryObject) {
  Simulation original = EveryFeature();
  const std::string bytes = Must(save::Save(original, true));
  const std::string old = Repacked(bytes, [](save::Container& parts) {
    parts.simulation_version = kSimulationVersion - 1;
    parts.sections[1].bytes = "caches of another layout";
  });
  const simulation::SaveContents contents = Must(save::Decode(old));
  EXPECT_EQ(contents.simulation_version, kSimulationVersion - 1);
  EXPECT_FALSE(contents.past.has_value());
  Simulation loaded = Must(Simulation::Open(contents));
  EXPECT_EQ(Lasting(Must(save::Save(loaded))), Lasting(bytes));
  ExpectEveryFeature(loaded);
}

// A fixture is never changed or removed. A new format or simulation version adds its own.
TEST(Fixtures, DISABLED_WriteThoseOfThisVersion) {
  for (const bool with_history : {false, true}) {
    const std::string path =
        absl::StrCat(TAUT_FIXTURES, "/format", save::kSaveFile.format_version, "_simulation",
                     kSimulationVersion, with_history ? "_history" : "", ".save");
    ASSERT_FALSE(std::filesystem::exists(path)) << path;
    Simulation simulation = EveryFeature();
    std::ofstream(path, std::ios::binary) << Must(save::Save(simulation, with_history));
  }
}

TEST(Fixtures, LoadWhole) {
  int current = 0;
  for (const auto& file : std::filesystem::directory_iterator(TAUT_FIXTURES)) {
    SCOPED_TRACE(file.path());
    std::ifstream stream(file.path(), std::ios::binary);
    const std::string bytes(std::istreambuf_iterator<char>(stream), {});
    Simulation loaded = Must(save::Load(bytes));
    EXPECT_EQ(Lasting(Must(save::Save(loaded))), Lasting(bytes));
    const save::Container parts = Must(save::Unpack(save::kSaveFile, bytes));
    if (parts.format_version == save::kSaveFile.format_version &&
        parts.simulation_version == kSimulationVersion) {
      EXPECT_TRUE(Must(save::Save(loaded, ObjectsOf(bytes).has_past())) == bytes);
      ++current;
    }
    ExpectEveryFeature(loaded);
  }
  EXPECT_EQ(current, 2) << "docs/saves.md says how to add this version's";
}

TEST(Export, HasTheSameObjectsWhereTheyAre) {
  Simulation original = EveryFeature();
  const World& before = original.world();
  simulation::Uploads uploads;
  const v1::Scene scene = save::Export(original.Capture(false)().present, uploads);
  const Simulation created = Must(Simulation::Create(scene));
  const World& after = created.world();
  EXPECT_EQ(scene.settings().max_distance(), 100);
  EXPECT_EQ(after.ShapeIds(), before.ShapeIds());
  EXPECT_EQ(after.GroupIds(), before.GroupIds());
  ASSERT_EQ(after.ConstraintIds(), before.ConstraintIds());
  // The second assigned body was deleted, so the third takes its id.
  EXPECT_THAT(after.IgnoredPairs(), Contains(std::pair(kSleeper, kFirstAssignedId + 1)));

  const std::vector<BodyState> was = before.BodyStates(), is = after.BodyStates();
  ASSERT_EQ(is.size(), was.size());
  for (size_t i = 0; i < was.size(); ++i) {
    if (was[i].id == kLost) continue;
    EXPECT_LT(Length(is[i].position - was[i].position), 1e-9) << was[i].id;
    EXPECT_EQ(is[i].linear_velocity, was[i].id == kPlatform ? Vec3{} : was[i].linear_velocity);
  }
  EXPECT_EQ(Must(after.GetBody(kLost)).state.position.x, 100);
  EXPECT_EQ(Must(after.GetBody(kSleeper)).state.activity, Activity::kAsleep);
  for (const ConstraintId id : before.ConstraintIds()) {
    const ConstraintState a = Must(before.GetConstraintState(id));
    const ConstraintState b = Must(after.GetConstraintState(id));
    EXPECT_EQ(b.enabled, a.enabled);
    EXPECT_LT(Length(b.offset - a.offset) + std::abs(b.angle - a.angle), 1e-4) << id;
  }
}

TEST(Export, GivesALargeShapeAsAnUpload) {
  Simulation original = Must(Simulation::Create(SceneOn(GroundField(300))));
  simulation::Uploads uploads;
  const v1::Scene scene = save::Export(original.Capture(false)().present, uploads);
  EXPECT_TRUE(uploads.contains(scene.shapes(0).upload()));
  EXPECT_EQ(Must(Simulation::Create(scene, 0, std::nullopt, uploads)).version().hash(),
            original.version().hash());
}

save::Diff DiffAfter(const v1::Batch& first, const v1::Batch& second, size_t max_listed = 100) {
  Simulation a = EveryFeature(), b = EveryFeature();
  Apply(a, first);
  Apply(b, second);
  return Must(save::Compare(Must(save::Save(a)), Must(save::Save(b)), max_listed));
}

TEST(Diff, NamesTheObjectAndTheField) {
  EXPECT_EQ(DiffAfter({}, {}).count, 0);
  const auto edits = [](const std::string& x) {
    return BatchOf({"set_velocity { id: 12 linear_velocity { x: " + x + " } }",
                    "update_settings { settings { tau: " + x + " } }",
                    "create_shape { id: 50 sphere { radius: " + x + " } }",
                    "update_constraint { constraint { id: 30 break_force: " + x + " } }"});
  };
  EXPECT_THAT(DiffAfter(edits("0.5"), edits("0.125")).first,
              ElementsAre(FieldsAre("settings", "tau", "0.5", "0.125"),
                          FieldsAre("shape 50", "sphere.radius", "0.5", "0.125"),
                          FieldsAre("body 12", "linear_velocity.x", "0.5", "0.125"),
                          FieldsAre("constraint 30", "break_force", "0.5", "0.125")));
}

TEST(Diff, ListsWhatOneLacksThenCachesAndCountsTheRest) {
  const v1::Batch first = BatchOf({"delete_body { id: 17 }"});
  const v1::Batch second = BatchOf({"create_group { id: 7 name: '\\n' }"});
  const save::Diff diff = DiffAfter(first, second);
  ASSERT_GT(diff.count, 2);
  EXPECT_THAT(diff.first[0], FieldsAre("group 7", "", "absent", "present"));
  EXPECT_THAT(diff.first[1], FieldsAre("body 17", "", "absent", "present"));
  EXPECT_THAT(diff.first, Contains(FieldsAre("pair of bodies 13 and 17", "", "absent", "present")));
  const save::Diff brief = DiffAfter(first, second, 1);
  EXPECT_EQ(brief.first.size(), 1);
  EXPECT_EQ(brief.count, diff.count);
}

TEST(Diff, FindsWhatOnlyTheSolverKeeps) {
  Simulation a = Must(Simulation::Create(SmallScene())), b = Must(Simulation::Create(SmallScene()));
  Report report;
  for (Simulation* each : {&a, &b}) each->Step(report);
  Apply(a, BatchOf({"wake_body { id: 2 }"}));
  Apply(b, BatchOf({"wake_body { id: 4 }"}));
  const std::string bytes = Must(save::Save(a));
  EXPECT_THAT(Must(save::Compare(bytes, Must(save::Save(b)), 9)).first,
              Contains(FieldsAre("body 2", "caches.still_seconds", "0", "0.016666668")));
  EXPECT_TRUE(Refused(save::Compare(bytes, "scene", 9), Code::kInvalidArgument, "b"));
}

}  // namespace
}  // namespace taut::test
