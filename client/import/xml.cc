#include "client/import/xml.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "client/import/errors.h"
#include "client/import/import_limits.h"

namespace taut::importer {
namespace {

// TinyXML recurses for each level. Returns where the tag that `text` begins with ends.
size_t SkipTag(absl::string_view text, int& depth) {
  if (absl::StartsWith(text, "<!--")) return text.find("-->", 4);
  if (absl::StartsWith(text, "<![CDATA[")) return text.find("]]>");
  if (absl::StartsWith(text, "</")) depth = std::max(depth - 1, 0);
  if (text.size() < 2 || absl::StrContains("/!?", text[1])) return text.find('>');
  size_t at = text.find_first_of("\"'>");
  while (at != absl::string_view::npos && text[at] != '>') {
    at = text.find(text[at], at + 1);
    if (at != absl::string_view::npos) at = text.find_first_of("\"'>", at + 1);
  }
  if (at == absl::string_view::npos || text[at - 1] != '/') ++depth;
  return at;
}

}  // namespace

absl::Status ParseXml(const std::string& text, TiXmlDocument& document) {
  if (text.size() > kMaxXmlBytes)
    return OverLimit("an XML file may have at most ", kMaxXmlBytes >> 20, " MiB");
  int depth = 0;
  for (size_t at = text.find('<'); at != std::string::npos;) {
    const size_t length = SkipTag(absl::string_view(text).substr(at), depth);
    if (depth > kMaxXmlDepth)
      return OverLimit("its elements may nest at most ", kMaxXmlDepth, " deep");
    at = length == absl::string_view::npos ? length : text.find('<', at + length);
  }
  document.Parse(text.c_str(), nullptr, TIXML_ENCODING_UTF8);
  if (document.Error()) {
    return Invalid(document.ErrorRow() > 0 ? absl::StrCat("line ", document.ErrorRow(), ": ") : "",
                   "it is not XML: ", document.ErrorDesc());
  }
  return document.RootElement() == nullptr ? Invalid("it has no XML element") : absl::OkStatus();
}

std::vector<TiXmlElement*> ChildrenOf(TiXmlNode* parent, const char* name) {
  std::vector<TiXmlElement*> children;
  if (parent == nullptr) return children;
  for (TiXmlElement* child = parent->FirstChildElement(); child != nullptr;
       child = child->NextSiblingElement()) {
    if (name == nullptr || child->ValueStr() == name) children.push_back(child);
  }
  return children;
}

std::string AttributeOf(const TiXmlElement* element, const char* name) {
  const char* value = element == nullptr ? nullptr : element->Attribute(name);
  return value == nullptr ? "" : value;
}

}  // namespace taut::importer
