#include "server/telemetry/metrics.h"

#include <unistd.h>

#include <array>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <limits>
#include <numeric>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "prometheus/metric_family.h"
#include "prometheus/text_serializer.h"
#include "server/base/log.h"

namespace taut::telemetry {
namespace {

using prometheus::ClientMetric;
using prometheus::MetricType;
using worlds::WorldStats;

class Page {
 public:
  // Begins a metric. By Prometheus's convention, its name says whether it is a counter.
  Page& Metric(const std::string& name, const char* help) {
    families_.push_back(
        {name, help, name.ends_with("_total") ? MetricType::Counter : MetricType::Gauge});
    return *this;
  }

  void Add(double value, std::vector<ClientMetric::Label> labels = {}) {
    families_.back().metric.push_back(
        {.label = std::move(labels), .counter = {value}, .gauge = {value}});
  }

  void Add(ClientMetric::Histogram histogram) {
    families_.back().type = MetricType::Histogram;
    families_.back().metric.push_back({.histogram = std::move(histogram)});
  }

  std::string Text() const { return prometheus::TextSerializer().Serialize(families_); }

 private:
  std::vector<prometheus::MetricFamily> families_;
};

ClientMetric::Histogram HistogramOf(const worlds::Totals& totals) {
  ClientMetric::Histogram histogram{.sample_sum = totals.tick_seconds};
  for (size_t i = 0; i < totals.ticks.size(); ++i) {
    histogram.sample_count += totals.ticks[i];
    histogram.bucket.push_back(
        {histogram.sample_count, i < worlds::kTickSecondsBounds.size()
                                     ? worlds::kTickSecondsBounds[i]
                                     : std::numeric_limits<double>::infinity()});
  }
  return histogram;
}

void AddServer(const MetricsSample& sample, Page& page) {
  page.Metric("taut_build_info", "Always 1")
      .Add(1, {{"release", TAUT_RELEASE}, {"simd", sample.simd}});
  page.Metric("taut_threads", "Threads that simulate").Add(sample.threads);
  page.Metric("taut_draining", "1 once it has been told to stop").Add(sample.draining);
  page.Metric("taut_credentials_stale", "1 if the tokens or the certificate could not be reloaded")
      .Add(sample.stale_credentials);
  if (sample.certificate_expiry) {
    page.Metric("taut_certificate_expiry_timestamp_seconds", "When the certificate expires")
        .Add(absl::ToUnixSeconds(*sample.certificate_expiry));
  }
  page.Metric("taut_log_dropped_lines_total", "Lines that the log's reader was too slow for")
      .Add(logging::DroppedLogLines());
}

void AddHost(const worlds::HostStats& host, Page& page) {
  const worlds::Totals& totals = host.totals;
  page.Metric("taut_worlds", "Worlds").Add(host.worlds.size());
  page.Metric("taut_tick_seconds", "The time of a tick").Add(HistogramOf(totals));
  page.Metric("taut_tick_stage_seconds_total", "Time in each stage of ticks");
  for (size_t i = 0; i < kTickStageNames.size(); ++i) {
    page.Add(totals.stage_seconds[i], {{"stage", std::string(kTickStageNames[i])}});
  }
  page.Metric("taut_overruns_total", "Real-time ticks that finished after the next was due")
      .Add(totals.overruns);
  page.Metric("taut_skipped_ticks_total", "Real-time ticks given up in order to catch up")
      .Add(totals.skipped_ticks);
  page.Metric("taut_failed_batches_total", "Batches that failed").Add(totals.failed_batches);
  page.Metric("taut_limit_refusals_total", "Requests and batches that worlds refused for a limit")
      .Add(totals.refusals);
  page.Metric("taut_expired_worlds_total", "Worlds deleted because their lease ran out")
      .Add(host.expired_worlds);
  page.Metric("taut_displaced_turns_total", "Long work that was moved aside for other worlds")
      .Add(host.displaced_turns);
  page.Metric("taut_memory_bytes", "Memory that counts against the limit").Add(host.memory_bytes);
  page.Metric("taut_memory_limit_bytes", "Memory at which worlds stop growing")
      .Add(host.max_memory_bytes);
}

void AddWorlds(const std::vector<WorldStats>& worlds, Page& page) {
  const auto add = [&](const std::string& name, const char* help, auto value_of) {
    page.Metric("taut_world_" + name, help);
    for (const WorldStats& world : worlds) {
      page.Add(std::invoke(value_of, world), {{"world", world.name}});
    }
  };
  add("ticks_total", "Ticks run", [](const WorldStats& world) {
    return std::accumulate(world.totals.ticks.begin(), world.totals.ticks.end(), uint64_t{0});
  });
  add("tick_seconds_total", "Time in ticks",
      [](const WorldStats& world) { return world.totals.tick_seconds; });
  add("overruns_total", "Real-time ticks that finished after the next was due",
      [](const WorldStats& world) { return world.totals.overruns; });
  add("bodies", "Bodies", &WorldStats::bodies);
  add("awake_bodies", "Bodies that are awake", &WorldStats::awake_bodies);
  add("constraints", "Constraints", &WorldStats::constraints);
  add("contacts", "Pairs of bodies that touch or nearly do", &WorldStats::contacts);
  add("group_error_meters", "The widest gap in any group's awake joints", &WorldStats::group_error);
  add("memory_bytes", "An estimate, with history and without shapes", &WorldStats::memory_bytes);
  add("queued_requests", "Requests not yet answered", &WorldStats::queued_requests);
  add("streams", "Open watches and step streams", &WorldStats::streams);
  add("stream_lag_ticks", "How far behind the slowest watch is", &WorldStats::stream_lag_ticks);

  add("raised_work_total", "Work that the tolerance added, in updates of one row",
      [](const WorldStats& world) { return world.totals.raised_work; });
  page.Metric("taut_world_raised_rigs", "Rigs that the tolerance raised in the latest tick");
  for (const WorldStats& world : worlds) {
    for (size_t cause = 0; cause < world.raised_rigs.size(); ++cause) {
      page.Add(world.raised_rigs[cause],
               {{"world", world.name}, {"cause", worlds::kRaiseCauseNames[cause]}});
    }
  }

  page.Metric("taut_world_condition", "1 for each condition that a world is in");
  for (const WorldStats& world : worlds) {
    for (const auto& [holds, name] :
         {std::pair(world.real_time, "real_time"), std::pair(world.held, "held"),
          std::pair(world.halted, "halted"), std::pair(world.storage_failing, "storage_failing"),
          std::pair(world.recovering, "recovering"), std::pair(!world.served, "not_served")}) {
      if (holds) page.Add(1, {{"world", world.name}, {"condition", name}});
    }
  }
}

void AddCalls(const CallCounts& calls, Page& page) {
  page.Metric("taut_open_calls", "Calls and streams in progress");
  for (const auto& [method, counts] : calls) page.Add(counts.open, {{"method", method}});
  page.Metric("taut_requests_total", "Messages received");
  for (const auto& [method, counts] : calls) page.Add(counts.requests, {{"method", method}});
  page.Metric("taut_calls_total", "Calls and streams that have ended");
  for (const auto& [method, counts] : calls) {
    for (size_t code = 0; code < kStatusCodes; ++code) {
      if (code != 0 && counts.ended[code] == 0) continue;
      const std::string name = absl::StatusCodeToString(static_cast<absl::StatusCode>(code));
      page.Add(counts.ended[code], {{"method", method}, {"code", name}});
    }
  }
}

// Under the names that Prometheus's other clients use.
void AddProcess(absl::Time started, Page& page) {
  page.Metric("process_start_time_seconds", "When it started").Add(absl::ToUnixSeconds(started));
  page.Metric("process_cpu_seconds_total", "User and system time")
      .Add(static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  if (double size = 0, resident = 0; std::ifstream("/proc/self/statm") >> size >> resident) {
    page.Metric("process_resident_memory_bytes", "Resident memory")
        .Add(resident * sysconf(_SC_PAGESIZE));
  }
  std::error_code error;
  const std::filesystem::directory_iterator files("/proc/self/fd", error);
  if (error) return;
  page.Metric("process_open_fds", "Open files").Add(std::distance(begin(files), end(files)));
}

}  // namespace

std::string FormatMetrics(const MetricsSample& sample) {
  Page page;
  AddServer(sample, page);
  AddHost(sample.host, page);
  AddWorlds(sample.host.worlds, page);
  AddCalls(sample.calls, page);
  AddProcess(sample.started, page);
  return page.Text();
}

}  // namespace taut::telemetry
