#include "server/scene_file/nearest_name.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace taut::scene_file {
namespace {

constexpr size_t kMaxComparedBytes = 64;

// Levenshtein's.
size_t EditDistance(const std::string& a, const std::string& b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter != b[j - 1])});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

}  // namespace

std::string Folded(absl::string_view name) {
  std::string folded = absl::AsciiStrToLower(name);
  std::erase_if(folded, [](char c) { return c == '_' || c == '-'; });
  return folded;
}

// A name that holds the word, or that the word holds, is nearer than any other: "velocity".
std::string SuggestNearest(const std::string& word, const std::vector<std::string>& names) {
  if (names.empty()) return "";
  const std::string folded = Folded(word.substr(0, kMaxComparedBytes));
  const auto distance = [&](const std::string& name) {
    const std::string other = Folded(name);
    const size_t edits = EditDistance(folded, other);
    const bool related = std::min(folded.size(), other.size()) > 2 &&
                         (absl::StrContains(other, folded) || absl::StrContains(folded, other));
    return std::pair(edits > 1 && !related, edits);
  };
  return absl::StrCat("; the nearest is \"", std::ranges::min(names, {}, distance), "\"");
}

}  // namespace taut::scene_file
