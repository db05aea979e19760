#include "client/import/obj_lines.h"

#include <algorithm>
#include <initializer_list>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "client/import/errors.h"
#include "client/import/import_limits.h"
#include "client/import/parse_number.h"

namespace taut::importer {
namespace {

bool IsOneOf(absl::string_view word, std::initializer_list<absl::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// About looks, or about curves.
bool IsIrrelevant(absl::string_view keyword) {
  return IsOneOf(keyword, {"vt",       "vn",       "vp",   "vc",         "vw",        "s",
                           "mtllib",   "mg",       "t",    "maplib",     "usemap",    "bevel",
                           "c_interp", "d_interp", "lod",  "shadow_obj", "trace_obj", "ctech",
                           "stech",    "cstype",   "deg",  "bmat",       "step",      "parm",
                           "trim",     "hole",     "scrv", "sp",         "end",       "con"});
}

bool IsBlank(char c) { return c == ' ' || c == '\t'; }

absl::string_view TakeWord(absl::string_view& text) {
  const absl::string_view word = text.substr(0, std::ranges::find_if(text, IsBlank) - text.begin());
  text = absl::StripLeadingAsciiWhitespace(text.substr(word.size()));
  return word;
}

// As any C library prints it: nan, -nan(ind), inf or 1.#QNAN.
bool IsNotFinite(absl::string_view word) {
  if (!absl::ConsumePrefix(&word, "-")) absl::ConsumePrefix(&word, "+");
  return absl::StartsWithIgnoreCase(word, "nan") || absl::StartsWithIgnoreCase(word, "inf") ||
         absl::StartsWith(word, "1.#");
}

}  // namespace

absl::StatusOr<ObjStatement> ObjLines::Next() {
  TakeStatement();
  ObjStatement statement;
  TAUT_RETURN_IF_ERROR(Parse(statement));
  return statement;
}

absl::string_view ObjLines::TakeLine() {
  const auto ends = [](char c) { return c == '\n' || c == '\r'; };
  const absl::string_view line = rest_.substr(0, std::ranges::find_if(rest_, ends) - rest_.begin());
  rest_.remove_prefix(line.size());
  absl::ConsumePrefix(&rest_, "\r");
  absl::ConsumePrefix(&rest_, "\n");
  ++lines_taken_;
  return absl::StripAsciiWhitespace(line);
}

void ObjLines::TakeStatement() {
  line_ = lines_taken_ + 1;
  absl::string_view line = TakeLine();
  statement_.clear();
  if (absl::StartsWith(line, "#")) return;
  // A comment or a name may end in a backslash because it is a Windows path.
  absl::string_view first = line;
  const bool is_numeric = IsOneOf(TakeWord(first), {"v", "vt", "vn", "f", "l", "p"});
  while (is_numeric ? absl::EndsWith(line, "\\") && !absl::StrContains(line, '#')
                    : absl::EndsWith(line, " \\") || absl::EndsWith(line, "\t\\")) {
    line.remove_suffix(1);
    absl::StrAppend(&statement_, absl::StripTrailingAsciiWhitespace(line), " ");
    line = TakeLine();
  }
  absl::StrAppend(&statement_, line);
}

absl::Status ObjLines::Parse(ObjStatement& statement) {
  absl::string_view text = absl::StripAsciiWhitespace(statement_);
  const absl::string_view keyword = TakeWord(text);
  if (keyword == "v" || keyword == "f") {
    // Only a # that begins a word begins a comment, as old Windows programs write NaN as 1.#QNAN.
    for (words_.clear(); !text.empty() && text[0] != '#';) words_.push_back(TakeWord(text));
    return keyword == "v" ? ParseVertex(statement) : ParseFace(statement);
  }
  if (IsOneOf(keyword, {"o", "g", "usemtl"})) {
    if (text.size() > kMaxNameBytes) {
      return OverLimit("a name may have at most ", kMaxNameBytes, " bytes");
    }
    statement.kind = keyword == "o"   ? ObjStatement::kObject
                     : keyword == "g" ? ObjStatement::kGroup
                                      : ObjStatement::kMaterial;
    // A # is part of a name, as in "Material #25".
    statement.name = text;
  } else if (IsOneOf(keyword, {"p", "l", "curv", "curv2"})) {
    statement.kind = ObjStatement::kPointOrLine;
  } else if (keyword == "surf") {
    return Invalid("free-form surfaces cannot be imported; export polygons");
  } else if (!keyword.empty() && !IsIrrelevant(keyword)) {
    // Were it a mistyped vertex, every later index would be off by one.
    return Invalid(Quoted(keyword), " is not an OBJ statement that can be imported");
  }
  return absl::OkStatus();
}

absl::Status ObjLines::ParseVertex(ObjStatement& statement) const {
  statement.kind = ObjStatement::kVertex;
  for (size_t i = 0; i < words_.size(); ++i) {
    double number = 0;
    if (i >= 3 && IsNotFinite(words_[i])) continue;  // scanners give unseen points such a colour
    TAUT_RETURN_IF_ERROR(ParseNumber(words_[i], number));
    if (i < 3) statement.position[i] = number;
  }
  // A weight or a colour may follow.
  if (words_.size() < 3 || words_.size() == 5 || words_.size() > 7) {
    return Invalid("a vertex needs x, y and z, but this has ", words_.size(), " numbers");
  }
  return absl::OkStatus();
}

absl::Status ObjLines::ParseFace(ObjStatement& statement) {
  corners_.clear();
  for (const absl::string_view word : words_) {
    int parts = 0;
    for (const absl::string_view part : absl::StrSplit(word, '/')) {
      int32_t index = 0;
      const bool is_vertex = ++parts == 1;
      if (parts > 3 || ((is_vertex || !part.empty()) && !absl::SimpleAtoi(part, &index))) {
        return Invalid(Quoted(word), " is not a corner, such as 7, -1 or 7/2/5");
      }
      if (is_vertex) corners_.push_back(index);
    }
  }
  if (words_.size() < 3) return Invalid("a face needs 3 corners, but this has ", words_.size());
  statement.kind = ObjStatement::kFace;
  statement.corners = corners_;
  return absl::OkStatus();
}

}  // namespace taut::importer
