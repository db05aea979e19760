#include "server/simulation/recording/recorded_frame.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/simulation/codec/encode.h"
#include "server/simulation/codec/encode_values.h"
#include "server/simulation/codec/field_table.h"
#include "server/simulation/recording/reader.h"
#include "taut/limits.h"

namespace taut::recording {
namespace {

Activity ActivityOf(v1::Activity activity) {
  return simulation::DecodeEnum(v1::Activity_IsValid(activity) ? activity : 0, Activity::kAsleep);
}

absl::Status Move(RecordedFrame& frame, const v1::BodyStates& states) {
  const int count = states.ids_size();
  if (states.activities_size() != count || states.positions_size() != 3 * count ||
      states.rotations_size() != 4 * count || states.linear_velocities_size() != 3 * count ||
      states.angular_velocities_size() != 3 * count) {
    return absl::DataLossError("its lists of states differ in length");
  }
  for (int i = 0; i < count; ++i) {
    const auto body = frame.bodies.find(states.ids(i));
    if (body == frame.bodies.end()) {
      return absl::DataLossError(
          absl::StrCat("it moves body ", states.ids(i), ", which is absent"));
    }
    const double* p = &states.positions()[3 * i];
    const float* q = &states.rotations()[4 * i];
    const float* v = &states.linear_velocities()[3 * i];
    const float* w = &states.angular_velocities()[3 * i];
    body->second.state = {.id = states.ids(i),
                          .activity = ActivityOf(states.activities(i)),
                          .position = {p[0], p[1], p[2]},
                          .rotation = {q[0], q[1], q[2], q[3]},
                          .linear_velocity = {v[0], v[1], v[2]},
                          .angular_velocity = {w[0], w[1], w[2]}};
  }
  return absl::OkStatus();
}

// With enough digits to tell any two apart.
std::string Digits(auto first, auto... rest) {
  std::array<char, 32> text{};
  char* const end = std::to_chars(text.data(), text.data() + text.size(), first).ptr;
  std::string result(text.data(), end);
  if constexpr (sizeof...(rest) > 0) absl::StrAppend(&result, " ", Digits(rest...));
  return result;
}

std::string Text(BodyId id) { return Digits(id); }
std::string Text(const Position& p) { return Digits(p.x, p.y, p.z); }
std::string Text(const Vec3& v) { return Digits(v.x, v.y, v.z); }
std::string Text(const Quat& q) { return Digits(q.x, q.y, q.z, q.w); }
std::string Text(Activity activity) {
  if (activity == Activity::kAwake) return "awake";
  return activity == Activity::kAsleep ? "asleep" : "set aside";
}

}  // namespace

v1::BodyInfo InfoOf(const RecordedFrame::Body& body) {
  v1::BodyInfo info;
  v1::Body& whole = *info.mutable_body() = body.definition;
  simulation::Set(body.state.position, whole.mutable_position());
  simulation::Set(body.state.rotation, whole.mutable_rotation());
  simulation::Set(body.state.linear_velocity, whole.mutable_linear_velocity());
  simulation::Set(body.state.angular_velocity, whole.mutable_angular_velocity());
  info.set_activity(simulation::Encode(body.state.activity));
  return info;
}

absl::Status Update(RecordedFrame& frame, const store::v1::RecordedView& view) {
  if (view.changes().full()) frame = {};
  if (view.has_version()) frame.version = view.version();
  if (view.has_tick_rate()) frame.tick_rate = view.tick_rate();
  for (const BodyId id : view.changes().removed_bodies()) frame.bodies.erase(id);
  for (const store::v1::ShownShape& shape : view.shapes()) {
    if (shape.key().size() > Reader::kMaxKeyBytes) return absl::DataLossError("a key is too long");
    frame.shapes[shape.id()] = shape.key();
    if (shape.key().empty()) frame.shapes.erase(shape.id());
  }
  for (const v1::Body& body : view.bodies()) {
    frame.bodies[body.id()].definition = body;
    frame.bodies[body.id()].state.id = body.id();
  }
  if (frame.bodies.size() > limits::kMaxBodies || frame.shapes.size() > limits::kMaxShapes) {
    return absl::DataLossError("it shows more bodies or shapes than a world can hold");
  }
  return Move(frame, view.changes().bodies());
}

std::string Difference(const RecordedFrame& recorded, const World& replayed, BodyId id) {
  const auto shown = recorded.bodies.find(id);
  const absl::StatusOr<BodyInfo> body = replayed.GetBody(id);
  if ((shown != recorded.bodies.end()) != body.ok()) {
    return absl::StrCat("body ", id, " is only in the ", body.ok() ? "replay" : "recording");
  }
  std::string result;
  if (!body.ok()) return result;
  ForEachField<BodyState>([&](const char* field, auto member, const FieldTraits&) {
    const auto& was = shown->second.state.*member;
    const auto& is = body->state.*member;
    if (!result.empty() || was == is) return;
    result = absl::StrCat("body ", id, ": ", field, " is ", Text(was), " in the recording, and ",
                          Text(is), " in the replay");
  });
  return result;
}

std::string FirstDifference(const RecordedFrame& recorded, const World& replayed) {
  std::vector<BodyId> ids = replayed.BodyIds();
  for (const auto& [id, body] : recorded.bodies) ids.push_back(id);
  std::ranges::sort(ids);
  for (const BodyId id : ids) {
    if (std::string found = Difference(recorded, replayed, id); !found.empty()) return found;
  }
  return "";
}

}  // namespace taut::recording
