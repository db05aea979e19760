#ifndef TAUT_SERVER_TELEMETRY_METRICS_H_
#define TAUT_SERVER_TELEMETRY_METRICS_H_

#include <optional>
#include <string>

#include "absl/time/time.h"
#include "server/telemetry/call_counts.h"
#include "server/worlds/stats.h"

namespace taut::telemetry {

// A server at one moment.
struct MetricsSample {
  worlds::HostStats host;
  const CallCounts& calls;
  int threads = 0;
  std::string simd;
  absl::Time started;
  bool draining = false;
  bool stale_credentials = false;
  std::optional<absl::Time> certificate_expiry;
};

// In Prometheus's text format, with the process's own use of the machine. They are made at each
// scrape and kept nowhere, so a deleted world leaves no series behind.
std::string FormatMetrics(const MetricsSample& sample);

}  // namespace taut::telemetry

#endif  // TAUT_SERVER_TELEMETRY_METRICS_H_
