#ifndef TAUT_SERVER_RPC_SERVER_H_
#define TAUT_SERVER_RPC_SERVER_H_

#include <cstddef>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "server/access/authenticator.h"
#include "server/access/identity.h"
#include "server/host/host.h"
#include "server/rpc/address.h"
#include "server/telemetry/call_counts.h"

namespace taut::rpc {

// What these point to must outlive the server.
struct ServerOptions {
  std::vector<Address> addresses;
  access::Authenticator* authenticator = nullptr;     // default: no tokens
  const access::CurrentIdentity* identity = nullptr;  // for TCP; default: no TLS
  size_t max_calls = 0;
};

// Serves a host over gRPC, with health checks and reflection.
class Server {
 public:
  static absl::StatusOr<std::unique_ptr<Server>> Start(host::Host& host,
                                                       const ServerOptions& options);
  // Shuts the host down, gives calls a moment to end with their status, and cuts off the rest.
  ~Server();

  // Health checks say NOT_SERVING from now on. Calls are served as before.
  void StopBeingReady();

  // With the ports that it got.
  const std::vector<Address>& addresses() const;
  const telemetry::CallCounts& counts() const;

 private:
  struct Impl;
  explicit Server(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

}  // namespace taut::rpc

#endif  // TAUT_SERVER_RPC_SERVER_H_
