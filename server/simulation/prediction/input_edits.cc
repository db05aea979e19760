#include "server/simulation/prediction/input_edits.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "server/base/errors.h"
#include "server/simulation/codec/message_reader.h"
#include "server/simulation/prediction/wire.h"
#include "taut/character.h"

namespace taut::prediction {
namespace {

// The bits of a form. Those of the four numbers follow.
constexpr uint32_t kOwn = 1, kCharacter = 2, kCrouches = 4, kFirstNumber = 8;
static_assert(kMemberCount<CharacterInput> == 3);

class EditWriter {
 public:
  EditWriter(uint64_t tick, store::v1::InputEdits& out) : tick_(tick), out_(out) {}

  void Add(uint32_t place, const Input& input) {
    out_.add_place_deltas(place - std::exchange(place_, place));
    out_.add_tick_deltas(static_cast<int32_t>(input.tick - std::exchange(tick_, input.tick)));
    out_.add_forms(AddCommand(*input.command) | (input.own ? kOwn : 0));
  }

 private:
  // The solver takes floats, so narrowing them here loses nothing.
  uint32_t AddCommand(const v1::Command& command) {
    const auto input = simulation::Decode<CharacterInput>(command.set_character_input());
    if (!command.has_set_character_input() || !input.ok()) {
      *out_.add_commands() = command;
      return 0;
    }
    const BodyId id = command.set_character_input().id();
    out_.add_character_deltas(static_cast<int32_t>(id - std::exchange(character_, id)));
    uint32_t form = kCharacter | (input->crouch ? kCrouches : 0), bit = kFirstNumber;
    const Vec3& velocity = input->velocity;
    for (const float number : {velocity.x, velocity.y, velocity.z, input->jump_speed}) {
      if (std::bit_cast<uint32_t>(number) != 0) {
        out_.add_numbers(number);
        form |= bit;
      }
      bit <<= 1;
    }
    return form;
  }

  uint64_t tick_;
  store::v1::InputEdits& out_;
  uint32_t place_ = 0;
  BodyId character_ = 0;
};

class EditReader {
 public:
  explicit EditReader(const store::v1::InputEdits& edits) : edits_(edits) {}

  // Null if a column is too short.
  CommandPtr Next(uint32_t form) {
    if ((form & kCharacter) == 0) {
      if (commands_ == edits_.commands_size()) return nullptr;
      return std::make_shared<const v1::Command>(edits_.commands(commands_++));
    }
    if (characters_ == edits_.character_deltas_size()) return nullptr;
    std::array<float, 4> numbers = {};
    for (size_t i = 0; i < numbers.size(); ++i) {
      if ((form & kFirstNumber << i) == 0) continue;
      if (numbers_ == edits_.numbers_size()) return nullptr;
      numbers[i] = edits_.numbers(numbers_++);
    }
    auto command = std::make_shared<v1::Command>();
    v1::CharacterInput& input = *command->mutable_set_character_input();
    input.set_id(character_ += static_cast<uint32_t>(edits_.character_deltas(characters_++)));
    input.mutable_velocity()->set_x(numbers[0]);
    input.mutable_velocity()->set_y(numbers[1]);
    input.mutable_velocity()->set_z(numbers[2]);
    input.set_jump_speed(numbers[3]);
    input.set_crouch((form & kCrouches) != 0);
    return command;
  }

 private:
  const store::v1::InputEdits& edits_;
  int commands_ = 0, characters_ = 0, numbers_ = 0;  // that have been read
  BodyId character_ = 0;
};

}  // namespace

store::v1::InputEdits WriteEdits(std::span<const uint64_t> held, std::span<const Input> inputs,
                                 uint64_t tick) {
  absl::flat_hash_map<uint64_t, uint32_t> places(held.size());
  for (uint32_t place = 0; place < held.size(); ++place) places.emplace(held[place], place);
  store::v1::InputEdits edits;
  EditWriter writer(tick, edits);
  uint32_t next = 0, withdrawn = 0;  // places in `held`
  const auto withdraw_before = [&](size_t end) {
    for (; next < end; ++next) edits.add_withdrawn_deltas(next - std::exchange(withdrawn, next));
  };
  for (uint32_t place = 0; place < inputs.size(); ++place) {
    const auto found = places.find(inputs[place].fingerprint);
    if (found == places.end() || found->second < next) {
      writer.Add(place, inputs[place]);
    } else {
      withdraw_before(found->second);
      ++next;
    }
  }
  withdraw_before(held.size());
  return edits;
}

absl::StatusOr<std::optional<uint64_t>> ApplyEdits(const store::v1::InputEdits& edits,
                                                   uint64_t first_tick, uint64_t tick,
                                                   std::vector<Input>& inputs) {
  const auto misfit = [] { return FieldError("inputs", "do not fit those that it holds"); };
  std::optional<uint64_t> earliest;
  const auto note = [&](uint64_t changed) {
    earliest = std::min(earliest.value_or(changed), changed);
  };
  uint64_t place = 0;
  for (const uint32_t delta : edits.withdrawn_deltas()) {
    place += delta;
    if (place >= inputs.size()) return misfit();
    inputs[place].command = nullptr;
    note(inputs[place].tick);
  }
  std::erase_if(inputs, [](const Input& input) { return input.command == nullptr; });

  const int added = edits.place_deltas_size();
  if (edits.tick_deltas_size() != added || edits.forms_size() != added) return misfit();
  TAUT_RETURN_IF_ERROR(CheckCount("inputs", inputs.size() + added, kMaxHeldInputs, "commands"));
  const uint64_t last_tick = tick + kMaxTicksAhead;
  std::vector<Input> merged;
  EditReader reader(edits);
  auto kept = inputs.begin();
  place = 0;
  for (int i = 0; i < added; ++i) {
    place += edits.place_deltas(i);
    tick += static_cast<int64_t>(edits.tick_deltas(i));
    while (merged.size() < place && kept != inputs.end()) merged.push_back(std::move(*kept++));
    CommandPtr command = reader.Next(edits.forms(i));
    if (merged.size() != place || command == nullptr || tick < first_tick || tick > last_tick)
      return misfit();
    merged.push_back({tick, (edits.forms(i) & kOwn) != 0, std::move(command)});
    note(tick);
  }
  merged.insert(merged.end(), kept, inputs.end());
  inputs = std::move(merged);
  if (!std::ranges::is_sorted(inputs, {}, &Input::tick)) return misfit();
  return earliest;
}

}  // namespace taut::prediction
