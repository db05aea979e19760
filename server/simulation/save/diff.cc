#include "server/simulation/save/diff.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "google/protobuf/text_format.h"
#include "server/base/errors.h"
#include "server/simulation/codec/field_table.h"
#include "server/simulation/save/save_file.h"
#include "server/simulation/save/state_codec.h"
#include "taut/embed/float_environment.h"
#include "taut/embed/record.h"

namespace taut::save {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

using simulation::SaveContents;

const char* PresenceText(bool present) { return present ? "present" : "absent"; }

// `index` is -1 unless the field is repeated.
std::string Print(const Message& message, const FieldDescriptor* field, int index) {
  constexpr size_t kLongest = 80;
  std::string text;
  google::protobuf::TextFormat::PrintFieldValueToString(message, field, index, &text);
  return text.size() <= kLongest ? text : text.substr(0, kLongest) + "...";
}

// Such as "body 12". A saved object without an id of its own wraps a message that has it.
std::string NameOf(absl::string_view kind, const Message& item) {
  const google::protobuf::Descriptor& type = *item.GetDescriptor();
  if (&type == v1::BodyPair::descriptor()) {
    const auto& pair = simulation::DownCast<const v1::BodyPair>(item);
    return absl::StrCat(kind, " of bodies ", pair.body_a(), " and ", pair.body_b());
  }
  const FieldDescriptor* id = type.FindFieldByName("id");
  if (id == nullptr) return NameOf(kind, item.GetReflection()->GetMessage(item, type.field(0)));
  return absl::StrCat(kind, " ", item.GetReflection()->GetUInt32(item, id));
}

std::vector<std::pair<std::string, const Message*>> NamedItems(absl::string_view kind,
                                                               const Message& message,
                                                               const char* list) {
  const FieldDescriptor* field = simulation::FindField(message, list);
  std::vector<std::pair<std::string, const Message*>> items;
  for (int i = 0; i < message.GetReflection()->FieldSize(message, field); ++i) {
    const Message& item = message.GetReflection()->GetRepeatedMessage(message, field, i);
    items.emplace_back(NameOf(kind, item), &item);
  }
  return items;
}

class Comparer {
 public:
  explicit Comparer(size_t max_listed) : max_listed_(max_listed) {}

  void Add(absl::string_view object, absl::string_view field, absl::string_view a,
           absl::string_view b) {
    if (diff_.count++ >= max_listed_) return;
    diff_.first.push_back(
        {std::string(object), std::string(field), std::string(a), std::string(b)});
  }

  void Values(absl::string_view object, absl::string_view field, const absl::AlphaNum& a,
              const absl::AlphaNum& b) {
    if (a.Piece() != b.Piece()) Add(object, field, a.Piece(), b.Piece());
  }

  // Every field, at any depth. `path` is empty, or ends in a dot.
  void Messages(absl::string_view object, const Message& a, const Message& b,
                const std::string& path = "") {
    if (a.SerializeAsString() == b.SerializeAsString()) return;
    for (int i = 0; i < a.GetDescriptor()->field_count(); ++i) {
      const FieldDescriptor* field = a.GetDescriptor()->field(i);
      if (field->is_repeated()) {
        Repeated(object, a, b, field, path + field->name());
      } else {
        Single(object, a, b, field, path);
      }
    }
  }

  // Matches the objects in the field `list` by name. The order is A's, then B's.
  void Objects(absl::string_view kind, const Message& a, const Message& b, const char* list) {
    const auto in_b = NamedItems(kind, b, list);
    std::map<std::string, const Message*> unmatched(in_b.begin(), in_b.end());
    for (const auto& [name, item] : NamedItems(kind, a, list)) {
      if (const auto other = unmatched.extract(name)) {
        Messages(name, *item, *other.mapped());
      } else {
        Add(name, "", PresenceText(true), PresenceText(false));
      }
    }
    for (const auto& [name, item] : in_b) {
      if (unmatched.contains(name)) Add(name, "", PresenceText(false), PresenceText(true));
    }
  }

  Diff Take() { return std::move(diff_); }

