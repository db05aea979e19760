#include "server/host/host.h"

#include <algorithm>
#include <chrono>
#include <utility>
#include <variant>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "server/host/exchange.h"
#include "server/host/hosted_world.h"
#include "server/host/limits.h"
#include "server/simulation/errors.h"
#include "server/simulation/known_fields.h"
#include "server/simulation/read.h"

namespace taut::host {

using simulation::Quote;
using simulation::Refuse;
using simulation::Uploads;
using When = HostedWorld::When;

namespace {

// The simulation checks scenes, batches and queries, and a bad batch or query fails by itself.
absl::Status CheckKnownFields(const google::protobuf::Message& request) {
  return simulation::CheckKnownFields(
      request, {v1::Scene::descriptor(), v1::Batch::descriptor(), v1::Query::descriptor()});
}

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

// Epochs count up from the time of day, so that those of a restarted server differ too.
uint64_t FirstEpoch() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
}

void SubmitStep(HostedWorld& world, v1::StepRequest request, Uploads uploads, size_t bytes,
                Call<v1::StepResponse> call, std::shared_ptr<Subscription> feed) {
  world.Submit(When::kBetweenTicks, bytes, std::move(call),
               [request = std::move(request), uploads = std::move(uploads), feed = std::move(feed)](
                   WorldRunner& runner, Call<v1::StepResponse> admitted) mutable {
                 runner.Enqueue({std::move(request), std::move(uploads), std::move(admitted),
                                 std::move(feed)});
               });
}

}  // namespace

Host::Host(int threads, SimdLevel simd)
    : threads_(threads), simd_(simd), last_epoch_(FirstEpoch()), scheduler_(threads) {}

Host::~Host() {
  Shutdown();
  // Before the scheduler, to which both post.
  workshop_.Stop();
  alarms_.Stop();
}

void Host::Shutdown() {
  const std::lock_guard lock(mutex_);
  shut_down_ = true;
  workshop_.Close();
  for (const auto& [name, world] : std::exchange(worlds_, {})) {
    if (world != nullptr) world->End(ShuttingDown(), ShuttingDown());
  }
}

template <typename Request>
absl::StatusOr<std::shared_ptr<HostedWorld>> Host::Find(const Request& request) {
  TAUT_TRY(CheckKnownFields(request));
  TAUT_TRY(CheckName("world", request.world()));
  const std::lock_guard lock(mutex_);
  if (shut_down_) return ShuttingDown();
  const auto found = worlds_.find(request.world());
  if (found != worlds_.end() && found->second != nullptr) return found->second;
  return NoSuchWorld(request.world(), "does not exist");
}

void Host::Handle(const v1::GetServerRequest& request, const Call<v1::GetServerResponse>& call) {
  if (absl::Status status = CheckKnownFields(request); !status.ok()) return call.reply(status);
  v1::GetServerResponse response;
  response.set_release(TAUT_RELEASE);
  response.set_simulation_version(kSimulationVersion);
  response.set_threads(threads_);
  response.set_simd(std::string(SimdLevelName(simd_)));
  call.reply(std::move(response));
}

void Host::Handle(v1::CreateWorldRequest request, Call<v1::CreateWorldResponse> call) {
  const size_t bytes = request.ByteSizeLong();
  const absl::StatusOr<uint64_t> epoch = Reserve(request, bytes);
  if (!epoch.ok()) return call.reply(epoch.status());
  const auto held = std::make_shared<v1::CreateWorldRequest>(std::move(request));
  const auto build = [this, held, bytes, epoch = *epoch, call](absl::StatusOr<Uploads> uploads) {
    scheduler_.Post([this, held, bytes, epoch, call, uploads = std::move(uploads)]() mutable {
      call.reply(Build(*held, bytes, epoch, std::move(uploads), call.stop));
    });
  };
  workshop_.Prepare(ShapesToPrepare(*held->mutable_scene()), bytes, {build, std::move(call.stop)});
}

