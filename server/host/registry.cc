#include "server/host/registry.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "server/host/hosted_world.h"
#include "server/host/limits.h"
#include "server/simulation/known_fields.h"
#include "server/simulation/read.h"

namespace taut::host {

using simulation::Quote;
using simulation::Refuse;

namespace {

// These names are safe in a file's path, a header, a log and a terminal.
absl::Status CheckName(absl::string_view field, absl::string_view name) {
  const auto allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.';
  };
  if (!name.empty() && name.size() <= kMaxWorldNameBytes && absl::ascii_isalnum(name[0]) &&
      std::all_of(name.begin(), name.end(), allowed)) {
    return absl::OkStatus();
  }
  return Refuse(
      field, absl::StrCat(Quote(name), " is not a world's name, which is 1 to ", kMaxWorldNameBytes,
                          " letters, digits, '-', '_' or '.', the first a letter or digit"));
}

absl::Status NoSuchWorld(absl::string_view name, absl::string_view why) {
  return Refuse("world", absl::StrCat(Quote(name), " ", why), absl::StatusCode::kNotFound);
}

}  // namespace

absl::Status CheckRequest(const google::protobuf::Message& request) {
  return simulation::CheckKnownFields(
      request, {v1::Scene::descriptor(), v1::Batch::descriptor(), v1::Query::descriptor()});
}

class Registry::Claim {
 public:
  Claim(Registry& registry, Wish wish) : registry_(&registry), wish_(std::move(wish)) {}
  Claim(const Claim&) = delete;
  ~Claim() {
    if (registry_ == nullptr) return;
    const std::lock_guard lock(registry_->mutex_);
    Spend();
  }

  const Wish& wish() const { return wish_; }
  // With the registry's mutex held.
  void Spend() {
    registry_->claimed_.erase(wish_.name);
    registry_->unbuilt_bytes_ -= wish_.scene_bytes;
    registry_ = nullptr;
  }

 private:
  Registry* registry_;
  const Wish wish_;
};

void Registry::Shutdown() {
  const std::lock_guard lock(mutex_);
  shut_down_ = true;
  for (const auto& [name, world] : std::exchange(worlds_, {})) {
    world->End(ShuttingDown(), ShuttingDown());
  }
}

absl::StatusOr<std::shared_ptr<HostedWorld>> Registry::FindByName(const std::string& name) {
  TAUT_TRY(CheckName("world", name));
  const std::lock_guard lock(mutex_);
  if (shut_down_) return ShuttingDown();
  const auto found = worlds_.find(name);
  if (found != worlds_.end()) return found->second;
  return NoSuchWorld(name, "does not exist");
}

absl::StatusOr<v1::ListWorldsResponse> Registry::List(const v1::ListWorldsRequest& request) {
  TAUT_TRY(CheckRequest(request));
  const absl::StatusOr<size_t> page_size = simulation::PageSize(request.page_size());
  TAUT_TRY(page_size.status());
  if (!request.page_token().empty()) TAUT_TRY(CheckName("page_token", request.page_token()));

  v1::ListWorldsResponse response;
  const std::lock_guard lock(mutex_);
  if (shut_down_) return ShuttingDown();
  for (auto next = worlds_.upper_bound(request.page_token()); next != worlds_.end(); ++next) {
    if (std::cmp_equal(response.worlds_size(), *page_size)) {
      response.set_next_page_token(response.worlds().rbegin()->name());
      break;
    }
    *response.add_worlds() = next->second->Describe();
  }
  return response;
}

absl::StatusOr<std::shared_ptr<Registry::Claim>> Registry::Reserve(Wish wish) {
  TAUT_TRY(CheckName(wish.field, wish.name));
  const std::lock_guard lock(mutex_);
  if (shut_down_) return ShuttingDown();
  const bool exists = worlds_.contains(wish.name);
  if (claimed_.contains(wish.name) || (exists && !wish.replace)) {
    return Refuse(wish.field, Quote(wish.name) + " exists", absl::StatusCode::kAlreadyExists);
  }
  if (!exists) {
    TAUT_TRY(simulation::CheckCount(wish.field, worlds_.size() + claimed_.size() + 1, kMaxWorlds,
                                    "worlds"));
  }
  TAUT_TRY(simulation::CheckCount("scene", unbuilt_bytes_ + wish.scene_bytes, kMaxPendingBytes,
                                  "bytes of scenes waiting to be built"));
  unbuilt_bytes_ += wish.scene_bytes;
  claimed_.insert(wish.name);
  return std::make_shared<Claim>(*this, std::move(wish));
}

void Registry::Install(const std::shared_ptr<Claim>& claim,
                       absl::StatusOr<simulation::Simulation> simulation, v1::Clock clock,
                       std::optional<v1::Upgrade> upgrade, Call<v1::World> call) {
  const std::string& name = claim->wish().name;
  call.reply([&]() -> absl::StatusOr<v1::World> {
    const std::lock_guard lock(mutex_);
    claim->Spend();
    TAUT_TRY(simulation.status());
    if (shut_down_) return ShuttingDown();
    if (call.stop.stop_requested()) return CallerGone();
    const auto world =
        std::make_shared<HostedWorld>(name, clock, *std::move(simulation), scheduler_, alarms_);
    if (const auto old = std::exchange(worlds_[name], world)) {
      old->End(NoSuchWorld(name, "was replaced"), absl::OkStatus());
    }
    v1::World described = world->Describe();
    if (upgrade) *described.mutable_upgrade() = *upgrade;
    world->Wake();
    return described;
  }());
}

void Registry::Delete(const v1::DeleteWorldRequest& request, Call<v1::DeleteWorldResponse> call) {
  const auto world = Find(request);
  if (!world.ok()) return call.reply(world.status());
  {
    // Another call may have deleted it since, and even made a new one of the same name.
    const std::lock_guard lock(mutex_);
    const auto found = worlds_.find(request.world());
    if (found != worlds_.end() && found->second == *world) worlds_.erase(found);
  }
  (*world)->End(NoSuchWorld(request.world(), "was deleted"), absl::OkStatus());
  call.reply(v1::DeleteWorldResponse());
}

}  // namespace taut::host
