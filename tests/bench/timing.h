#ifndef TAUT_TESTS_BENCH_TIMING_H_
#define TAUT_TESTS_BENCH_TIMING_H_

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <numeric>
#include <vector>

namespace taut::testing {

inline double SecondsNow() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

double Milliseconds(auto&& work) {
  const double start = SecondsNow();
  work();
  return 1000 * (SecondsNow() - start);
}

// The least of the values that `percent` of them do not exceed.
inline double Percentile(std::vector<double> values, size_t percent) {
  std::ranges::sort(values);
  return values[(values.size() * percent + 99) / 100 - 1];
}

inline double Median(const std::vector<double>& values) { return Percentile(values, 50); }

inline double Mean(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

}  // namespace taut::testing

#endif  // TAUT_TESTS_BENCH_TIMING_H_
