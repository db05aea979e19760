#include "server/worlds/registry.h"

#include <algorithm>
#include <chrono>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/base/names.h"
#include "server/simulation/codec/known_fields.h"
#include "server/simulation/reads/read.h"
#include "server/worlds/epoch.h"
#include "server/worlds/hosted_world.h"
#include "server/worlds/limits.h"
#include "taut/assert.h"

namespace taut::worlds {

namespace {

// A lease lasts a second at least. A timer cannot be withdrawn, so none is set for long.
constexpr std::chrono::milliseconds kMinLeaseCheckDelay(250);
constexpr std::chrono::minutes kMaxLeaseCheckDelay(1);
// Most servers are done by then, and so are ready only once they can serve everything.
constexpr std::chrono::seconds kRecoveryWait(1);

absl::Status CheckName(absl::string_view field, absl::string_view name) {
  if (IsName(name)) return absl::OkStatus();
  return FieldError(
      field, absl::StrCat(Quote(name), " is not a world's name, which is 1 to ", kMaxWorldNameBytes,
                          " letters, digits, '-', '_' or '.', the first a letter or digit"));
}

absl::Status NoSuchWorld(absl::string_view name, absl::string_view why) {
  return FieldError("world", absl::StrCat(Quote(name), " ", why), absl::StatusCode::kNotFound);
}

v1::World DescribeUnrecovered(const std::string& name, const absl::Status& why) {
  v1::World world;
  world.set_name(name);
  world.set_clock(v1::CLOCK_MANUAL);
  world.mutable_version();
  world.mutable_counts();
  world.set_storage_error(static_cast<std::string>(why.message()));
  return world;
}

}  // namespace

absl::Status CheckRequest(const google::protobuf::Message& request) {
  return simulation::CheckKnownFields(
      request, {v1::Scene::descriptor(), v1::Batch::descriptor(), v1::Query::descriptor()});
}

class Registry::Claim {
 public:
  Claim(Registry& registry, ClaimRequest request)
      : registry_(&registry), request_(std::move(request)) {}
  Claim(const Claim&) = delete;
  ~Claim() { Drop(); }

  const ClaimRequest& request() const { return request_; }
  void Drop() {
    if (registry_ == nullptr) return;
    const std::lock_guard lock(registry_->mutex_);
    ReleaseLocked();
  }
  // With the registry's mutex held.
  void ReleaseLocked() {
    TAUT_ASSERT(registry_->claimed_.contains(request_.name) &&
                registry_->unbuilt_bytes_ >= request_.scene_bytes);
    registry_->claimed_.erase(request_.name);
    registry_->unbuilt_bytes_ -= request_.scene_bytes;
    registry_ = nullptr;
  }

 private:
  Registry* registry_;
  const ClaimRequest request_;
};

struct Registry::NewWorld {
  std::shared_ptr<Claim> claim;
  absl::StatusOr<simulation::Simulation> simulation;
  storage::Metadata metadata;
  std::optional<v1::Upgrade> upgrade;
  Call<v1::World> call;
};

Registry::Registry(const Services& services) : services_(services) {}

Registry::~Registry() {
  if (storage_closed_) storage_closed_(journals_->Close());
}

absl::Status Registry::Recover(const StorageOptions& options, SimdLevel simd,
                               const save::ShapeMaker& make_shape) {
  auto directory = storage::DataDirectory::Open(options.directory);
  TAUT_RETURN_IF_ERROR(directory.status());
  const auto listing =
      directory->Scan([](const std::string& name) { return CheckName("its name", name); });
  TAUT_RETURN_IF_ERROR(listing.status());
  for (const std::string& line : listing->skipped) options.log(line);
  journals_ = std::make_unique<storage::JournalStore>(*std::move(directory), options.log);
  storage_closed_ = options.closed;

  {
    const std::lock_guard lock(mutex_);
    leases_paused_ = true;
    for (const std::string& name : listing->worlds) {
      worlds_[name] = FieldError("world", "is being recovered", absl::StatusCode::kUnavailable);
    }
  }
  recovery_.Start(
      listing->worlds, services_.scheduler,
      [this, simd, make_shape, salvage = options.salvage](const std::string& name) {
        RecoverWorld(name, {NewEpoch(), simd, make_shape, salvage, [this] { return CheckOpen(); }});
      });
  recovery_.Wait(Now() + kRecoveryWait);
  return absl::OkStatus();
}

void Registry::RecoverWorld(const std::string& name, const storage::RecoveryOptions& options) {
  auto resumed = journals_->Resume(name, options);
  if (!resumed.ok()) {
    const std::lock_guard lock(mutex_);
    if (!shut_down_) worlds_[name] = resumed.status();
    return;
  }
  storage::Recovered& recovered = resumed->world;
  // Whatever the limits are now, a stored world opens.
  recovered.simulation.SetAdmission(services_.NewAdmission());
  const auto world =
      std::make_shared<HostedWorld>(name, recovered.metadata, std::move(recovered.simulation),
                                    recovered.upgrade, resumed->journal, services_);
  const std::lock_guard lock(mutex_);
  if (shut_down_) return world->End(ShuttingDown(), ShuttingDown());
  worlds_[name] = world;
  if (recovered.metadata.lease_seconds > 0) ScheduleLeaseCheck(Now() + kMinLeaseCheckDelay);
  world->Start();
}

void Registry::StartLeases() {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(leases_paused_, false)) return;
  for (const auto& [name, world] : worlds_) {
    if (world.ok()) (*world)->lease().Renew();
  }
  ScheduleLeaseCheck(Now() + kMinLeaseCheckDelay);
}

