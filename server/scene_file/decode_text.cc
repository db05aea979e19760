#include "server/scene_file/decode_text.h"

#include <iconv.h>

#include <array>
#include <cerrno>
#include <cstdint>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"

namespace taut::scene_file {
namespace {

std::optional<std::string> ToUtf8(const char* encoding, std::string& bytes) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<intptr_t>(converter) == -1) return std::nullopt;
  const absl::Cleanup close_converter = [&] { iconv_close(converter); };
  std::string text;
  std::array<char, 1 << 16> block{};
  char* from = bytes.data();
  for (size_t left = bytes.size(); left > 0;) {
    char* to = block.data();
    size_t room = block.size();
    if (iconv(converter, &from, &left, &to, &room) == SIZE_MAX && errno != E2BIG) {
      return std::nullopt;
    }
    text.append(block.data(), to);
  }
  return text;
}

// Every format begins with ASCII, so a zero byte gives UTF-16 away even without a mark.
const char* WideEncoding(absl::string_view bytes) {
  if (bytes.size() < 2) return nullptr;
  if (absl::StartsWith(bytes, "\xFF\xFE") || bytes[1] == '\0') return "UTF-16LE";
  if (absl::StartsWith(bytes, "\xFE\xFF") || bytes[0] == '\0') return "UTF-16BE";
  return nullptr;
}

}  // namespace

std::optional<std::string> DecodeText(std::string bytes) {
  const char* wide = WideEncoding(bytes);
  std::optional<std::string> text = ToUtf8(wide != nullptr ? wide : "UTF-8", bytes);
  constexpr absl::string_view kMark = "\xEF\xBB\xBF";
  if (!text && wide == nullptr) {
    if (absl::StartsWith(bytes, kMark)) bytes.erase(0, kMark.size());
    text = ToUtf8("WINDOWS-1252", bytes);
    if (!text) text = ToUtf8("ISO-8859-1", bytes);  // which has a letter for every byte
  }
  if (!text || absl::StrContains(*text, '\0')) return std::nullopt;
  if (absl::StartsWith(*text, kMark)) text->erase(0, kMark.size());
  return text;
}

}  // namespace taut::scene_file
