#ifndef TAUT_CLIENT_CPP_JSON_STRUCTURE_H_
#define TAUT_CLIENT_CPP_JSON_STRUCTURE_H_

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/descriptor.h"

namespace taut::client {

// Checks that `json` is strict JSON with the fields, objects and lists of `type`. Errors give the
// line and the field. Protobuf's own parser gives no line, lets the last of two equal keys win,
// flattens nested lists and skips a null in a list.
absl::Status CheckJsonStructure(absl::string_view json, const google::protobuf::Descriptor& type);

}  // namespace taut::client

#endif  // TAUT_CLIENT_CPP_JSON_STRUCTURE_H_