// Holds the name while the world is built, and gives its epoch.
absl::StatusOr<uint64_t> Host::Reserve(const v1::CreateWorldRequest& request, size_t bytes) {
  TAUT_TRY(CheckKnownFields(request));
  TAUT_TRY(CheckName("world", request.world()));
  const std::lock_guard lock(mutex_);
  if (shut_down_) return ShuttingDown();
  if (worlds_.contains(request.world())) {
    return Refuse("world", Quote(request.world()) + " exists", absl::StatusCode::kAlreadyExists);
  }
  TAUT_TRY(simulation::CheckCount("world", worlds_.size() + 1, kMaxWorlds, "worlds"));
  TAUT_TRY(simulation::CheckCount("scene", unbuilt_bytes_ + bytes, kMaxPendingBytes,
                                  "bytes of scenes waiting to be built"));
  unbuilt_bytes_ += bytes;
  worlds_[request.world()] = nullptr;
  return ++last_epoch_;
}

absl::StatusOr<v1::CreateWorldResponse> Host::Build(const v1::CreateWorldRequest& request,
                                                    size_t bytes, uint64_t epoch,
                                                    absl::StatusOr<Uploads> uploads,
                                                    const std::stop_token& stop) {
  const absl::Status prepared = uploads.status();
  auto simulation = prepared.ok() ? simulation::Simulation::Create(request.scene(), epoch, simd_,
                                                                   *std::move(uploads))
                                  : prepared;
  const std::lock_guard lock(mutex_);
  worlds_.erase(request.world());
  unbuilt_bytes_ -= bytes;
  TAUT_TRY(prepared);
  TAUT_TRY(simulation::Within("scene", simulation.status()));
  if (shut_down_) return ShuttingDown();
  if (stop.stop_requested()) return CallerGone();

  const auto world = std::make_shared<HostedWorld>(request.world(), request.clock(),
                                                   *std::move(simulation), scheduler_, alarms_);
  worlds_[request.world()] = world;
  v1::CreateWorldResponse response;
  *response.mutable_world() = world->Describe();
  world->Wake();
  return response;
}

void Host::Handle(const v1::GetWorldRequest& request, const Call<v1::GetWorldResponse>& call) {
  const auto world = Find(request);
  if (!world.ok()) return call.reply(world.status());
  v1::GetWorldResponse response;
  *response.mutable_world() = (*world)->Describe();
  call.reply(std::move(response));
}

void Host::Handle(const v1::ListWorldsRequest& request, const Call<v1::ListWorldsResponse>& call) {
  call.reply(List(request));
}

absl::StatusOr<v1::ListWorldsResponse> Host::List(const v1::ListWorldsRequest& request) {
  TAUT_TRY(CheckKnownFields(request));
  const absl::StatusOr<size_t> page_size = simulation::PageSize(request.page_size());
  TAUT_TRY(page_size.status());
  if (!request.page_token().empty()) TAUT_TRY(CheckName("page_token", request.page_token()));

  v1::ListWorldsResponse response;
  const std::lock_guard lock(mutex_);
  if (shut_down_) return ShuttingDown();
  for (auto next = worlds_.upper_bound(request.page_token()); next != worlds_.end(); ++next) {
    if (next->second == nullptr) continue;
    if (std::cmp_equal(response.worlds_size(), *page_size)) {
      response.set_next_page_token(response.worlds().rbegin()->name());
      break;
    }
    *response.add_worlds() = next->second->Describe();
  }
  return response;
}

void Host::Handle(v1::UpdateWorldRequest request, Call<v1::UpdateWorldResponse> call) {
  const auto world = Find(request);
  if (!world.ok()) return call.reply(world.status());
  const size_t bytes = request.ByteSizeLong();
  (*world)->Submit(When::kBetweenExchanges, bytes, std::move(call),
                   [request = std::move(request)](WorldRunner& runner, const auto& admitted) {
                     const absl::Status status = runner.Update(request);
                     if (!status.ok()) return admitted.reply(status);
                     v1::UpdateWorldResponse response;
                     *response.mutable_world() = runner.Describe();
                     admitted.reply(std::move(response));
                   });
}

