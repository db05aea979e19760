#include "server/simulation/commands/packed_commands.h"

#include <span>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"

namespace taut::simulation {
namespace {

template <typename Number>
std::span<const Number> SpanOf(const google::protobuf::RepeatedField<Number>& numbers) {
  return {numbers.data(), static_cast<size_t>(numbers.size())};
}

absl::Status CheckNumbersEach(absl::string_view field, size_t numbers, size_t each, size_t ids) {
  if (numbers == each * ids) return absl::OkStatus();
  return FieldError(
      field, absl::StrCat("needs ", each, " numbers for each of ", ids, " ids, but has ", numbers));
}

absl::Status CheckVectorsOrNone(absl::string_view field, size_t numbers, size_t ids) {
  return numbers == 0 ? absl::OkStatus() : CheckNumbersEach(field, numbers, 3, ids);
}

Vec3 VectorOrZero(const google::protobuf::RepeatedField<float>& numbers, int index) {
  if (numbers.empty()) return {};
  return {numbers[3 * index], numbers[3 * index + 1], numbers[3 * index + 2]};
}

// Turns an error of the command for one body, such as "impulse.x", into "impulses[7]".
absl::Status ForItem(int index, const absl::Status& status) {
  if (status.ok()) return status;
  std::string field = FieldOf(status);
  field = field.substr(0, field.find('.'));
  if (field.ends_with('y')) field.replace(field.size() - 1, 1, "ie");
  return FieldError(absl::StrCat(field.empty() ? "id" : field, "s[", index, "]"), ReasonOf(status),
                    status.code());
}

}  // namespace

absl::Status SetPoses(const v1::SetPoses& command, World& world) {
  const size_t count = command.ids_size();
  const auto& p = command.positions();
  const auto& q = command.rotations();
  TAUT_RETURN_IF_ERROR(CheckNumbersEach("positions", p.size(), 3, count));
  if (!q.empty()) TAUT_RETURN_IF_ERROR(CheckNumbersEach("rotations", q.size(), 4, count));
  std::vector<Position> positions(count);
  std::vector<Quat> rotations(count);
  for (size_t i = 0; i < count; ++i) {
    positions[i] = {p[3 * i], p[3 * i + 1], p[3 * i + 2]};
    if (!q.empty()) rotations[i] = {q[4 * i], q[4 * i + 1], q[4 * i + 2], q[4 * i + 3]};
  }
  return world.SetPoses(SpanOf(command.ids()), positions, rotations);
}

absl::Status SetVelocities(const v1::SetVelocities& command, World& world) {
  const int count = command.ids_size();
  const auto& linear = command.linear_velocities();
  const auto& angular = command.angular_velocities();
  TAUT_RETURN_IF_ERROR(CheckVectorsOrNone("linear_velocities", linear.size(), count));
  TAUT_RETURN_IF_ERROR(CheckVectorsOrNone("angular_velocities", angular.size(), count));
  for (int i = 0; i < count; ++i) {
    TAUT_RETURN_IF_ERROR(ForItem(
        i, world.SetVelocity(command.ids(i), VectorOrZero(linear, i), VectorOrZero(angular, i))));
  }
  return absl::OkStatus();
}

absl::Status ApplyImpulses(const v1::ApplyImpulses& command, World& world) {
  const int count = command.ids_size();
  const auto& p = command.points();
  TAUT_RETURN_IF_ERROR(CheckVectorsOrNone("impulses", command.impulses_size(), count));
  TAUT_RETURN_IF_ERROR(
      CheckVectorsOrNone("angular_impulses", command.angular_impulses_size(), count));
  TAUT_RETURN_IF_ERROR(CheckVectorsOrNone("points", p.size(), count));
  for (int i = 0; i < count; ++i) {
    Load load = {VectorOrZero(command.impulses(), i), VectorOrZero(command.angular_impulses(), i)};
    if (!p.empty()) load.point = Position{p[3 * i], p[3 * i + 1], p[3 * i + 2]};
    TAUT_RETURN_IF_ERROR(ForItem(i, world.ApplyImpulse(command.ids(i), load)));
  }
  return absl::OkStatus();
}

absl::Status SetServoTargets(const v1::ServoTargets& command, World& world) {
  return world.SetServoTargets(SpanOf(command.ids()), SpanOf(command.targets()),
                               SpanOf(command.velocities()));
}

absl::Status ShedChildren(const v1::ShedChildren& command, World& world) {
  return world.ShedChildren(command.id(), SpanOf(command.children()));
}

}  // namespace taut::simulation
