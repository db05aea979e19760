#ifndef TAUT_SERVER_RPC_SERVER_H_
#define TAUT_SERVER_RPC_SERVER_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/host/host.h"
#include "server/rpc/address.h"

namespace taut::rpc {

// Serves a host over gRPC, with health checks and reflection.
class Server {
 public:
  static absl::StatusOr<std::unique_ptr<Server>> Start(host::Host& host,
                                                       std::vector<Address> addresses);
  // Shuts the host down, gives calls a moment to end with their status, and cuts off the rest.
  ~Server();

  // With the ports that it got.
  const std::vector<Address>& addresses() const { return addresses_; }

 private:
  struct Parts;
  Server(std::unique_ptr<Parts> parts, std::vector<Address> addresses);

  std::unique_ptr<Parts> parts_;
  std::vector<Address> addresses_;
};

}  // namespace taut::rpc

#endif  // TAUT_SERVER_RPC_SERVER_H_
