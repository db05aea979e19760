#ifndef TAUT_CLIENT_IMPORT_XML_H_
#define TAUT_CLIENT_IMPORT_XML_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "tinyxml.h"

namespace taut::importer {

// On success, `document` has a root element.
absl::Status ParseXml(const std::string& text, TiXmlDocument& document);

// Those with that name, or all. `parent` may be null.
std::vector<TiXmlElement*> ChildrenOf(TiXmlNode* parent, const char* name = nullptr);

// Empty if the element is null, or has no such attribute.
std::string AttributeOf(const TiXmlElement* element, const char* name);

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_XML_H_
