#ifndef TAUT_SERVER_SIMULATION_SAVE_LITTLE_ENDIAN_H_
#define TAUT_SERVER_SIMULATION_SAVE_LITTLE_ENDIAN_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"

namespace taut::save {

template <typename Number>
void Put(Number value, std::string& bytes) {
  for (size_t i = 0; i < sizeof(Number); ++i) bytes += static_cast<char>(value >> (8 * i));
}

// The caller has checked that there are enough bytes.
template <typename Number>
Number Get(absl::string_view bytes, size_t at) {
  Number value = 0;
  for (size_t i = sizeof(Number); i-- > 0;) {
    value = value << 8 | static_cast<uint8_t>(bytes[at + i]);
  }
  return value;
}

}  // namespace taut::save

#endif  // TAUT_SERVER_SIMULATION_SAVE_LITTLE_ENDIAN_H_
