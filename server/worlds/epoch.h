#ifndef TAUT_SERVER_WORLDS_EPOCH_H_
#define TAUT_SERVER_WORLDS_EPOCH_H_

#include <atomic>
#include <chrono>
#include <cstdint>

namespace taut::worlds {

// Epochs count up from the time of day, so that those of a restarted server differ too.
inline uint64_t NewEpoch() {
  static std::atomic<uint64_t> last =
      std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
  return ++last;
}

}  // namespace taut::worlds

#endif  // TAUT_SERVER_WORLDS_EPOCH_H_
