#ifndef TAUT_SERVER_RPC_GATE_H_
#define TAUT_SERVER_RPC_GATE_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/message.h"
#include "server/access/guard.h"
#include "server/telemetry/call_counts.h"
#include "server/telemetry/log.h"

namespace taut::rpc {

// What a method asks of its callers.
struct Rule {
  access::Role role = access::Role::kAdmin;
  // The way from a request to its world's name. If it has none, the role on any world will do.
  std::vector<const google::protobuf::FieldDescriptor*> world;
  const char* event = nullptr;  // to log when a call succeeds
};

// What the calls of one server share.
struct Entrance {
  access::Guard* guard = nullptr;  // without one, anybody may do anything
  size_t max_calls = 0;
  std::atomic<size_t> open_calls = 0;
  // One for each code, so that a flood of one kind hides no other.
  std::array<telemetry::Throttle, telemetry::kStatusCodes> throttles;
};

// Lets one call in, checks its requests, and accounts for its end. For one thread at a time.
class Gate {
 public:
  struct Headers {
    std::vector<absl::string_view> authorization, world;
  };

  Gate(Entrance& entrance, const std::string& method, const Rule& rule,
       telemetry::MethodCounts& counts, std::function<std::string()> peer);
  Gate(const Gate&) = delete;
  ~Gate();

  // The headers must last as long as the gate.
  absl::Status Admit(const Headers& headers, access::Guard::OnRevoked on_revoked);
  absl::Status Check(const google::protobuf::Message& request);
  void Close(const absl::Status& status);

  // Null on a server without tokens.
  std::shared_ptr<const access::Caller> caller() const;

 private:
  absl::Status CheckFirst(const google::protobuf::Message& request, const std::string& world);
  absl::Status Require(absl::string_view field, access::Role role, const std::string& world);
  std::vector<telemetry::Field> Describe() const;

  Entrance& entrance_;
  const std::string& method_;
  const Rule& rule_;
  telemetry::MethodCounts& counts_;
  const std::function<std::string()> peer_;

  std::unique_ptr<access::Guard::Pass> pass_;
  bool has_place_ = false;
  std::optional<absl::string_view> routed_to_;
  std::optional<std::string> world_;  // of the first request
  std::string new_world_;
};

}  // namespace taut::rpc

#endif  // TAUT_SERVER_RPC_GATE_H_