void Registry::Drain() {
  const std::lock_guard lock(mutex_);
  draining_ = true;
}

void Registry::Shutdown() {
  std::unique_lock lock(mutex_);
  shut_down_ = true;
  for (const auto& [name, world] : std::exchange(worlds_, {})) {
    if (world.ok()) (*world)->End(ShuttingDown(), ShuttingDown());
  }
  lock.unlock();
  recovery_.Close();
}

absl::Status Registry::CheckOpen() {
  const std::lock_guard lock(mutex_);
  return shut_down_ ? ShuttingDown() : absl::OkStatus();
}

Registry::Slot Registry::FindByName(const std::string& name) {
  TAUT_RETURN_IF_ERROR(CheckName("world", name));
  const std::lock_guard lock(mutex_);
  if (shut_down_) return ShuttingDown();
  const auto found = worlds_.find(name);
  if (found != worlds_.end()) return found->second;
  return NoSuchWorld(name, "does not exist");
}

absl::StatusOr<v1::ListWorldsResponse> Registry::List(const v1::ListWorldsRequest& request,
                                                      const Filter& visible) {
  TAUT_RETURN_IF_ERROR(CheckRequest(request));
  const absl::StatusOr<size_t> page_size = simulation::PageSize(request.page_size());
  TAUT_RETURN_IF_ERROR(page_size.status());
  if (!request.page_token().empty())
    TAUT_RETURN_IF_ERROR(CheckName("page_token", request.page_token()));

  v1::ListWorldsResponse response;
  const std::lock_guard lock(mutex_);
  if (shut_down_) return ShuttingDown();
  for (auto next = worlds_.upper_bound(request.page_token()); next != worlds_.end(); ++next) {
    const auto& [name, world] = *next;
    if (visible && !visible(name)) continue;
    if (std::cmp_equal(response.worlds_size(), *page_size)) {
      response.set_next_page_token(response.worlds().rbegin()->name());
      break;
    }
    *response.add_worlds() =
        world.ok() ? (*world)->Describe() : DescribeUnrecovered(name, world.status());
  }
  return response;
}

size_t Registry::Count() {
  const std::lock_guard lock(mutex_);
  return claimed_.size() + std::ranges::count_if(worlds_, [&](const auto& world) {
           return (world.second.ok() || recovery_.Has(world.first)) &&
                  !claimed_.contains(world.first);
         });
}

HostStats Registry::Stats() {
  const std::lock_guard lock(mutex_);
  HostStats stats{.totals = retired_, .expired_worlds = expired_worlds_};
  for (const auto& [name, world] : worlds_) {
    const bool recovering = !world.ok() && recovery_.Has(name);
    stats.worlds.push_back(
        world.ok() ? (*world)->Stats()
                   : WorldStats{.name = name, .served = recovering, .recovering = recovering});
    stats.totals.Add(stats.worlds.back().totals);
  }
  return stats;
}

