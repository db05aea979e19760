#include <cfenv>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/strip.h"
#include "client/c/boundary.h"
#include "server/base/errors.h"
#include "server/scene_file/message_reader.h"
#include "server/scene_file/plain_json.h"

namespace taut::c {
namespace {

absl::Status ParseJson(const char* type, const char* json, size_t size, std::string& bytes) {
  TAUT_RETURN_IF_ERROR(CheckNotNull("type", type));
  TAUT_RETURN_IF_ERROR(CheckCount("json", size, kMaxMessageBytes, "bytes"));
  TAUT_ASSIGN_OR_RETURN(text, ViewOf("json", json, size));
  const std::unique_ptr<google::protobuf::Message> message = NewMessage(type);
  if (message == nullptr) {
    return FieldError("type", absl::StrCat(Quote(type), " is not a message that a world takes"));
  }
  // On x86, strtod rounds as the x87 does, which StandardFloatEnvironment leaves alone.
  const absl::Cleanup restore = [mode = std::fegetround()] { std::fesetround(mode); };
  std::fesetround(FE_TONEAREST);
  TAUT_RETURN_IF_ERROR(scene_file::ReadMessage(
      scene_file::ToPlainJson(absl::StripPrefix(text, "\xEF\xBB\xBF")), *message));
  return Serialize(*message, bytes);
}

}  // namespace
}  // namespace taut::c

taut_code taut_parse_json(const char* type, const char* json, size_t size, taut_reply* reply) {
  return taut::c::Answer(
      reply, [&](std::string& bytes) { return taut::c::ParseJson(type, json, size, bytes); });
}
