#include "server/host/registry.h"

#include <algorithm>
#include <chrono>
#include <latch>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "server/host/epoch.h"
#include "server/host/hosted_world.h"
#include "server/host/journals.h"
#include "server/host/limits.h"
#include "server/simulation/codec/known_fields.h"
#include "server/simulation/reads/read.h"

namespace taut::host {

using simulation::Quote;
using simulation::Refuse;

namespace {

// A lease lasts a second at least. An alarm cannot be withdrawn, so none is set for long.
constexpr std::chrono::milliseconds kSoonestReview(250);
constexpr std::chrono::minutes kLatestReview(1);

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
  Claim(Registry& registry, Wish wish) : registry_(&registry), wish_(std::move(wish)) {}
  Claim(const Claim&) = delete;
  ~Claim() { Drop(); }

  const Wish& wish() const { return wish_; }
  void Drop() {
    if (registry_ == nullptr) return;
    const std::lock_guard lock(registry_->mutex_);
    Spend();
  }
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

struct Registry::Newcomer {
  std::shared_ptr<Claim> claim;
  absl::StatusOr<simulation::Simulation> simulation;
  storage::Terms terms;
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
  TAUT_TRY(directory.status());
  const auto stock =
      directory->TakeStock([](const std::string& name) { return CheckName("its name", name); });
  TAUT_TRY(stock.status());
  for (const std::string& line : stock->strays) options.log(line);
  journals_ = std::make_unique<Journals>(*std::move(directory), options.log);
  storage_closed_ = options.closed;

  const auto resume = [&](const std::string& name) -> Slot {
    auto resumed = journals_->Resume(name, {NewEpoch(), simd, make_shape, options.salvage});
    TAUT_TRY(resumed.status());
    storage::Recovered& world = resumed->world;
    // Whatever the limits are now, a stored world opens.
    world.simulation.SetAdmission(services_.NewAdmission());
    return std::make_shared<HostedWorld>(name, world.terms, std::move(world.simulation),
                                         world.upgrade, resumed->journal, services_);
  };
  const auto unfinished = std::make_shared<std::latch>(std::ssize(stock->worlds));
  for (const std::string& name : stock->worlds) {
    services_.scheduler.Post([&, unfinished] {
      Slot slot = resume(name);
      const std::lock_guard lock(mutex_);
      worlds_[name] = std::move(slot);
      unfinished->count_down();
    });
  }
  unfinished->wait();
  const std::lock_guard lock(mutex_);
  for (const auto& [name, world] : worlds_) {
    if (!world.ok()) continue;
    // Its owner could not call until now.
    (*world)->tenure().Renew();
    (*world)->Wake();
  }
  ReviewLeasesBy(Now() + kSoonestReview);
  return absl::OkStatus();
}

void Registry::Drain() {
  const std::lock_guard lock(mutex_);
  draining_ = true;
}

void Registry::Shutdown() {
  const std::lock_guard lock(mutex_);
  shut_down_ = true;
  for (const auto& [name, world] : std::exchange(worlds_, {})) {
    if (world.ok()) (*world)->End(ShuttingDown(), ShuttingDown());
  }
}

absl::Status Registry::CheckOpen() {
  const std::lock_guard lock(mutex_);
  return shut_down_ ? ShuttingDown() : absl::OkStatus();
}

Registry::Slot Registry::FindByName(const std::string& name) {
  TAUT_TRY(CheckName("world", name));
  const std::lock_guard lock(mutex_);
  if (shut_down_) return ShuttingDown();
  const auto found = worlds_.find(name);
  if (found != worlds_.end()) return found->second;
  return NoSuchWorld(name, "does not exist");
}

absl::StatusOr<v1::ListWorldsResponse> Registry::List(const v1::ListWorldsRequest& request,
                                                      const Filter& visible) {
  TAUT_TRY(CheckRequest(request));
  const absl::StatusOr<size_t> page_size = simulation::PageSize(request.page_size());
  TAUT_TRY(page_size.status());
  if (!request.page_token().empty()) TAUT_TRY(CheckName("page_token", request.page_token()));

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
           return world.second.ok() && !claimed_.contains(world.first);
         });
}

