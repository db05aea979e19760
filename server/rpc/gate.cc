#include "server/rpc/gate.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/simulation/errors.h"
#include "taut/v1/world_service.pb.h"

namespace taut::rpc {
namespace {

using access::Role;
using google::protobuf::DynamicCastToGenerated;
using google::protobuf::Message;
using simulation::Refuse;
using telemetry::Level;

const std::string& WorldOf(const Message& request, const Rule& rule) {
  const Message* holder = &request;
  for (size_t i = 0; i + 1 < rule.world.size(); ++i) {
    holder = &holder->GetReflection()->GetMessage(*holder, rule.world[i]);
  }
  return holder->GetReflection()->GetStringReference(*holder, rule.world.back(), nullptr);
}

// A lease deletes a world and a hold takes it away, so whatever is not known to be less is an
// admin's.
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

// The rest are a client's own business.
Level LevelOf(absl::StatusCode code) {
  using enum absl::StatusCode;
  if (code == kInternal || code == kUnknown) return Level::kError;
  if (code == kUnauthenticated || code == kPermissionDenied) return Level::kWarn;
  return code == kResourceExhausted || code == kDataLoss ? Level::kInfo : Level::kDebug;
}

}  // namespace

Gate::Gate(Entrance& entrance, const std::string& method, const Rule& rule,
           telemetry::MethodCounts& counts, std::function<std::string()> peer)
    : entrance_(entrance), method_(method), rule_(rule), counts_(counts), peer_(std::move(peer)) {}

Gate::~Gate() {
  if (!has_place_) return;
  --entrance_.open_calls;
  --counts_.open;
}

absl::Status Gate::Admit(const Headers& headers, access::Guard::OnRevoked on_revoked) {
  if (entrance_.guard != nullptr) {
    auto pass = entrance_.guard->Admit(
        headers.authorization.size() == 1 ? headers.authorization[0] : "", std::move(on_revoked));
    TAUT_TRY(pass.status());
    pass_ = *std::move(pass);
    TAUT_TRY(pass_->Require({.role = rule_.role}));
  }
  if (headers.world.size() > 1) {
    return absl::InvalidArgumentError("a call may have only one taut-world header");
  }
  if (!headers.world.empty()) routed_to_ = headers.world[0];
  has_place_ = true;
  ++counts_.open;
  if (++entrance_.open_calls <= entrance_.max_calls) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("the server is at its limit of ", entrance_.max_calls, " open calls"));
}

absl::Status Gate::Check(const Message& request) {
  counts_.requests.fetch_add(1, std::memory_order_relaxed);
  if (rule_.world.empty()) return absl::OkStatus();
  const std::string& world = WorldOf(request, rule_);
  if (!world_) return CheckFirst(request, world);
  if (world.empty() || world == *world_) return absl::OkStatus();
  return Refuse("world", "a stream keeps to the world of its first request",
                absl::StatusCode::kFailedPrecondition);
}

absl::Status Gate::CheckFirst(const Message& request, const std::string& world) {
  // A proxy has chosen this server by the header, so the world may well live on another.
  if (routed_to_ && !world.empty() && *routed_to_ != world) {
    return Refuse("world",
                  absl::StrCat(simulation::Quote(world), " is not the taut-world header's ",
                               simulation::Quote(*routed_to_)));
  }
  const auto* update = DynamicCastToGenerated<v1::UpdateWorldRequest>(&request);
  const bool needs_admin = pass_ != nullptr && update != nullptr && NeedsAdmin(*update);
  TAUT_TRY(Require("world", needs_admin ? Role::kAdmin : rule_.role, world));
  if (const auto* fork = DynamicCastToGenerated<v1::ForkWorldRequest>(&request)) {
    TAUT_TRY(Require("new_world", Role::kAdmin, fork->new_world()));
    new_world_ = fork->new_world();
  }
  world_ = world;
  return absl::OkStatus();
}

absl::Status Gate::Require(absl::string_view field, Role role, const std::string& world) {
  if (pass_ == nullptr) return absl::OkStatus();
  return simulation::Within(field, pass_->Require({role, world}));
}

std::shared_ptr<const access::Caller> Gate::caller() const {
  return pass_ == nullptr ? nullptr : pass_->caller();
}

std::vector<telemetry::Field> Gate::Describe() const {
  return {{"method", method_}, {"caller", pass_ ? caller()->name : ""}, {"peer", peer_()}};
}

void Gate::Close(const absl::Status& status) {
  const auto code = static_cast<size_t>(status.code());
  counts_.ended[code].fetch_add(1, std::memory_order_relaxed);
  if (status.ok()) {
    if (rule_.event == nullptr || !telemetry::IsLogged(Level::kInfo)) return;
    telemetry::Record record{Level::kInfo, rule_.event, "done", Describe()};
    record.fields.push_back({"world", world_.value_or("")});
    record.fields.push_back({"new_world", new_world_});
    return telemetry::Log(record);
  }
  const Level level = LevelOf(status.code());
  if (!telemetry::IsLogged(level)) return;
  const std::optional<uint64_t> held_back = entrance_.throttles[code].Admit();
  if (!held_back) return;
  // Nothing that the client sent, and so not the status's message: a token may be in any field.
  telemetry::Record record{level, "call_failed", absl::StatusCodeToString(status.code()),
                           Describe()};
  record.fields.push_back({"field", std::string(simulation::FieldOf(status))});
  if (*held_back > 0) record.fields.push_back({"suppressed", *held_back});
  telemetry::Log(record);
}

}  // namespace taut::rpc
