#ifndef TAUT_CLIENT_CPP_DECODE_TEXT_H_
#define TAUT_CLIENT_CPP_DECODE_TEXT_H_

#include <optional>
#include <string>

namespace taut::client {

// From UTF-8, UTF-16 or, failing those, Windows-1252, to UTF-8 without a byte order mark. Empty if
// it is not text.
std::optional<std::string> DecodeText(std::string bytes);

}  // namespace taut::client

#endif  // TAUT_CLIENT_CPP_DECODE_TEXT_H_
