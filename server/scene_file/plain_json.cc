#include "server/scene_file/plain_json.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace taut::scene_file {
namespace {

// Of the comment at the start of `text`; 0 if there is none, or if it never ends.
size_t CommentLength(absl::string_view text) {
  if (absl::StartsWith(text, "//")) return std::min(text.find('\n'), text.size());
  if (!absl::StartsWith(text, "/*")) return 0;
  const size_t end = text.find("*/", 2);
  return end == absl::string_view::npos ? 0 : end + 2;
}

size_t StringLength(absl::string_view text) {
  size_t length = 1;
  while (length < text.size() && text[length] != '"') length += text[length] == '\\' ? 2 : 1;
  return std::min(length + 1, text.size());
}

// As Python writes them.
absl::string_view NumberWord(absl::string_view text) {
  for (const absl::string_view word : {"Infinity", "-Infinity", "NaN"}) {
    if (absl::StartsWith(text, word)) return word;
  }
  return "";
}

}  // namespace

std::string ToPlainJson(absl::string_view text) {
  const std::string lines = absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}});
  std::string json;
  json.reserve(lines.size());
  char previous = ',';               // the last character that is not space or in a comment
  size_t comma = std::string::npos;  // its place, if it is a comma that follows a value
  for (absl::string_view rest = lines; !rest.empty();) {
    const char first = rest[0];
    if (const size_t comment = CommentLength(rest); comment > 0 || absl::ascii_isspace(first)) {
      const absl::string_view space = rest.substr(0, std::max<size_t>(comment, 1));
      const size_t breaks = std::count(space.begin(), space.end(), '\n');
      json.append(std::max<size_t>(breaks, 1), breaks > 0 ? '\n' : ' ');
      rest.remove_prefix(space.size());
      continue;
    }
    if (first == '/') return absl::StrCat(json, rest);  // a mistake, at which the parser stops
    if ((first == ']' || first == '}') && comma != std::string::npos) json[comma] = ' ';
    const bool follows_value = !absl::StrContains("[{,:", previous);
    comma = first == ',' && follows_value ? json.size() : std::string::npos;
    previous = first;

    if (const absl::string_view word = NumberWord(rest); !word.empty()) {
      absl::StrAppend(&json, "\"", word, "\"");
      rest.remove_prefix(word.size());
      continue;
    }
    const size_t length = first == '"' ? StringLength(rest) : 1;
    json.append(rest.data(), length);
    rest.remove_prefix(length);
  }
  return json;
}

}  // namespace taut::scene_file
