#include "client/viewer/controls.h"

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "server/base/errors.h"
#include "server/scene_file/message_reader.h"

namespace taut::viewer {
namespace {

constexpr absl::Duration kDragTimeout = absl::Seconds(3), kRestTimeout = absl::Seconds(3);
constexpr int kMaxDepth = 8;

Json ParseCall(const std::string& body) {
  return Json::parse(body,
                     [](int depth, Json::parse_event_t, Json&) { return depth <= kMaxDepth; });
}

absl::Status ReadField(const Json& given, const char* field, google::protobuf::Message& message) {
  return scene_file::ReadMessage(given.at(field).dump(), message);
}

}  // namespace

absl::StatusOr<std::string> Controls::Call(absl::string_view name, const std::string& body) {
  try {
    return Dispatch(name, ParseCall(body));
  } catch (const Json::exception& error) {
    return absl::InvalidArgumentError(error.what());
  }
}

void Controls::NoticeSilence() {
  if (absl::Now() > last_frame_ + kRestTimeout) source_.Rest();
  if (absl::Now() > last_drag_ + kDragTimeout) source_.Release().IgnoreError();  // it tries again
}

absl::StatusOr<std::string> Controls::Dispatch(absl::string_view name, const Json& given) {
  if (name == "open")
    return Packet().Finish({{"title", title_}, {"autoplay", std::exchange(autoplay_, false)}});
  if (name == "shapes") return PackShapes(source_, given.at("keys"));
  if (name == "frame") {
    FrameRequest request = {given.at("known_layout"), given.at("errors"), given.at("body")};
    TAUT_RETURN_IF_ERROR(ReadField(given, "draw", request.draw));
    absl::StatusOr<std::string> frame = frame_encoder_.Frame(source_, request);
    last_frame_ = absl::Now();
    return frame;
  }
  TAUT_RETURN_IF_ERROR(RunCommand(name, given));
  return Packet().Finish(Json::object());
}

absl::Status Controls::RunCommand(absl::string_view name, const Json& given) {
  if (name == "play") return source_.Play(given.at("playing"));
  if (name == "step") return source_.Step();
  if (name == "back") return source_.Back();
  if (name == "seek") return source_.Seek(given.at("place"));
  if (name == "rewind") return source_.Rewind();
  if (name == "restart") return source_.Restart();
  if (name == "release") return source_.Release();
  if (name == "drag") {
    DragTarget drag = {.body = given.at("body")};
    TAUT_RETURN_IF_ERROR(ReadField(given, "point", drag.point));
    TAUT_RETURN_IF_ERROR(ReadField(given, "target", drag.target));
    last_drag_ = absl::Now();
    return source_.Drag(drag);
  }
  if (name == "quality") {
    v1::UpdateGroup update;
    TAUT_RETURN_IF_ERROR(ReadField(given, "group", *update.mutable_group()));
    for (const auto& field : given.at("group").items()) {
      if (field.key() != "id") update.mutable_update_mask()->add_paths(field.key());
    }
    return source_.UpdateGroup(update);
  }
  return absl::NotFoundError(absl::StrCat("there is no call ", Quote(name)));
}

}  // namespace taut::viewer
