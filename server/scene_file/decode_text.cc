#include "server/scene_file/decode_text.h"
#include <uniconv.h>
#include <cstdlib>
#include <memory>
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"

namespace taut::scene_file {
namespace {

// Empty unless the bytes are valid in this encoding, and give no NUL.
std::optional<std::string> DecodeAs(const char* encoding, absl::string_view bytes) {
  size_t size = 0;
  const std::unique_ptr<uint8_t, decltype(&std::free)> utf8(
      u8_conv_from_encoding(encoding, iconveh_error, bytes.data(), bytes.size(), nullptr, nullptr,
                            &size),
      std::free);
  if (utf8 == nullptr) return std::nullopt;
  const absl::string_view text(reinterpret_cast<const char*>(utf8.get()), size);
  return absl::StrContains(text, '\0') ? std::nullopt : std::optional(std::string(text));
}

}  // namespace

std::optional<std::string> DecodeText(absl::string_view bytes) {
  absl::ConsumePrefix(&bytes, "\xEF\xBB\xBF");
  // ISO 8859-1 has a letter for the five bytes that Windows-1252 lacks.
  for (const char* encoding : {"UTF-8", "WINDOWS-1252", "ISO-8859-1"}) {
    if (auto text = DecodeAs(encoding, bytes)) return text;
  }
  // The wrong byte order decodes too, but every format that is read begins with ASCII.
  for (const char* encoding : {"UTF-16", "UTF-16BE"}) {
    if (auto text = DecodeAs(encoding, bytes); text && absl::ascii_isascii((*text)[0])) return text;
  }
  return std::nullopt;
}

}  // namespace taut::scene_file
