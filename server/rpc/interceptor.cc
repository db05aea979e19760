#include "server/rpc/interceptor.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "taut/assert.h"
#include "taut/v1/world_service.pb.h"

namespace taut::rpc {
namespace {

using access::Role;
using google::protobuf::DynamicCastToGenerated;
using google::protobuf::Message;
using logging::Level;

// A client may have its answer and call again before gRPC is done with the call, so a few such
// calls take no slot. The rest do, or clients that never read could pile them up.
constexpr size_t kFreeClosingCalls = 64;

// A lease can delete a world and a hold stops it, so any field that is not listed here needs admin.
bool NeedsAdmin(const v1::UpdateWorldRequest& request) {
  const auto is_for_admin = [](absl::string_view path) {
    const absl::string_view name = path.substr(0, path.find('.'));
    return name != "world" && name != "update_mask" && name != "clock" && name != "settings" &&
           name != "history_ticks";
  };
  std::vector<const google::protobuf::FieldDescriptor*> present;
  v1::UpdateWorldRequest::GetReflection()->ListFields(request, &present);
  return std::ranges::any_of(request.update_mask().paths(), is_for_admin) ||
         std::ranges::any_of(present, [&](auto* field) { return is_for_admin(field->name()); });
}

// Other codes are the client's mistakes, and do not concern the operator.
Level LevelOf(absl::StatusCode code) {
  using enum absl::StatusCode;
  if (code == kInternal || code == kUnknown) return Level::kError;
  if (code == kUnauthenticated || code == kPermissionDenied) return Level::kWarn;
  return code == kResourceExhausted || code == kDataLoss ? Level::kInfo : Level::kDebug;
}

}  // namespace

const std::string& WorldOf(const Message& request, const MethodPolicy& policy) {
  const Message* holder = &request;
  for (size_t i = 0; i + 1 < policy.world.size(); ++i) {
    holder = &holder->GetReflection()->GetMessage(*holder, policy.world[i]);
  }
  return holder->GetReflection()->GetStringReference(*holder, policy.world.back(), nullptr);
}

Interceptor::Interceptor(InterceptorState& shared, const std::string& method,
                         const MethodPolicy& policy, telemetry::MethodCounts& counts,
                         std::function<std::string()> peer)
    : shared_(shared), method_(method), policy_(policy), counts_(counts), peer_(std::move(peer)) {}

Interceptor::~Interceptor() {
  if (!counted_) return;
  std::atomic<size_t>& calls = closed_ ? shared_.closing_calls : shared_.open_calls;
  TAUT_ASSERT(calls > 0 && counts_.open > 0);
  --calls;
  --counts_.open;
}

absl::Status Interceptor::Admit(const Headers& headers,
                                access::Authenticator::OnRevoked on_revoked) {
  if (shared_.authenticator != nullptr) {
    auto session = shared_.authenticator->Admit(
        headers.authorization.size() == 1 ? headers.authorization[0] : "", std::move(on_revoked));
    TAUT_RETURN_IF_ERROR(session.status());
    session_ = *std::move(session);
    TAUT_RETURN_IF_ERROR(session_->Require({.role = policy_.role}));
    if (shared_.authenticator->HasSeveralTokens()) {
      TAUT_RETURN_IF_ERROR(account_.emplace(shared_.quotas, session_->token())
                               .Draw(TokenQuotas::Pool::kCalls, "", 1));
    }
  }
  if (headers.world.size() > 1) {
    return absl::InvalidArgumentError("a call may have only one taut-world header");
  }
  if (!headers.world.empty()) routed_to_ = headers.world[0];
  counted_ = true;
  ++counts_.open;
  const size_t unread =
      std::max<size_t>(shared_.closing_calls, kFreeClosingCalls) - kFreeClosingCalls;
  if (++shared_.open_calls + unread <= shared_.max_calls) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("the server is at its limit of ", shared_.max_calls, " open calls"));
}

