#ifndef TAUT_SERVER_BASE_CLOCK_H_
#define TAUT_SERVER_BASE_CLOCK_H_

#include <chrono>

namespace taut {

using Time = std::chrono::steady_clock::time_point;

inline Time Now() { return std::chrono::steady_clock::now(); }

}  // namespace taut

#endif  // TAUT_SERVER_BASE_CLOCK_H_