 private:
  void Single(absl::string_view object, const Message& a, const Message& b,
              const FieldDescriptor* field, const std::string& path) {
    const Reflection& reflection = *a.GetReflection();
    const std::string name = path + field->name();
    const bool in_a = !field->has_presence() || reflection.HasField(a, field);
    const bool in_b = !field->has_presence() || reflection.HasField(b, field);
    if (field->message_type() == nullptr) {
      return Values(object, name, in_a ? Print(a, field, -1) : PresenceText(false),
                    in_b ? Print(b, field, -1) : PresenceText(false));
    }
    const Message& first = reflection.GetMessage(a, field);
    const Message& second = reflection.GetMessage(b, field);
    // A vector that is left out is zero, and its numbers say more than its absence.
    const bool is_vector = field->message_type() == v1::Vec3::descriptor();
    if (in_a != in_b && (!is_vector || first.ByteSizeLong() == second.ByteSizeLong())) {
      return Add(object, name, PresenceText(in_a), PresenceText(in_b));
    }
    // These wrap the API's own message, whose fields users know by their plain names.
    const bool wraps = path.empty() && (name == "body" || name == "constraint" || name == "state");
    Messages(object, first, second, wraps ? path : name + ".");
  }

  void Repeated(absl::string_view object, const Message& a, const Message& b,
                const FieldDescriptor* field, const std::string& name) {
    const Reflection& reflection = *a.GetReflection();
    const int in_a = reflection.FieldSize(a, field), in_b = reflection.FieldSize(b, field);
    Values(object, name + ".count", in_a, in_b);
    for (int i = 0; i < std::min(in_a, in_b); ++i) {
      const std::string item = absl::StrCat(name, "[", i, "]");
      if (field->message_type() == nullptr) {
        Values(object, item, Print(a, field, i), Print(b, field, i));
      } else {
        Messages(object, reflection.GetRepeatedMessage(a, field, i),
                 reflection.GetRepeatedMessage(b, field, i), item + ".");
      }
    }
  }

  size_t max_listed_;
  Diff diff_;
};

// A saved state in the forms that are compared.
struct DiffInput {
  explicit DiffInput(const simulation::SavedState& saved_state) : world(WorldAt(saved_state)) {
    WriteState(
        world, saved_state.prefabs, [](const simulation::ShapePtr&) { return 0U; }, message);
    for (const ShapeId id : world.ShapeIds()) {
      *scene.add_shapes() = simulation::Encode(id, **world.GetShape(id));
    }
  }

  World world;
  store::v1::Moment message;
  v1::Scene scene;  // only its shapes; a large one as its key
};

void CompareObjects(const DiffInput& first, const DiffInput& second, Comparer& comparer) {
  const store::v1::Moment& a = first.message;
  const store::v1::Moment& b = second.message;
  comparer.Messages("settings", a.settings(), b.settings());
  comparer.Objects("shape", first.scene, second.scene, "shapes");
  ForEachField<ObjectRecords>([&](const char* name, auto, const FieldTraits& traits) {
    if (traits.item != nullptr) comparer.Objects(traits.item, a, b, name);
  });
  comparer.Objects("prefab", a, b, "prefabs");
  comparer.Objects("instance", a, b, "instances");
  comparer.Values("world", "tick", a.tick(), b.tick());
  comparer.Messages("world", a.next_ids(), b.next_ids(), "next_ids.");
}

std::string HashOfPast(const SaveContents& contents) {
  if (!contents.past) return PresenceText(false);
  const uint64_t hash = simulation::HashOf(WorldAt(*contents.past), contents.past->prefabs);
  return absl::StrCat(absl::Hex(hash, absl::kZeroPad16));
}

}  // namespace

absl::StatusOr<Diff> Compare(absl::string_view a, absl::string_view b, size_t max_listed) {
  const StandardFloatEnvironment environment;
  const absl::StatusOr<SaveContents> in_a = Decode(a);
  TAUT_RETURN_IF_ERROR(Within("a", in_a.status()));
  const absl::StatusOr<SaveContents> in_b = Decode(b);
  TAUT_RETURN_IF_ERROR(Within("b", in_b.status()));
  const DiffInput first(in_a->present), second(in_b->present);
  Comparer comparer(max_listed);
  CompareObjects(first, second, comparer);
  comparer.Values("save", "simulation_version", in_a->simulation_version, in_b->simulation_version);
  comparer.Values("history", "hash", HashOfPast(*in_a), HashOfPast(*in_b));
  comparer.Messages("inputs", in_a->inputs, in_b->inputs);
  if (in_a->simulation_version == kSimulationVersion &&
      in_b->simulation_version == kSimulationVersion) {
    CompareCaches(first.world, second.world, [&](auto... texts) { comparer.Add(texts...); });
  }
  return comparer.Take();
}

}  // namespace taut::save