void Host::Handle(const v1::DeleteWorldRequest& request,
                  const Call<v1::DeleteWorldResponse>& call) {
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

void Host::Handle(v1::StepRequest request, Call<v1::StepResponse> call,
                  std::shared_ptr<Subscription> stream) {
  const auto world = Find(request);
  if (!world.ok()) return call.reply(world.status());
  if (absl::Status status = Exchange::Check(request); !status.ok()) return call.reply(status);
  if (stream == nullptr) stream = NewSubscription(Subscription::Kind::kOneReply, nullptr);
  const size_t bytes = request.ByteSizeLong();
  if (ShapesToPrepare(request).empty()) {
    return SubmitStep(**world, std::move(request), {}, bytes, std::move(call), std::move(stream));
  }
  const auto held = std::make_shared<v1::StepRequest>(std::move(request));
  const auto submit = [world = *world, held, bytes, call, stream](absl::StatusOr<Uploads> uploads) {
    if (!uploads.ok()) return call.reply(uploads.status());
    SubmitStep(*world, std::move(*held), *std::move(uploads), bytes, call, stream);
  };
  workshop_.Prepare(ShapesToPrepare(*held), bytes, {submit, std::move(call.stop)});
}

void Host::Handle(const v1::GetUploadRequest& request, const Call<v1::GetUploadResponse>& call) {
  call.reply(workshop_.Read(request));
}

template <typename Request, typename Response>
void Host::Handle(Request request, Call<Response> call) {
  const auto world = Find(request);
  if (!world.ok()) return call.reply(world.status());
  const size_t bytes = request.ByteSizeLong();
  (*world)->Submit(When::kBetweenTicks, bytes, std::move(call),
                   [request = std::move(request)](WorldRunner& runner, const auto& admitted) {
                     admitted.reply(simulation::Read(runner.simulation(), request));
                   });
}

template void Host::Handle(v1::GetShapeRequest, Call<v1::GetShapeResponse>);
template void Host::Handle(v1::ListShapesRequest, Call<v1::ListShapesResponse>);
template void Host::Handle(v1::GetBodyRequest, Call<v1::GetBodyResponse>);
template void Host::Handle(v1::ListBodiesRequest, Call<v1::ListBodiesResponse>);
template void Host::Handle(v1::GetConstraintRequest, Call<v1::GetConstraintResponse>);
template void Host::Handle(v1::ListConstraintsRequest, Call<v1::ListConstraintsResponse>);
template void Host::Handle(v1::GetGroupRequest, Call<v1::GetGroupResponse>);
template void Host::Handle(v1::ListGroupsRequest, Call<v1::ListGroupsResponse>);
template void Host::Handle(v1::ListIgnoredPairsRequest, Call<v1::ListIgnoredPairsResponse>);
template void Host::Handle(v1::ListPrefabsRequest, Call<v1::ListPrefabsResponse>);
template void Host::Handle(v1::ListInstancesRequest, Call<v1::ListInstancesResponse>);
template void Host::Handle(v1::QueryRequest, Call<v1::QueryResponse>);

std::shared_ptr<Subscription> Host::NewSubscription(Subscription::Kind kind,
                                                    std::function<void()> notify) {
  return std::make_shared<Subscription>(kind, courier_, std::move(notify));
}

void Host::Watch(const v1::WatchWorldRequest& request,
                 const std::shared_ptr<Subscription>& stream) {
  const auto world = Find(request);
  if (!world.ok()) return stream->End(world.status());
  Call<std::monostate> call{[stream](const absl::StatusOr<std::monostate>& started) {
    if (!started.ok()) stream->End(started.status());
  }};
  (*world)->Submit(When::kBetweenTicks, 0, std::move(call),
                   [stream](WorldRunner& runner, const auto& admitted) {
                     const absl::Status status = runner.Watch(stream);
                     if (!status.ok()) return admitted.reply(status);
                     admitted.reply(std::monostate());
                   });
}

}  // namespace taut::host