absl::Status Interceptor::Check(const Message& request, size_t bytes) {
  counts_.requests.fetch_add(1, std::memory_order_relaxed);
  TAUT_RETURN_IF_ERROR(CheckWorld(request));
  if (!account_) return absl::OkStatus();
  const std::string world = world_.value_or("");
  if (policy_.slots && !std::exchange(has_slot_, true)) {
    TAUT_RETURN_IF_ERROR(account_->Draw(*policy_.slots, world, 1));
  }
  return policy_.bytes ? account_->Draw(*policy_.bytes, world, bytes) : absl::OkStatus();
}

absl::Status Interceptor::CheckWorld(const Message& request) {
  if (policy_.world.empty()) return absl::OkStatus();
  const std::string& world = WorldOf(request, policy_);
  if (!world_) return CheckFirst(request, world);
  if (world.empty() || world == *world_) return absl::OkStatus();
  return FieldError("world", "a stream keeps to the world of its first request",
                    absl::StatusCode::kFailedPrecondition);
}

absl::Status Interceptor::CheckFirst(const Message& request, const std::string& world) {
  // A proxy has chosen this server by the header, so the world may well live on another.
  if (routed_to_ && !world.empty() && *routed_to_ != world) {
    return FieldError("world", absl::StrCat(Quote(world), " is not the taut-world header's ",
                                            Quote(*routed_to_)));
  }
  const auto* update = DynamicCastToGenerated<v1::UpdateWorldRequest>(&request);
  const bool needs_admin = session_ != nullptr && update != nullptr && NeedsAdmin(*update);
  TAUT_RETURN_IF_ERROR(Require("world", needs_admin ? Role::kAdmin : policy_.role, world));
  if (const auto* fork = DynamicCastToGenerated<v1::ForkWorldRequest>(&request)) {
    TAUT_RETURN_IF_ERROR(Require("new_world", Role::kAdmin, fork->new_world()));
    new_world_ = fork->new_world();
  }
  world_ = world;
  return absl::OkStatus();
}

absl::Status Interceptor::Require(absl::string_view field, Role role, const std::string& world) {
  if (session_ == nullptr) return absl::OkStatus();
  return Within(field, session_->Require({role, world}));
}

std::shared_ptr<const access::Principal> Interceptor::caller() const {
  return session_ == nullptr ? nullptr : session_->principal();
}

std::vector<logging::Field> Interceptor::Describe() const {
  return {{"method", method_}, {"caller", session_ ? caller()->name : ""}, {"peer", peer_()}};
}

void Interceptor::Close(const absl::Status& status) {
  // Before the client hears, so that its next call finds the room.
  account_.reset();
  if (counted_ && !std::exchange(closed_, true)) {
    ++shared_.closing_calls;
    --shared_.open_calls;
  }
  const auto code = static_cast<size_t>(status.code());
  counts_.ended[code].fetch_add(1, std::memory_order_relaxed);
  if (status.ok()) {
    if (policy_.event == nullptr || !logging::IsLogged(Level::kInfo)) return;
    logging::Record record{Level::kInfo, policy_.event, "done", Describe()};
    record.fields.push_back({"world", world_.value_or("")});
    record.fields.push_back({"new_world", new_world_});
    return logging::Log(record);
  }
  const Level level = LevelOf(status.code());
  if (!logging::IsLogged(level)) return;
  const std::optional<uint64_t> suppressed = shared_.limiters[code].Admit();
  if (!suppressed) return;
  // Nothing that the client sent, and so not the status's message: a token may be in any field.
  logging::Record record{level, "call_failed", absl::StatusCodeToString(status.code()), Describe()};
  record.fields.push_back({"field", FieldOf(status)});
  if (*suppressed > 0) record.fields.push_back({"suppressed", *suppressed});
  logging::Log(record);
}

}  // namespace taut::rpc
