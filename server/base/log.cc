#include "server/base/log.h"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <condition_variable>
#include <thread>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

namespace taut::logging {
namespace {

constexpr std::chrono::seconds kFlushTimeout(2);
constexpr std::array kLevelNames = {"debug", "info", "warn", "error"};

// The code point of the UTF-8 sequence that `text` begins with, which it consumes. U+FFFD for a
// byte that begins none.
uint32_t TakeCodePoint(absl::string_view& text) {
  constexpr uint32_t kReplacement = 0xFFFD;
  constexpr std::array<uint32_t, 4> kLeast = {0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<unsigned char>(text[0]);
  text.remove_prefix(1);
  if (lead < 0x80) return lead;
  const size_t more = lead >= 0xF0 ? 3 : (lead >= 0xE0 ? 2 : 1);
  if (lead < 0xC0 || lead > 0xF4 || text.size() < more) return kReplacement;
  uint32_t point = lead & (0x3F >> more);
  for (const char next : text.substr(0, more)) {
    if ((next & 0xC0) != 0x80) return kReplacement;
    point = point << 6 | (next & 0x3F);
  }
  if (point < kLeast[more] || point > 0x10FFFF || point >> 11 == 0x1B) return kReplacement;
  text.remove_prefix(more);
  return point;
}

// With JSON's escapes for all but printable ASCII, so that no text can begin a line or steer a
// terminal.
void AppendEscaped(std::string& line, absl::string_view text, bool quoted) {
  const auto append_unit = [&](uint32_t unit) {
    absl::StrAppend(&line, "\\u", absl::Hex(unit, absl::kZeroPad4));
  };
  if (quoted) line += '"';
  for (absl::string_view rest = text.substr(0, kMaxLogTextBytes); !rest.empty();) {
    const uint32_t point = TakeCodePoint(rest);
    if (point >= 0x10000) {
      append_unit(0xD800 + ((point - 0x10000) >> 10));
      append_unit(0xDC00 + (point & 0x3FF));
    } else if (point < ' ' || point > '~') {
      append_unit(point);
    } else {
      if (quoted && (point == '"' || point == '\\')) line += '\\';
      line += static_cast<char>(point);
    }
  }
  if (text.size() > kMaxLogTextBytes) line += "...";
  if (quoted) line += '"';
}

bool IsPlainWord(absl::string_view text) {
  return std::all_of(text.begin(), text.end(), [](char c) {
    return absl::ascii_isgraph(c) && c != '"' && c != '\\' && c != '=';
  });
}

void WriteAll(absl::string_view text) {
  while (!text.empty()) {
    if (const ssize_t size = write(STDERR_FILENO, text.data(), text.size()); size >= 0) {
      text.remove_prefix(size);
    } else if (errno == EAGAIN) {
      pollfd sink{.fd = STDERR_FILENO, .events = POLLOUT};
      poll(&sink, 1, -1);
    } else if (errno != EINTR) {
      return;
    }
  }
}

// Only a pipe can promise that: a file always looks ready, however slow its disk.
bool FitsWithoutWaiting(const std::string& line) {
  struct stat file {};
  pollfd sink{.fd = STDERR_FILENO, .events = POLLOUT};
  return line.size() <= PIPE_BUF && fstat(STDERR_FILENO, &file) == 0 && S_ISFIFO(file.st_mode) &&
         poll(&sink, 1, 0) > 0;
}

class Writer {
 public:
  void Add(const std::string& line) {
    const std::lock_guard lock(mutex_);
    // A line that is written at once survives a SIGKILL.
    if (waiting_.empty() && !writing_ && FitsWithoutWaiting(line)) return WriteAll(line);
    if (!std::exchange(started_, true)) std::thread([this] { Run(); }).detach();
    if (waiting_.size() + line.size() > kMaxWaitingLogBytes) {
      ++dropped_;
      return;
    }
    waiting_ += line;
    changed_.notify_all();
  }

  void Flush() {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, kFlushTimeout, [&] { return waiting_.empty() && !writing_; });
  }

  uint64_t dropped() {
    const std::lock_guard lock(mutex_);
    return dropped_;
  }

  LogFormat format = LogFormat::kText;
  Level least = Level::kInfo;

 private:
  void Run() {
    uint64_t reported = 0;
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [&] { return !waiting_.empty(); });
      std::string lines = std::exchange(waiting_, {});
      const uint64_t lost = dropped_ - std::exchange(reported, dropped_);
      writing_ = true;
      lock.unlock();
      if (lost > 0) {
        lines += FormatRecord(
            {Level::kWarn, "log_dropped", "the log was not read in time", {{"lines", lost}}},
            format, absl::Now());
      }
      WriteAll(lines);
      lock.lock();
      writing_ = false;
      changed_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::string waiting_;
  bool started_ = false, writing_ = false;
  uint64_t dropped_ = 0;
};

// Never destroyed: gRPC's threads outlive main.
Writer& TheWriter() {
  static auto* const writer = new Writer;
  return *writer;
}

}  // namespace

std::string FormatRecord(const Record& record, LogFormat format, absl::Time time) {
  const bool json = format == LogFormat::kJson;
  const std::string stamp = absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", time, absl::UTCTimeZone());
  const char* level = kLevelNames[static_cast<size_t>(record.level)];
  std::string line = json ? absl::StrCat(R"({"time":")", stamp, R"(","level":")", level,
                                         R"(","event":")", record.event, R"(","message":)")
                          : absl::StrCat(stamp, " ", level, " ", record.event, ": ");
  AppendEscaped(line, record.message, json);
  for (const auto& [key, value] : record.fields) {
    const auto* text = std::get_if<std::string>(&value);
    if (text != nullptr && text->empty()) continue;
    absl::StrAppend(&line, json ? ",\"" : " ", key, json ? "\":" : "=");
    if (text != nullptr) {
      AppendEscaped(line, *text, json || !IsPlainWord(*text));
    } else {
      absl::StrAppend(&line, std::get<uint64_t>(value));
    }
  }
  line += json ? "}\n" : "\n";
  return line;
}

void ConfigureLog(LogFormat format, Level least) {
  TheWriter().format = format;
  TheWriter().least = least;
}

bool IsLogged(Level level) { return level >= TheWriter().least; }

void Log(const Record& record) {
  if (!IsLogged(record.level)) return;
  TheWriter().Add(FormatRecord(record, TheWriter().format, absl::Now()));
}

void FlushLog() { TheWriter().Flush(); }

uint64_t DroppedLogLines() { return TheWriter().dropped(); }

std::optional<uint64_t> RateLimiter::Admit(Clock::time_point now) {
  constexpr std::chrono::seconds kCost(1);
  const std::lock_guard lock(mutex_);
  const Clock::time_point paid_until = std::max(paid_until_, now) + kCost;
  if (paid_until > now + kBurst * kCost) {
    ++suppressed_;
    return std::nullopt;
  }
  paid_until_ = paid_until;
  return std::exchange(suppressed_, 0);
}

}  // namespace taut::logging