absl::StatusOr<std::shared_ptr<Registry::Claim>> Registry::Reserve(ClaimRequest request) {
  TAUT_RETURN_IF_ERROR(CheckName(request.field, request.name));
  const std::lock_guard lock(mutex_);
  if (shut_down_) return ShuttingDown();
  if (draining_) return absl::UnavailableError("the server is draining, and takes no new world");
  const bool exists = worlds_.contains(request.name);
  if (exists && !request.replace) {
    return FieldError(request.field, Quote(request.name) + " exists",
                      absl::StatusCode::kAlreadyExists);
  }
  if (claimed_.contains(request.name)) {
    return FieldError(request.field,
                      absl::StrCat(Quote(request.name), " is being ",
                                   exists ? "replaced" : "created", " by another call"),
                      absl::StatusCode::kAborted);
  }
  const Limits& limits = services_.limits;
  if (!exists) {
    TAUT_RETURN_IF_ERROR(CheckCount(request.field, worlds_.size() + claimed_.size() + 1,
                                    limits.max_worlds, "worlds", "max-worlds"));
  } else if (const Slot& old = worlds_.at(request.name); old.ok()) {
    TAUT_RETURN_IF_ERROR((*old)->lease().Check(""));
  } else if (recovery_.Has(request.name)) {
    return old.status();
  }
  TAUT_RETURN_IF_ERROR(CheckCount("scene", unbuilt_bytes_ + request.scene_bytes,
                                  limits.max_queued_bytes, "bytes of scenes waiting to be built",
                                  "max-queued-bytes"));
  unbuilt_bytes_ += request.scene_bytes;
  claimed_.insert(request.name);
  return std::make_shared<Claim>(*this, std::move(request));
}

void Registry::Install(const std::shared_ptr<Claim>& claim,
                       absl::StatusOr<simulation::Simulation> simulation,
                       storage::Metadata metadata, std::optional<v1::Upgrade> upgrade,
                       Call<v1::World> call) {
  const simulation::DeferredSave image = journals_ != nullptr && simulation.ok()
                                             ? simulation->Capture(/*with_history=*/true)
                                             : nullptr;
  const auto new_world = std::make_shared<NewWorld>(NewWorld{
      claim, std::move(simulation), std::move(metadata), std::move(upgrade), std::move(call)});
  const auto admit = [this, new_world, image] {
    absl::StatusOr<v1::World> world = Admit(*new_world, image);
    if (!world.ok()) new_world->claim->Drop();
    new_world->call.reply(std::move(world));
  };
  if (!image) return admit();
  journals_->RunOnWriter(claim->request().name, admit);
}

absl::StatusOr<v1::World> Registry::Admit(NewWorld& new_world,
                                          const simulation::DeferredSave& image) {
  TAUT_RETURN_IF_ERROR(new_world.simulation.status());
  TAUT_RETURN_IF_ERROR(CheckOpen());
  if (new_world.call.stop.stop_requested()) return CallerGone();
  const std::string& name = new_world.claim->request().name;
  const absl::Status end_status = NoSuchWorld(name, "was replaced");
  const Slot old = FindByName(name);
  if (old.ok()) TAUT_RETURN_IF_ERROR((*old)->lease().BeginDelete(""));
  absl::StatusOr<std::shared_ptr<storage::Journal>> journal = std::shared_ptr<storage::Journal>();
  if (image) journal = journals_->Create(name, image, new_world.metadata, end_status);
  if (!journal.ok() && old.ok()) (*old)->lease().AbortDelete();
  TAUT_RETURN_IF_ERROR(journal.status());
  const auto world =
      std::make_shared<HostedWorld>(name, new_world.metadata, *std::move(new_world.simulation),
                                    new_world.upgrade, *journal, services_);

  const std::lock_guard lock(mutex_);
  if (shut_down_) return ShuttingDown();
  new_world.claim->ReleaseLocked();
  Retire(std::exchange(worlds_[name], world), end_status);
  if (new_world.metadata.lease_seconds > 0) ScheduleLeaseCheck(Now() + kMinLeaseCheckDelay);
  v1::World described = world->Describe();
  world->Start();
  return described;
}

