// Damaged saves, and hostile ones whose checksums are valid.
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "server/simulation/save/layout.h"
#include "server/simulation/save/save_file.h"
#include "tests/save/every_feature.h"
#include "tests/support/messages.h"
#include "tests/support/saves.h"

namespace taut::test {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using simulation::Simulation;
using store::v1::Moment;
using ::testing::HasSubstr;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInf = std::numeric_limits<double>::infinity();

const std::string& GoodSave() {
  static const std::string bytes = [] {
    Simulation simulation = EveryFeature();
    return Must(save::Save(simulation));
  }();
  return bytes;
}

void ExpectRefusal(const std::string& bytes, Code code, const std::string& reason) {
  const absl::Status status = save::Decode(bytes).status();
  EXPECT_EQ(status.code(), code) << status;
  EXPECT_THAT(std::string(status.message()), HasSubstr(reason));
}

TEST(DamagedSave, IsRefusedWhereverItIsChangedOrCut) {
  const std::string& good = GoodSave();
  for (size_t i = 0; i < good.size(); i += i < 64 ? 1 : 7) {
    const Code code = i < 8 ? Code::kInvalidArgument : Code::kDataLoss;
    std::string changed = good;
    changed[i] = static_cast<char>(changed[i] ^ 1 << i % 8);
    ASSERT_EQ(save::Decode(changed).status().code(), code) << i;
    ASSERT_EQ(save::Decode(good.substr(0, i)).status().code(), code) << i;
  }
  ExpectRefusal("{}", Code::kInvalidArgument, "this is not a Taut save");
  ExpectRefusal(good.substr(0, 100), Code::kDataLoss, "cut off in section 0");
  ExpectRefusal(good + "xy", Code::kDataLoss, "2 bytes follow its end");
}

TEST(DamagedSave, OfANewerFormatSaysSo) {
  ExpectRefusal(Repacked(GoodSave(), [](save::Container& parts) { parts.format_version = 99; }),
                Code::kFailedPrecondition, "has format version 99, and this program reads up to 1");
}

TEST(HostileSave, NeedsItsSectionsWellFormed) {
  using Sections = std::vector<save::Section>;
  const auto expect = [](const std::function<void(Sections&)>& edit, const std::string& reason,
                         Code code = Code::kInvalidArgument) {
    ExpectRefusal(Repacked(GoodSave(), [&](save::Container& c) { edit(c.sections); }), code,
                  reason);
  };
  expect([](Sections& s) { s.clear(); }, "sections: must have one of objects");
  expect([](Sections& s) { s.push_back(s[1]); }, "one of caches for each moment");
  expect([](Sections& s) { s.push_back({"\1NEW"}); }, "\"\\x01NEW\" is not a known kind");
  expect([](Sections& s) { s[0].bytes = ""; }, "present: is required");
  expect([](Sections& s) { s[0].bytes.remove_suffix(1); }, "is malformed");
  expect([](Sections& s) { s[0].bytes = "\x78\1"; }, "field number 15 of taut.store.v1.Save");
  expect([](Sections& s) { s[1].bytes.remove_suffix(1); }, "sleepers: is cut off");
  expect([](Sections& s) { s[1].bytes = "\xff\xff\xff\xff"; }, "caches.groups[0].id: is cut off");
  expect([](Sections& s) { s[2].bytes = ""; }, "present.shapes[0].kind: needs one of");
  expect([](Sections& s) { s.resize(5); }, "content: the save has no such shape");
}

TEST(HostileSave, CannotSwellInMemory) {
  const std::string bytes = WithObjects(GoodSave(), [](store::v1::Save& objects) {
    for (int i = 0; i < 100'000; ++i) objects.mutable_present()->mutable_prefabs(0)->add_bodies();
  });
  ExpectRefusal(bytes, Code::kResourceExhausted, "far more objects than its size can hold");
}

TEST(HostileSave, IsRefusedWithTheField) {
  const auto expect = [](const std::string& field, const std::function<void(Moment&)>& edit,
                         Code code = Code::kInvalidArgument) {
    const std::string bytes = WithObjects(
        GoodSave(), [&](store::v1::Save& objects) { edit(*objects.mutable_present()); });
    EXPECT_TRUE(Refused(save::Decode(bytes), code, "present." + field));
  };
  const auto hull = [](Moment& m) { return m.mutable_bodies(3)->mutable_body(); };
  expect(
      "hash", [&](Moment& m) { hull(m)->set_friction(0.7); }, Code::kDataLoss);
  expect("tick", [](Moment& m) { m.set_tick(~uint64_t{0}); });
  expect("settings.substeps", [](Moment& m) { m.mutable_settings()->set_substeps(1 << 30); });
  expect("next_ids", [](Moment& m) { m.mutable_next_ids()->set_group(5); });
  expect("shapes[10].id", [](Moment& m) { m.mutable_next_ids()->set_shape(kFirstAssignedId); });
  expect("bodies[3].id", [&](Moment& m) { hull(m)->set_id(3); });
  expect("bodies[3].shape", [&](Moment& m) { hull(m)->set_shape(77); });
  expect("bodies[3].position.x", [&](Moment& m) { hull(m)->mutable_position()->set_x(kNan); });
  expect("bodies[3].rotation", [&](Moment& m) { hull(m)->mutable_rotation()->set_w(3); });
  expect("bodies[3].target", [](Moment& m) { m.mutable_bodies(3)->mutable_target(); });
  expect("bodies[0].activity",
         [](Moment& m) { m.mutable_bodies(0)->set_activity(v1::ACTIVITY_AWAKE); });
  expect("characters", [](Moment& m) { m.clear_characters(); });
  expect("constraints[0].body_b",
         [](Moment& m) { m.mutable_constraints(0)->mutable_constraint()->set_body_b(kFloor); });
  expect("constraints[1].broken", [](Moment& m) { m.mutable_constraints(1)->set_broken(true); });
  expect("touches[0].body_b", [](Moment& m) { m.mutable_touches(0)->set_body_b(777); });
  expect("caches", [](Moment& m) { m.mutable_constraints()->RemoveLast(); });
  expect("caches.bodies[3].center", [&](Moment& m) { hull(m)->mutable_position()->set_x(1); });
  expect("caches.bodies[1].shelf",
         [](Moment& m) { m.mutable_bodies(1)->set_activity(v1::ACTIVITY_SET_ASIDE); });
  expect("prefabs[0].first_shape", [](Moment& m) { m.mutable_prefabs(0)->set_shape_count(9); });
  expect("prefabs[0].centers_of_mass",
         [](Moment& m) { m.mutable_prefabs(0)->clear_centers_of_mass(); });
  expect("instances[1].id", [](Moment& m) { m.mutable_instances(1)->clear_departed_bodies(); });
  expect("instances[1].id_base", [](Moment& m) { m.mutable_instances(1)->set_id(1001); });
}

// One random number in a message, at any depth, becomes an awkward one.
void Mutate(Message& message, std::mt19937& random) {
  constexpr std::array kReals = {0.0, -1.0, 1e-30, 0.7,  3.0,  9e3,
                                 1e6, 9e9,  -9e11, 3e38, kInf, kNan};
  constexpr std::array<uint32_t, 10> kWholes = {0, 1, 2, 4, 8, 9, 13, 16, kFirstAssignedId, ~0U};
  const auto& reflection = *message.GetReflection();
  const auto& type = *message.GetDescriptor();
  if (type.field_count() == 0) return;
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  fields.push_back(type.field(static_cast<int>(random() % type.field_count())));
  const FieldDescriptor* field = fields[random() % fields.size()];
  const uint32_t whole = kWholes[random() % kWholes.size()];
  if (field->is_repeated()) {
    const int size = reflection.FieldSize(message, field);
    if (size == 0) return;
    if (field->message_type() == nullptr) return reflection.RemoveLast(&message, field);
    const int index = static_cast<int>(random() % size);
    return Mutate(*reflection.MutableRepeatedMessage(&message, field, index), random);
  }
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return Mutate(*reflection.MutableMessage(&message, field), random);
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return reflection.SetDouble(&message, field, kReals[random() % kReals.size()]);
    case FieldDescriptor::CPPTYPE_UINT32:
      return reflection.SetUInt32(&message, field, whole);
    case FieldDescriptor::CPPTYPE_ENUM:
      return reflection.SetEnumValue(&message, field, static_cast<int>(random() % 5));
    case FieldDescriptor::CPPTYPE_BOOL:
      return reflection.SetBool(&message, field, !reflection.GetBool(message, field));
    default:
      return reflection.ClearField(&message, field);
  }
}

std::string WithMutatedObjects(std::mt19937& random) {
  const std::string bytes = WithObjects(GoodSave(), [&](store::v1::Save& objects) {
    Moment& moment = *objects.mutable_present();
    const int body = static_cast<int>(random() % moment.bodies_size());
    Mutate(random() % 2 == 0 ? static_cast<Message&>(moment) : *moment.mutable_bodies(body),
           random);
  });
  return random() % 3 == 0 ? WithSimulationVersion(bytes, kSimulationVersion - 1) : bytes;
}

std::string WithMutatedCaches(std::mt19937& random) {
  constexpr std::array kFloats = {0.0F, -1.0F, 1e-40F, 9e9F, -9e11F, 3e38F, -3e38F};
  std::string caches;
  return Repacked(GoodSave(), [&](save::Container& parts) {
    caches = std::string(parts.sections[1].bytes);
    const size_t at = random() % (caches.size() - sizeof(float));
    if (random() % 2 == 0) {
      std::memcpy(&caches[at], &kFloats[random() % kFloats.size()], sizeof(float));
    } else {
      caches[at] = static_cast<char>(random() % 2 == 0 ? random() % 6 : random());
    }
    parts.sections[1].bytes = caches;
  });
}

// A forger would put the right hash in, and the refusal names it.
absl::StatusOr<Simulation> LoadForged(const std::string& bytes) {
  absl::StatusOr<Simulation> loaded = save::Load(bytes);
  const std::string message(loaded.status().message());
  if (!absl::StartsWith(message, "present.hash: ")) return loaded;
  return save::Load(WithObjects(bytes, [&](store::v1::Save& objects) {
    objects.mutable_present()->set_hash(std::stoull(message.substr(message.size() - 16), {}, 16));
  }));
}

void ExpectHarmless(Simulation& simulation) {
  const World& world = simulation.world();
  simulation::Report report;
  for (uint64_t tick = 0; tick < 4; ++tick) {
    for (const BodyId id : world.BodyIds()) Must(world.GetContacts(id));
    simulation.Step(report);
    simulation.Apply(PlayAt(79 + tick));
  }
  for (const BodyState& body : world.BodyStates()) {
    const Position& p = body.position;
    const Vec3& v = body.linear_velocity;
    ASSERT_TRUE(std::isfinite(p.x + p.y + p.z + v.x + v.y + v.z + body.rotation.w)) << body.id;
  }
  ASSERT_EQ(world.hash(), world.RecomputeHash());
  Must(save::Save(simulation));
  simulation.Apply(BatchOf({"delete_instance { id: 2000 }", "clear {}"}));
  simulation.Step(report);
}

// --gtest_random_seed=N --gtest_shuffle tries other seeds.
TEST(HostileSave, IsRefusedOrHarmless) {
  constexpr int kTrials = 2000;
  const int first =
      GTEST_FLAG_GET(shuffle) ? kTrials * ::testing::UnitTest::GetInstance()->random_seed() : 0;
  int accepted = 0;
  for (int seed = first; seed < first + kTrials; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    auto loaded =
        LoadForged(seed % 2 == 0 ? WithMutatedObjects(random) : WithMutatedCaches(random));
    if (!loaded.ok()) continue;
    ++accepted;
    ASSERT_NO_FATAL_FAILURE(ExpectHarmless(*loaded));
  }
  EXPECT_GT(accepted, kTrials / 5);
  EXPECT_LT(accepted, kTrials * 4 / 5);
}

}  // namespace
}  // namespace taut::test
