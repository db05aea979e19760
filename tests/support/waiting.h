#ifndef TAUT_TESTS_SUPPORT_WAITING_H_
#define TAUT_TESTS_SUPPORT_WAITING_H_

#include <chrono>
#include <functional>
#include <thread>

namespace taut::test {

// Far longer than anything takes, so that only a hang reaches it.
inline constexpr std::chrono::seconds kPatience(120);

// Whether `condition` comes true within kPatience.
inline bool Eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

}  // namespace taut::test

#endif  // TAUT_TESTS_SUPPORT_WAITING_H_
