// The process's log, on standard error. Any thread may write to it, and none waits for its reader.
#ifndef TAUT_SERVER_BASE_LOG_H_
#define TAUT_SERVER_BASE_LOG_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace taut::logging {

inline constexpr size_t kMaxLogTextBytes = 2048;  // of a message or a value
// Past either of these, new lines are dropped and counted.
inline constexpr size_t kMaxWaitingLogBytes = 1 << 20;
inline constexpr size_t kMaxWaitingLogLines = 4096;

enum class Level : uint8_t { kDebug, kInfo, kWarn, kError };
enum class LogFormat : uint8_t { kText, kJson };

struct Field {
  const char* key;
  std::variant<std::string, uint64_t> value;  // empty text is left out
};

struct Record {
  Level level = Level::kInfo;
  const char* event = "";  // what programs match; the message is for people
  std::string message;
  std::vector<Field> fields;
};

// One line of ASCII with its newline, whatever bytes the record holds.
std::string FormatRecord(const Record& record, LogFormat format, absl::Time time);

// Comes before any thread logs. Until then it is text, from kInfo up.
void ConfigureLog(LogFormat format, Level least);
bool IsLogged(Level level);
void Log(const Record& record);
// Waits for the lines so far to be written, but not for long if nobody reads them.
void FlushLog();
uint64_t DroppedLogLines();

// For lines that a client can cause at will: lets a burst through, and then one a second.
class RateLimiter {
 public:
  using Clock = std::chrono::steady_clock;
  static constexpr int kBurst = 10;

  // If a line may be written: how many were suppressed since the last.
  std::optional<uint64_t> Admit(Clock::time_point now = Clock::now());

 private:
  std::mutex mutex_;
  Clock::time_point paid_until_;
  uint64_t suppressed_ = 0;
};

}  // namespace taut::logging

#endif  // TAUT_SERVER_BASE_LOG_H_
