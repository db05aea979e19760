// The API's messages as JSON for scripts and the viewer. docs/cli.md gives the form.
#ifndef TAUT_CLIENT_CLI_JSON_H_
#define TAUT_CLIENT_CLI_JSON_H_

#include <string>

#include "google/protobuf/message.h"
#include "nlohmann/json.hpp"
#include "taut/v1/world.pb.h"

namespace taut::cli {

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

// What --json sets.
void UseJsonOutput();
bool IsJsonOutput();
// A command's result, on standard output: `text` as it is, or `json` as a line.
void PrintResult(const std::string& text, const Json& json);
// The result of a command that leaves a world at `version`. Its text is "<what>: <version>".
void PrintVersion(const std::string& what, const std::string& world, const v1::Version& version);

}  // namespace taut::cli

#endif  // TAUT_CLIENT_CLI_JSON_H_
