#ifndef TAUT_SERVER_SCENE_FILE_PLAIN_JSON_H_
#define TAUT_SERVER_SCENE_FILE_PLAIN_JSON_H_

#include <string>

#include "absl/strings/string_view.h"

namespace taut::scene_file {

// Drops comments and trailing commas, quotes a bare Infinity or NaN, and ends each line with LF.
// Everything stays on its line. What is still not JSON is left for the parser to refuse.
std::string ToPlainJson(absl::string_view text);

}  // namespace taut::scene_file

#endif  // TAUT_SERVER_SCENE_FILE_PLAIN_JSON_H_
