#include "server/base/log.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <thread>
#include <utility>

#include <atomic>
#include <memory>
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "nlohmann/json.hpp"
#include "spdlog/async_logger.h"
#include "spdlog/details/null_mutex.h"
#include "spdlog/details/thread_pool.h"
#include "spdlog/sinks/base_sink.h"

namespace taut::logging {
namespace {

constexpr std::chrono::seconds kFlushTimeout(2);
constexpr std::array kLevelNames = {"debug", "info", "warn", "error"};

// With JSON's escapes for all but printable ASCII, so that no text can begin a line or steer a
// terminal.
void AppendEscaped(std::string& line, absl::string_view text, bool quoted) {
  const nlohmann::json value =
      absl::StrCat(text.substr(0, kMaxLogTextBytes), text.size() > kMaxLogTextBytes ? "..." : "");
  const std::string json =
      value.dump(-1, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace);
  line += quoted ? json
                 : absl::StrReplaceAll(json, {{R"(\")", R"(")"}, {R"(\\)", R"(\)"}, {R"(")", ""}});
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

LogFormat log_format = LogFormat::kText;
Level least_level = Level::kInfo;
std::atomic<size_t> waiting_lines = 0, waiting_bytes = 0;
std::atomic<uint64_t> dropped_lines = 0;

// spdlog's own sink for standard error loses lines if that is a non-blocking pipe.
class StandardErrorSink final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
  void sink_it_(const spdlog::details::log_msg& line) override {
    WriteAll({line.payload.data(), line.payload.size()});
    if (const uint64_t lost = dropped_lines - reported_; lost > 0) {
      reported_ += lost;
      WriteAll(FormatRecord(
          {Level::kWarn, "log_dropped", "the log was not read in time", {{"lines", lost}}},
          log_format, absl::Now()));
    }
    waiting_bytes -= line.payload.size();
    --waiting_lines;
  }
  void flush_() override {}

  uint64_t reported_ = 0;
};

// Its thread starts with the first line, and so inherits the daemon's signal mask. It is never
// destroyed: gRPC's threads outlive main.
spdlog::logger& Logger() {
  static const auto* const queue = new auto(
      std::make_shared<spdlog::details::thread_pool>(kMaxWaitingLogLines, /*threads_n=*/1));
  static const auto* const logger = new auto(
      std::make_shared<spdlog::async_logger>("", std::make_shared<StandardErrorSink>(), *queue));
  return **logger;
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
  log_format = format;
  least_level = least;
}

bool IsLogged(Level level) { return level >= least_level; }

// A full queue of spdlog's either blocks or drops its oldest line, so it is never let fill.
void Log(const Record& record) {
  if (!IsLogged(record.level)) return;
  const std::string line = FormatRecord(record, log_format, absl::Now());
  const size_t lines = ++waiting_lines;
  const size_t bytes = waiting_bytes += line.size();
  if (lines <= kMaxWaitingLogLines && bytes <= kMaxWaitingLogBytes) {
    return Logger().log(spdlog::level::info, spdlog::string_view_t(line));
  }
  waiting_bytes -= line.size();
  --waiting_lines;
  ++dropped_lines;
}

void FlushLog() {
  const auto deadline = std::chrono::steady_clock::now() + kFlushTimeout;
  while (waiting_lines > 0 && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

uint64_t DroppedLogLines() { return dropped_lines; }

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
