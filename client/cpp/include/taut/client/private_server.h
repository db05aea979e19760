#ifndef TAUT_CLIENT_PRIVATE_SERVER_H_
#define TAUT_CLIENT_PRIVATE_SERVER_H_

#include <sys/types.h>

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace taut::client {

struct PrivateServerOptions {
  // Default: the tautd beside this program, or else the one on PATH.
  std::string executable;
  // These default as tautd's flags do.
  std::optional<int> threads;
  std::optional<std::string> simd;
  std::optional<std::string> data_dir;  // it outlasts the server
};

// A tautd for this process alone, on a Unix socket in a directory of its own. It ends and removes
// the directory when this object is destroyed or the process ends, even by SIGKILL. It does not
// depend on the thread that started it. Its standard error is this process's.
class PrivateServer {
 public:
  // Returns once the server is listening.
  static absl::StatusOr<PrivateServer> Start(const PrivateServerOptions& options = {});
  PrivateServer(PrivateServer&& other) noexcept;
  ~PrivateServer();

  // Sends SIGTERM and waits. An error if the server had died, or did not end cleanly.
  absl::Status Stop();

  const std::string& address() const { return address_; }
  pid_t pid() const { return pid_; }

 private:
  PrivateServer() = default;

  pid_t pid_ = 0;
  // The writing end of the server's standard input. The kernel closes it however this process ends.
  // PR_SET_PDEATHSIG would not do: it fires when the starting thread ends.
  int lifeline_ = -1;
  std::string address_;
};

}  // namespace taut::client

#endif  // TAUT_CLIENT_PRIVATE_SERVER_H_