HostStats Registry::Stats() {
  const std::lock_guard lock(mutex_);
  HostStats stats{.totals = retired_, .expired_worlds = expired_worlds_};
  for (const auto& [name, world] : worlds_) {
    stats.worlds.push_back(world.ok() ? (*world)->Stats()
                                      : WorldStats{.name = name, .served = false});
    stats.totals.Add(stats.worlds.back().totals);
  }
  return stats;
}

absl::StatusOr<std::shared_ptr<Registry::Claim>> Registry::Reserve(Wish wish) {
  TAUT_TRY(CheckName(wish.field, wish.name));
  const std::lock_guard lock(mutex_);
  if (shut_down_) return ShuttingDown();
  if (draining_) return absl::UnavailableError("the server is draining, and takes no new world");
  const bool exists = worlds_.contains(wish.name);
  if (exists && !wish.replace) {
    return Refuse(wish.field, Quote(wish.name) + " exists", absl::StatusCode::kAlreadyExists);
  }
  if (claimed_.contains(wish.name)) {
    return Refuse(wish.field,
                  absl::StrCat(Quote(wish.name), " is being ", exists ? "replaced" : "created",
                               " by another call"),
                  absl::StatusCode::kAborted);
  }
  const Limits& limits = services_.limits;
  if (!exists) {
    TAUT_TRY(simulation::CheckCount(wish.field, worlds_.size() + claimed_.size() + 1,
                                    limits.max_worlds, "worlds", "max-worlds"));
  } else if (const Slot& old = worlds_.at(wish.name); old.ok()) {
    TAUT_TRY((*old)->tenure().Check(""));
  }
  TAUT_TRY(simulation::CheckCount("scene", unbuilt_bytes_ + wish.scene_bytes,
                                  limits.max_queued_bytes, "bytes of scenes waiting to be built",
                                  "max-queued-bytes"));
  unbuilt_bytes_ += wish.scene_bytes;
  claimed_.insert(wish.name);
  return std::make_shared<Claim>(*this, std::move(wish));
}

void Registry::Install(const std::shared_ptr<Claim>& claim,
                       absl::StatusOr<simulation::Simulation> simulation, storage::Terms terms,
                       std::optional<v1::Upgrade> upgrade, Call<v1::World> call) {
  const simulation::DeferredSave image = journals_ != nullptr && simulation.ok()
                                             ? simulation->Capture(/*with_history=*/true)
                                             : nullptr;
  const auto newcomer = std::make_shared<Newcomer>(Newcomer{
      claim, std::move(simulation), std::move(terms), std::move(upgrade), std::move(call)});
  const auto admit = [this, newcomer, image] {
    absl::StatusOr<v1::World> world = Admit(*newcomer, image);
    if (!world.ok()) newcomer->claim->Drop();
    newcomer->call.reply(std::move(world));
  };
  if (!image) return admit();
  journals_->RunOnWriter(claim->wish().name, admit);
}

absl::StatusOr<v1::World> Registry::Admit(Newcomer& newcomer,
                                          const simulation::DeferredSave& image) {
  TAUT_TRY(newcomer.simulation.status());
  TAUT_TRY(CheckOpen());
  if (newcomer.call.stop.stop_requested()) return CallerGone();
  const std::string& name = newcomer.claim->wish().name;
  const absl::Status farewell = NoSuchWorld(name, "was replaced");
  const Slot old = FindByName(name);
  if (old.ok()) TAUT_TRY((*old)->tenure().Condemn(""));
  absl::StatusOr<std::shared_ptr<Journal>> journal = std::shared_ptr<Journal>();
  if (image) journal = journals_->Create(name, image, newcomer.terms, farewell);
  if (!journal.ok() && old.ok()) (*old)->tenure().Reprieve();
  TAUT_TRY(journal.status());
  const auto world = std::make_shared<HostedWorld>(
      name, newcomer.terms, *std::move(newcomer.simulation), newcomer.upgrade, *journal, services_);

  const std::lock_guard lock(mutex_);
  if (shut_down_) return ShuttingDown();
  newcomer.claim->Spend();
  Retire(std::exchange(worlds_[name], world), farewell);
  if (newcomer.terms.lease_seconds > 0) ReviewLeasesBy(Now() + kSoonestReview);
  v1::World described = world->Describe();
  world->Wake();
  return described;
}

