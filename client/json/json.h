// The API's messages as JSON for scripts and the viewer. docs/cli.md gives the form.
#ifndef TAUT_CLIENT_JSON_JSON_H_
#define TAUT_CLIENT_JSON_JSON_H_

#include <cstdint>
#include <string>
#include "google/protobuf/message.h"
#include "nlohmann/json.hpp"

namespace taut::client {

using Json = nlohmann::ordered_json;

Json ToJson(const google::protobuf::Message& message);

template <typename Message>
Json ToJson(const google::protobuf::RepeatedPtrField<Message>& messages) {
  Json list = Json::array();
  for (const Message& message : messages) list.push_back(ToJson(message));
  return list;
}

// One line, all in ASCII, so that no name holds a control character.
std::string Dump(const Json& json);

// A hash, as sixteen digits.
std::string Hex(uint64_t hash);

}  // namespace taut::client

#endif  // TAUT_CLIENT_JSON_JSON_H_
