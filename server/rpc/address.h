#ifndef TAUT_SERVER_RPC_ADDRESS_H_
#define TAUT_SERVER_RPC_ADDRESS_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace taut::rpc {

// A place to listen: an IP address and a port, or a Unix socket.
struct Address {
  // "127.0.0.1:8288", "[::1]:0", "localhost:8288" or "unix:PATH". Other host names are refused:
  // gRPC is content to get one of a name's addresses, and leaves the rest to whoever has them.
  static absl::StatusOr<Address> Parse(absl::string_view text);

  // In the form that gRPC's clients take.
  std::string ToString() const;
  bool is_unix() const { return !socket_path.empty(); }

  std::string ip;
  int port = 0;  // 0 for any that is free
  std::string socket_path;
  bool local = true;  // only this machine can reach it
};

// gRPC replaces a Unix socket that another server is listening on. This refuses one instead.
absl::Status CheckAvailable(const std::vector<Address>& addresses);

// Breaks every connection that this process has accepted at one of the addresses.
void CutConnections(const std::vector<Address>& addresses);

}  // namespace taut::rpc

#endif  // TAUT_SERVER_RPC_ADDRESS_H_
