// Reads JSON into a message. Protobuf's own parser names no line, and misreads some values.
#ifndef TAUT_SERVER_SCENE_FILE_MESSAGE_READER_H_
#define TAUT_SERVER_SCENE_FILE_MESSAGE_READER_H_

#include <cstddef>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/message.h"

namespace taut::scene_file {

// Errors read "line N: <field>: <reason>". It takes no maps, bytes or well-known types.
absl::Status ReadMessage(const std::string& json, google::protobuf::Message& message);

// The line of `field`, such as "bodies[3].mass", or else of the nearest thing that holds it; 0 if
// there is none. It reads `json` into `message` on the way.
size_t FindLine(const std::string& json, absl::string_view field,
                google::protobuf::Message& message);

}  // namespace taut::scene_file

#endif  // TAUT_SERVER_SCENE_FILE_MESSAGE_READER_H_
