#ifndef TAUT_SERVER_STORAGE_METADATA_H_
#define TAUT_SERVER_STORAGE_METADATA_H_

#include <cstdint>
#include <string>
#include <utility>

#include "taut/v1/world.pb.h"

namespace taut::storage {

// How a server keeps a world. They are durable, but in no save, hash or revision.
struct Metadata {
  v1::Clock clock = v1::CLOCK_MANUAL;
  uint32_t lease_seconds = 0;
  std::string hold;
  bool operator==(const Metadata&) const = default;
};

// With the default in place of a clock that a request leaves out.
inline Metadata MakeMetadata(v1::Clock clock, uint32_t lease_seconds, std::string hold = "") {
  return {clock == v1::CLOCK_REAL_TIME ? clock : v1::CLOCK_MANUAL, lease_seconds, std::move(hold)};
}

}  // namespace taut::storage

#endif  // TAUT_SERVER_STORAGE_METADATA_H_
