#ifndef TAUT_SERVER_SIMULATION_SAVE_BOUNDED_PARSE_H_
#define TAUT_SERVER_SIMULATION_SAVE_BOUNDED_PARSE_H_

#include <cstddef>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/message.h"

namespace taut::save {

// Two bytes make an empty message, which can take hundreds in memory. No real file comes near this.
inline constexpr size_t kMaxMemoryPerByte = 32;

// Parses a file's bytes. Before it allocates anything it refuses fields and enum numbers that this
// build does not know, and bytes that would swell past kMaxMemoryPerByte.
absl::Status ParseBounded(absl::string_view bytes, google::protobuf::Message& message);

// About what the bytes would take once parsed, with what this build does not know. It stops
// counting past `enough`, and where they are malformed, as a parser does.
size_t MemoryToParse(absl::string_view bytes, const google::protobuf::Descriptor& type,
                     size_t enough);

}  // namespace taut::save

#endif  // TAUT_SERVER_SIMULATION_SAVE_BOUNDED_PARSE_H_
