// A command's result, as text or as JSON.
#ifndef TAUT_CLIENT_CLI_OUTPUT_H_
#define TAUT_CLIENT_CLI_OUTPUT_H_

#include <string>
#include "client/json/json.h"
#include "taut/v1/world.pb.h"

namespace taut::cli {

using client::Dump;
using client::Hex;
using client::Json;
using client::ToJson;

// What --json sets.
void UseJsonOutput();
bool IsJsonOutput();
// A command's result, on standard output: `text` as it is, or `json` as a line.
void PrintResult(const std::string& text, const Json& json);
// The result of a command that leaves a world at `version`. Its text is "<what>: <version>".
void PrintVersion(const std::string& what, const std::string& world, const v1::Version& version);

}  // namespace taut::cli

#endif  // TAUT_CLIENT_CLI_OUTPUT_H_
