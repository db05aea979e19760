#ifndef TAUT_SERVER_RPC_INTERCEPTOR_H_
#define TAUT_SERVER_RPC_INTERCEPTOR_H_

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
#include "server/access/authenticator.h"
#include "server/base/log.h"
#include "server/rpc/token_quotas.h"
#include "server/telemetry/call_counts.h"

namespace taut::rpc {

// What a method asks of its callers.
struct MethodPolicy {
  access::Role role = access::Role::kAdmin;
  // The way from a request to its world's name. If it has none, the role on any world will do.
  std::vector<const google::protobuf::FieldDescriptor*> world;
  const char* event = nullptr;  // to log when a call succeeds
  bool lists_worlds = false;
  // The quotas from which a call takes one slot, and the size of each of its requests.
  std::optional<TokenQuotas::Pool> slots, bytes;
  bool ends_when_idle = false;  // a transfer, which holds its slot until its client has done
};

// The method must have a `world`.
const std::string& WorldOf(const google::protobuf::Message& request, const MethodPolicy& policy);

// What the calls of one server share.
struct InterceptorState {
  access::Authenticator* authenticator = nullptr;  // without one, anybody may do anything
  size_t max_calls = 0;
  TokenQuotas quotas;
  std::atomic<size_t> open_calls = 0;
  std::atomic<size_t> closing_calls = 0;  // that have their answer, which gRPC may still be sending
  // One for each code, so that a flood of one kind hides no other.
  std::array<logging::RateLimiter, telemetry::kStatusCodes> limiters;
};

// Lets one call in, checks its requests, and accounts for its end. For one thread at a time.
class Interceptor {
 public:
  struct Headers {
    std::vector<absl::string_view> authorization, world;
  };

  Interceptor(InterceptorState& shared, const std::string& method, const MethodPolicy& policy,
              telemetry::MethodCounts& counts, std::function<std::string()> peer);
  Interceptor(const Interceptor&) = delete;
  ~Interceptor();

  // The headers must last as long as the interceptor.
  absl::Status Admit(const Headers& headers, access::Authenticator::OnRevoked on_revoked);
  absl::Status Check(const google::protobuf::Message& request, size_t bytes);
  void Close(const absl::Status& status);

  const MethodPolicy& policy() const { return policy_; }
  // Null on a server without tokens.
  std::shared_ptr<const access::Principal> caller() const;

 private:
  absl::Status CheckWorld(const google::protobuf::Message& request);
  absl::Status CheckFirst(const google::protobuf::Message& request, const std::string& world);
  absl::Status Require(absl::string_view field, access::Role role, const std::string& world);
  std::vector<logging::Field> Describe() const;

  InterceptorState& shared_;
  const std::string& method_;
  const MethodPolicy& policy_;
  telemetry::MethodCounts& counts_;
  const std::function<std::string()> peer_;

  std::unique_ptr<access::Authenticator::Session> session_;
  std::optional<TokenQuotas::Account> account_;  // only if the server has other tokens too
  bool counted_ = false, closed_ = false;
  bool has_slot_ = false;
  std::optional<absl::string_view> routed_to_;
  std::optional<std::string> world_;  // of the first request
  std::string new_world_;
};

}  // namespace taut::rpc

#endif  // TAUT_SERVER_RPC_INTERCEPTOR_H_
