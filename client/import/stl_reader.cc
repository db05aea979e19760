// Reads binary and ASCII STL as one object. Normals are ignored, as the order of corners says it.
#include <array>
#include <cstring>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "client/import/errors.h"
#include "client/import/import_limits.h"
#include "client/import/parse_number.h"
#include "client/import/readers.h"
#include "server/scene_file/decode_text.h"

namespace taut::importer {
namespace {

constexpr size_t kStlHeaderBytes = 84, kFacetBytes = 50;

// Of the last three points.
absl::Status AddFacet(Surface& surface) {
  if (surface.triangles.size() == kMaxTriangles) {
    return OverLimit("a file may have at most ", kMaxTriangles, " triangles");
  }
  const uint32_t end = surface.points.size();
  surface.triangles.push_back({{end - 3, end - 2, end - 1}});
  return absl::OkStatus();
}

absl::Status ReadBinaryStl(absl::string_view bytes, size_t count, Surface& surface) {
  for (size_t i = 0; i < count; ++i) {
    std::array<float, 12> numbers{};
    std::memcpy(numbers.data(), &bytes[kStlHeaderBytes + i * kFacetBytes], sizeof numbers);
    for (size_t at = 3; at < numbers.size(); at += 3) {
      if (!surface.points.emplace_back(numbers[at], numbers[at + 1], numbers[at + 2]).allFinite()) {
        return Invalid("triangle ", i, " is not finite");
      }
    }
    TAUT_RETURN_IF_ERROR(AddFacet(surface));
  }
  return absl::OkStatus();
}

absl::Status ReadStlLine(absl::string_view line, Surface& surface) {
  const std::vector<absl::string_view> words =
      absl::StrSplit(line, absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
  if (words.empty()) return absl::OkStatus();
  const std::string keyword = absl::AsciiStrToLower(words[0]);
  const size_t corners = surface.points.size() - 3 * surface.triangles.size();
  if (keyword == "vertex") {
    if (words.size() != 4 || corners == 3) return Invalid("a facet has 3 vertices of 3 numbers");
    Point& point = surface.points.emplace_back();
    for (int i = 0; i < 3; ++i) TAUT_RETURN_IF_ERROR(ParseNumber(words[i + 1], point[i]));
  } else if (keyword == "endloop") {
    return corners == 3 ? AddFacet(surface) : Invalid("a facet has 3 vertices, not ", corners);
  } else if (keyword != "facet" && keyword != "outer" && keyword != "color" &&
             !absl::StartsWith(keyword, "solid") && !absl::StartsWith(keyword, "end")) {
    return Invalid(Quoted(words[0]), " is not an STL statement");
  }
  return absl::OkStatus();
}

absl::Status ReadAsciiStl(absl::string_view text, Surface& surface) {
  const char line_end = absl::StrContains(text, '\n') ? '\n' : '\r';
  size_t number = 0;
  for (const absl::string_view line : absl::StrSplit(text, line_end)) {
    ++number;
    TAUT_RETURN_IF_ERROR(At(ReadStlLine(line, surface), "line ", number));
  }
  if (surface.points.size() == 3 * surface.triangles.size()) return absl::OkStatus();
  return Invalid("it is cut short in a facet");
}

// A binary file's header may begin with "solid" too, so its size decides. Text in the place of the
// count would claim over 7 GB.
absl::Status ReadEitherStl(absl::string_view bytes, Surface& surface) {
  uint32_t count = 0;
  if (bytes.size() >= kStlHeaderBytes) std::memcpy(&count, &bytes[80], sizeof count);
  const size_t size = kStlHeaderBytes + count * kFacetBytes;
  if (size == bytes.size()) return ReadBinaryStl(bytes, count, surface);
  const std::optional<std::string> text = scene_file::DecodeText(bytes);
  if (text && absl::StartsWithIgnoreCase(absl::StripLeadingAsciiWhitespace(*text), "solid")) {
    return ReadAsciiStl(*text, surface);
  }
  if (size < bytes.size() && bytes.size() - size < kFacetBytes) {  // padding
    return ReadBinaryStl(bytes, count, surface);
  }
  return Invalid("it is not ASCII STL, and as binary STL with ", count, " triangles it would have ",
                 size, " bytes, not ", bytes.size());
}

}  // namespace

absl::StatusOr<Model> ReadStl(absl::string_view bytes) {
  Model model;
  TAUT_RETURN_IF_ERROR(ReadEitherStl(bytes, model.surfaces.emplace_back()));
  model.objects.emplace_back();
  return model;
}

}  // namespace taut::importer
