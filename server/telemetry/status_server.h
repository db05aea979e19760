#ifndef TAUT_SERVER_TELEMETRY_STATUS_SERVER_H_
#define TAUT_SERVER_TELEMETRY_STATUS_SERVER_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/access/authenticator.h"
#include "server/access/identity.h"

namespace taut::telemetry {

enum class Phase : uint8_t { kStarting, kReady, kDraining };

// What these point to must outlive the server.
struct StatusOptions {
  std::string ip;  // an IPv6 one in brackets
  int port = 0;
  access::Authenticator* authenticator = nullptr;     // default: no tokens
  const access::CurrentIdentity* identity = nullptr;  // default: no TLS
  // These are called on the server's thread; `metrics` only after Phase::kStarting.
  std::function<Phase()> phase;
  std::function<std::string()> metrics;
};

// Serves /metrics, /readyz and /healthz over HTTP, on one thread that sleeps between requests.
// prometheus-cpp's own exposer can serve no probes, and a few slow clients take all its threads.
class StatusServer {
 public:
  static absl::StatusOr<std::unique_ptr<StatusServer>> Start(StatusOptions options);
  ~StatusServer();

  int port() const;

 private:
  class Loop;
  explicit StatusServer(std::unique_ptr<Loop> loop);

  std::unique_ptr<Loop> loop_;
};

}  // namespace taut::telemetry

#endif  // TAUT_SERVER_TELEMETRY_STATUS_SERVER_H_
