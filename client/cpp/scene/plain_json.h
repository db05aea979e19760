#ifndef TAUT_CLIENT_CPP_SCENE_PLAIN_JSON_H_
#define TAUT_CLIENT_CPP_SCENE_PLAIN_JSON_H_

#include <string>

#include "absl/strings/string_view.h"

namespace taut::client {

// Drops comments and trailing commas, quotes a bare Infinity or NaN, and ends each line with LF.
// Everything stays on its line. What is still not JSON is left for the parser to refuse.
std::string ToPlainJson(absl::string_view text);

}  // namespace taut::client

#endif  // TAUT_CLIENT_CPP_SCENE_PLAIN_JSON_H_
