// The field lists agree with the messages, and reach the hash and the renumbering of ids.
#include <functional>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "google/protobuf/util/message_differencer.h"
#include "server/simulation/codec/message_reader.h"
#include "server/simulation/codec/message_writer.h"
#include "server/simulation/prefabs/compiled_prefab.h"
#include "server/simulation/prefabs/renumber.h"
#include "solver/state/object_hash.h"
#include "taut/embed/hash.h"
#include "tests/support/messages.h"

namespace taut::test {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using simulation::Decode;
using simulation::EncodeAs;

// Gives a field that is not a message another value.
void Change(Message& message, const FieldDescriptor* field) {
  const auto& reflection = *message.GetReflection();
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_BOOL:
      return reflection.SetBool(&message, field, !reflection.GetBool(message, field));
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return reflection.SetDouble(&message, field, 0.123);
    case FieldDescriptor::CPPTYPE_INT32:
      return reflection.SetInt32(&message, field, 77);
    case FieldDescriptor::CPPTYPE_UINT32:
      return reflection.SetUInt32(&message, field, 77);
    case FieldDescriptor::CPPTYPE_UINT64:
      return reflection.SetUInt64(&message, field, 77);
    case FieldDescriptor::CPPTYPE_ENUM:
      return reflection.SetEnumValue(&message, field, field->enum_type()->value_count() - 1);
    default:
      return reflection.SetString(&message, field, "changed");
  }
}

// Changes each field at any depth in turn, calls `check` with its path, and changes it back.
void ForEachChange(Message& message, const std::function<void(const std::string&)>& check,
                   const std::string& path = "") {
  const std::string original = message.SerializeAsString();
  for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
    const FieldDescriptor* field = message.GetDescriptor()->field(i);
    const auto& reflection = *message.GetReflection();
    if (field->message_type() != nullptr) {
      ForEachChange(field->is_repeated() ? *reflection.AddMessage(&message, field)
                                         : *reflection.MutableMessage(&message, field),
                    check, path + field->name() + ".");
    } else if (field->is_repeated()) {
      field->cpp_type() == FieldDescriptor::CPPTYPE_DOUBLE
          ? reflection.AddDouble(&message, field, 0.123)
          : reflection.AddUInt32(&message, field, 77);
      check(path + field->name());
    } else {
      Change(message, field);
      check(path + field->name());
    }
    message.ParseFromString(original);
  }
}

// The fields of the message that do not come back from its struct.
template <typename Proto, typename T>
std::vector<std::string> LostFields(const T& value) {
  std::vector<std::string> lost;
  auto message = EncodeAs<Proto>(value);
  ForEachChange(message, [&](const std::string& path) {
    // What is left out may come back as its default.
    const auto back = EncodeAs<Proto>(Must(Decode<T>(message)));
    google::protobuf::util::MessageDifferencer differencer;
    differencer.set_scope(google::protobuf::util::MessageDifferencer::PARTIAL);
    if (!differencer.Compare(message, back)) lost.push_back(path);
  });
  return lost;
}

TEST(FieldLists, HoldEveryFieldOfTheirMessages) {
  using testing::ElementsAre;
  using testing::IsEmpty;
  EXPECT_THAT(LostFields<v1::Body>(BodyDef{.properties = {.character = CharacterProperties{}}}),
              IsEmpty());
  EXPECT_THAT(LostFields<v1::CharacterState>(CharacterState{.footing = Footing::kGrounded}),
              IsEmpty());
  EXPECT_THAT(LostFields<v1::ConstraintState>(ConstraintState{}), IsEmpty());
  EXPECT_THAT(LostFields<v1::Group>(GroupDef{}), IsEmpty());
  EXPECT_THAT(LostFields<v1::GroupState>(GroupState{}), IsEmpty());
  EXPECT_THAT(LostFields<v1::MassProperties>(MassProperties{}), IsEmpty());
  EXPECT_THAT(LostFields<v1::Material>(Material{}), IsEmpty());
  EXPECT_THAT(LostFields<v1::OptimizeInertia>(InertiaOptimization{}), IsEmpty());
  EXPECT_THAT(LostFields<v1::OptimizeMass>(MassOptimization{}), IsEmpty());
  EXPECT_THAT(LostFields<v1::RadialImpulse>(RadialImpulse{}), IsEmpty());
  EXPECT_THAT(LostFields<v1::Spawn>(simulation::SpawnDef{}), IsEmpty());
  // The command takes the first, and the second only chooses defaults.
  EXPECT_THAT(LostFields<v1::CharacterInput>(CharacterInput{}), ElementsAre("id"));
  EXPECT_THAT(LostFields<v1::WorldSettings>(WorldSettings{}), ElementsAre("preset"));
}

TEST(FieldLists, PutEveryPropertyOfABodyInItsHash) {
  const BodyDef original{.id = 1, .properties = {.character = CharacterProperties{}}};
  const uint64_t hash = HashBodyDefinition(original.id, original.properties);
  std::vector<std::string> left_out;
  auto message = EncodeAs<v1::Body>(original);
  ForEachChange(message, [&](const std::string& path) {
    const BodyDef def = Must(Decode<BodyDef>(message));
    if (HashBodyDefinition(def.id, def.properties) == hash) left_out.push_back(path);
  });
  // Those are state, which HashBody adds.
  EXPECT_THAT(left_out, testing::Each(testing::MatchesRegex(
                            "(position|rotation|(linear|angular)_velocity)\\.[xyzw]|asleep")));
}

struct Before {
  float old = 1;

  static constexpr void ListFields(auto& field) { field("old", &Before::old); }
};

struct After {
  float old = 1;
  float first = 2, second = 2;

  static constexpr void ListFields(auto& field) {
    field("old", &After::old);
    field("first", &After::first, {.hashed_if_set = true});
    field("second", &After::second, {.hashed_if_set = true});
  }
};

TEST(FieldLists, AnAddedFieldChangesOnlyTheHashesOfWhatSetsIt) {
  const auto hash = [](const auto& value) { return Hasher(0).Add(value).value(); };
  EXPECT_EQ(hash(After{.old = 5}), hash(Before{.old = 5}));
  EXPECT_NE(hash(After{.first = 0}), hash(After{}));
  EXPECT_NE(hash(After{.first = 3}), hash(After{.first = 4}));
  EXPECT_NE(hash(After{.first = 3}), hash(After{.second = 3}));
}

TEST(FieldLists, LeadToEveryIdAndNoOtherNumber) {
  BodyDef def{.id = 1,
              .properties = {.shape = 2, .material = 3, .character = {{.crouch_shape = 4}}}};
  simulation::Renumber(
      def, [](IdSpace space, uint32_t id) { return id + (space == IdSpace::kShape ? 100 : 10); });
  EXPECT_EQ(def.id, 11);
  EXPECT_EQ(def.properties.shape, 102);
  EXPECT_EQ(def.properties.character->crouch_shape, 104);
  EXPECT_EQ(def.properties.material, 3);
  EXPECT_EQ(def.properties.group, 0);
}

}  // namespace
}  // namespace taut::test