void Registry::Retire(const Slot& slot, const absl::Status& farewell) {
  if (!slot.ok()) return;
  retired_.Add((*slot)->Stats().totals);
  (*slot)->End(farewell, absl::OkStatus());
}

void Registry::Delete(const v1::DeleteWorldRequest& request,
                      const Call<v1::DeleteWorldResponse>& call) {
  absl::Status status = CheckRequest(request);
  status.Update(CheckName("world", request.world()));
  if (!status.ok()) return call.reply(status);
  RunRemoval(request.world(), [this, request, call] {
    const absl::Status removed =
        Remove(request.world(), NoSuchWorld(request.world(), "was deleted"),
               [&](Tenure& tenure) { return tenure.Condemn(request.if_hold()); });
    if (!removed.ok()) return call.reply(removed);
    call.reply(v1::DeleteWorldResponse());
  });
}

void Registry::RunRemoval(const std::string& name, std::function<void()> removal) {
  if (journals_ == nullptr) return removal();
  journals_->RunOnWriter(name, std::move(removal));
}

absl::Status Registry::Remove(const std::string& name, const absl::Status& farewell,
                              const std::function<absl::Status(Tenure&)>& condemn) {
  std::unique_lock lock(mutex_);
  if (shut_down_) return ShuttingDown();
  if (!worlds_.contains(name)) return NoSuchWorld(name, "does not exist");
  const Slot old = worlds_.at(name);
  Tenure none(0, "");
  Tenure& tenure = old.ok() ? (*old)->tenure() : none;
  TAUT_TRY(condemn(tenure));
  if (journals_ != nullptr) {
    // Only this thread gives the name to another world, though a shutdown may come meanwhile.
    lock.unlock();
    const absl::Status removed = journals_->Remove(name, farewell);
    if (!removed.ok()) tenure.Reprieve();
    TAUT_TRY(removed);
    lock.lock();
  }
  if (worlds_.erase(name) > 0) Retire(old, farewell);
  return absl::OkStatus();
}

void Registry::WatchLeases() {
  const std::lock_guard lock(mutex_);
  ReviewLeasesBy(Now() + kSoonestReview);
}

void Registry::ReviewLeasesBy(Time time) {
  if (shut_down_ || (next_review_ && *next_review_ <= time)) return;
  next_review_ = time;
  services_.alarms.RunAt(time, [this] { ReviewLeases(); });
}

// A server whose worlds have no leases does not wake for this.
void Registry::ReviewLeases() {
  const Time now = Now();
  std::vector<std::string> expired;
  std::unique_lock lock(mutex_);
  if (next_review_.value_or(Time::max()) > now) return;  // an earlier review overtook this one
  next_review_.reset();
  std::optional<Time> next;
  for (const auto& [name, world] : worlds_) {
    const std::optional<Time> expiry = world.ok() ? (*world)->tenure().Expiry(now) : std::nullopt;
    if (!expiry) continue;
    if (*expiry <= now) expired.push_back(name);
    next = std::min(*expiry, next.value_or(now + kLatestReview));
  }
  if (next) ReviewLeasesBy(std::max<Time>(*next, now + kSoonestReview));
  lock.unlock();
  for (const std::string& name : expired) RunRemoval(name, [this, name] { Expire(name); });
}

// If its file cannot be removed, the next review tries again.
void Registry::Expire(const std::string& name) {
  const absl::Status removed =
      Remove(name, NoSuchWorld(name, "was deleted when its lease ran out"),
             [](Tenure& tenure) { return tenure.CondemnIfExpired(Now()); });
  if (!removed.ok()) return;
  {
    const std::lock_guard lock(mutex_);
    ++expired_worlds_;
  }
  services_.Tell(name, "it is deleted: its lease ran out");
}

}  // namespace taut::host
