#ifndef TAUT_SERVER_SCENE_FILE_DECODE_TEXT_H_
#define TAUT_SERVER_SCENE_FILE_DECODE_TEXT_H_

#include <optional>
#include <string>
#include "absl/strings/string_view.h"

namespace taut::scene_file {

// From UTF-8, UTF-16 or, failing those, Windows-1252, to UTF-8 without a byte order mark. Empty if
// it is not text.
std::optional<std::string> DecodeText(absl::string_view bytes);

}  // namespace taut::scene_file

#endif  // TAUT_SERVER_SCENE_FILE_DECODE_TEXT_H_