void Registry::Retire(const Slot& slot, const absl::Status& end_status) {
  if (!slot.ok()) return;
  retired_.Add((*slot)->Stats().totals);
  (*slot)->End(end_status, absl::OkStatus());
}

void Registry::Delete(const v1::DeleteWorldRequest& request,
                      const Call<v1::DeleteWorldResponse>& call) {
  absl::Status status = CheckRequest(request);
  status.Update(CheckName("world", request.world()));
  if (!status.ok()) return call.reply(status);
  RunRemoval(request.world(), [this, request, call] {
    const absl::Status removed =
        Remove(request.world(), NoSuchWorld(request.world(), "was deleted"),
               [&](Lease& lease) { return lease.BeginDelete(request.if_hold()); });
    if (!removed.ok()) return call.reply(removed);
    call.reply(v1::DeleteWorldResponse());
  });
}

void Registry::RunRemoval(const std::string& name, std::function<void()> removal) {
  if (journals_ == nullptr) return removal();
  journals_->RunOnWriter(name, std::move(removal));
}

absl::Status Registry::Remove(const std::string& name, const absl::Status& end_status,
                              const std::function<absl::Status(Lease&)>& begin_delete) {
  std::unique_lock lock(mutex_);
  if (shut_down_) return ShuttingDown();
  if (!worlds_.contains(name)) return NoSuchWorld(name, "does not exist");
  const Slot old = worlds_.at(name);
  if (!old.ok() && recovery_.Has(name)) return old.status();
  Lease none(0, "");
  Lease& lease = old.ok() ? (*old)->lease() : none;
  TAUT_RETURN_IF_ERROR(begin_delete(lease));
  if (journals_ != nullptr) {
    // Only this thread gives the name to another world, though a shutdown may come meanwhile.
    lock.unlock();
    const absl::Status removed = journals_->Remove(name, end_status);
    if (!removed.ok()) lease.AbortDelete();
    TAUT_RETURN_IF_ERROR(removed);
    lock.lock();
  }
  if (worlds_.erase(name) > 0) Retire(old, end_status);
  return absl::OkStatus();
}

void Registry::WatchLeases() {
  const std::lock_guard lock(mutex_);
  ScheduleLeaseCheck(Now() + kMinLeaseCheckDelay);
}

void Registry::ScheduleLeaseCheck(Time time) {
  if (shut_down_ || (next_lease_check_ && *next_lease_check_ <= time)) return;
  next_lease_check_ = time;
  services_.timers.RunAt(time, [this] { CheckLeases(); });
}

// A server whose worlds have no leases does not wake for this.
void Registry::CheckLeases() {
  const Time now = Now();
  std::vector<std::string> expired;
  std::unique_lock lock(mutex_);
  if (next_lease_check_.value_or(Time::max()) > now) return;  // an earlier check overtook this one
  next_lease_check_.reset();
  if (leases_paused_) return;
  std::optional<Time> next;
  for (const auto& [name, world] : worlds_) {
    const std::optional<Time> expiry = world.ok() ? (*world)->lease().Expiry(now) : std::nullopt;
    if (!expiry) continue;
    if (*expiry <= now) expired.push_back(name);
    next = std::min(*expiry, next.value_or(now + kMaxLeaseCheckDelay));
  }
  if (next) ScheduleLeaseCheck(std::max<Time>(*next, now + kMinLeaseCheckDelay));
  lock.unlock();
  for (const std::string& name : expired) RunRemoval(name, [this, name] { Expire(name); });
}

// If its file cannot be removed, the next check tries again.
void Registry::Expire(const std::string& name) {
  const absl::Status removed =
      Remove(name, NoSuchWorld(name, "was deleted when its lease ran out"),
             [](Lease& lease) { return lease.BeginDeleteIfExpired(Now()); });
  if (!removed.ok()) return;
  {
    const std::lock_guard lock(mutex_);
    ++expired_worlds_;
  }
  services_.Notice(name, "it is deleted: its lease ran out");
}

}  // namespace taut::worlds
