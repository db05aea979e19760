#include "server/host/host.h"

#include <utility>
#include <variant>

#include "server/base/errors.h"
#include "server/scheduler/limits.h"
#include "server/simulation/reads/read.h"
#include "server/simulation/save/bounded_parse.h"
#include "server/worlds/epoch.h"
#include "server/worlds/hosted_world.h"
#include "server/worlds/pending_step.h"

namespace taut::host {

using simulation::Simulation;
using simulation::Uploads;
using Reply = worlds::HostedWorld::Reply;
using When = worlds::HostedWorld::When;

namespace {

// What can be told before its shapes are cooked.
absl::Status CheckCreation(const v1::CreateWorldRequest& request, const worlds::Limits& limits) {
  TAUT_RETURN_IF_ERROR(worlds::CheckRequest(request));
  TAUT_RETURN_IF_ERROR(Simulation::CheckHistoryTicks(request.history_ticks()));
  TAUT_RETURN_IF_ERROR(simulation::CheckHistoryLength(request.history_ticks(), limits));
  const v1::Scene& scene = request.scene();
  return Within("scene",
                simulation::CheckObjects(scene.bodies_size(), scene.constraints_size(), limits));
}

absl::StatusOr<Simulation> Build(const v1::CreateWorldRequest& request, SimdLevel simd,
                                 absl::StatusOr<Uploads> uploads, const worlds::Services& services,
                                 const std::stop_token& stop) {
  TAUT_RETURN_IF_ERROR(uploads.status());
  const v1::Scene& scene = request.scene();
  const auto memory = services.memory.Reserve(simulation::kBytesPerObject *
                                              (scene.bodies_size() + scene.constraints_size()));
  TAUT_RETURN_IF_ERROR(Within("scene", memory.status()));
  auto simulation =
      Simulation::Create(scene, worlds::NewEpoch(), simd, *std::move(uploads),
                         request.history_ticks(), {services.NewAdmission(), InterruptOf(stop)});
  TAUT_RETURN_IF_ERROR(Within("scene", simulation.status()));
  return simulation;
}

template <typename Request>
auto ReadUntil(const std::stop_token& stop, const Simulation& simulation, const Request& request) {
  if constexpr (requires { simulation::Read(simulation, request, InterruptOf(stop)); }) {
    return simulation::Read(simulation, request, InterruptOf(stop));
  } else {
    return simulation::Read(simulation, request);
  }
}

void SubmitStep(worlds::HostedWorld& world, v1::StepRequest request, Uploads uploads, size_t bytes,
                Call<v1::StepResponse> call, std::shared_ptr<watch::Subscription> subscription) {
  const Reply reply_when = request.reply_before_durable() ? Reply::kAtOnce : Reply::kWhenDurable;
  world.SubmitDurably(When::kBetweenTicks, reply_when, bytes, std::move(call),
                      [request = std::move(request), uploads = std::move(uploads),
                       subscription = std::move(subscription)](
                          worlds::WorldRunner& runner, Call<v1::StepResponse> admitted) mutable {
                        runner.Enqueue({std::move(request), std::move(uploads), std::move(admitted),
                                        std::move(subscription)});
                      });
}

}  // namespace

Host::Host(int threads, SimdLevel simd, const worlds::Limits& limits, worlds::Notify notify)
    : threads_(threads),
      simd_(simd),
      limits_(limits),
      services_{limits_, memory_, scheduler_, timers_, std::move(notify)},
      scheduler_(threads, scheduler::kMaxOverflowThreads) {
  fanout_thread_.LowerPriority();
}

Host::~Host() {
  Shutdown();
  // Before the scheduler, to which all post.
  transfers_.Stop();
  cooker_.Stop();
  timers_.Stop();
}

absl::Status Host::UseDataDirectory(const worlds::StorageOptions& options) {
  return registry_.Recover(options, simd_,
                           [this](ShapeDef def) { return cooker_.Make(std::move(def)); });
}

void Host::Shutdown() {
  transfers_.Close();
  cooker_.Close();
  registry_.Shutdown();
}

worlds::HostStats Host::Stats() {
  worlds::HostStats stats = registry_.Stats();
  stats.memory_bytes = memory_.resident_bytes();
  stats.max_memory_bytes = memory_.max_bytes();
  stats.displaced_turns = scheduler_.displaced_turns();
  return stats;
}

absl::Status Host::CheckRoomToParse(absl::string_view encoded,
                                    const google::protobuf::Descriptor& type) {
  TAUT_RETURN_IF_ERROR(CheckCount("request", encoded.size(), limits_.max_request_bytes, "bytes",
                                  "max-request-bytes"));
  const size_t most = save::kMaxMemoryPerByte * limits_.max_request_bytes;
  const size_t bytes = save::MemoryToParse(encoded, type, most);
  TAUT_RETURN_IF_ERROR(
      CheckCount("request", bytes, most, "or more bytes once it is parsed", "max-request-bytes"));
  return Within("request", memory_.Reserve(bytes).status());
}

void Host::Handle(const v1::GetServerRequest& request, const Call<v1::GetServerResponse>& call) {
  if (absl::Status status = worlds::CheckRequest(request); !status.ok()) return call.reply(status);
  v1::GetServerResponse response;
  response.set_release(TAUT_RELEASE);
  response.set_simulation_version(kSimulationVersion);
  response.set_threads(threads_);
  response.set_simd(std::string(SimdLevelName(simd_)));
  call.reply(std::move(response));
}

void Host::Handle(v1::CreateWorldRequest request, Call<v1::CreateWorldResponse> call) {
  if (absl::Status status = CheckCreation(request, limits_); !status.ok())
    return call.reply(status);
  const size_t bytes = request.ByteSizeLong();
  const auto claim = registry_.Reserve({.name = request.world(), .scene_bytes = bytes});
  if (!claim.ok()) return call.reply(claim.status());
  const auto held = std::make_shared<v1::CreateWorldRequest>(std::move(request));
  const auto build = [this, held, claim = *claim, call](absl::StatusOr<Uploads> uploads) {
    scheduler_.Post([this, held, claim, call, uploads = std::move(uploads)]() mutable {
      absl::StatusOr<Simulation> built =
          Build(*held, simd_, std::move(uploads), services_, call.stop);
      registry_.Install(claim, std::move(built),
                        storage::MakeMetadata(held->clock(), held->lease_seconds()), std::nullopt,
                        worlds::ReplyWithWorld(std::move(call)));
    });
  };
  cooker_.Cook(shapes::ShapesToCook(*held->mutable_scene()), bytes, {build, std::move(call.stop)});
}

void Host::Handle(const v1::GetWorldRequest& request, const Call<v1::GetWorldResponse>& call) {
  const auto world = registry_.Find(request);
  if (!world.ok()) return call.reply(world.status());
  v1::GetWorldResponse response;
  *response.mutable_world() = (*world)->Describe();
  call.reply(std::move(response));
}

void Host::Handle(const v1::ListWorldsRequest& request, const Call<v1::ListWorldsResponse>& call,
                  const worlds::Registry::Filter& visible) {
  call.reply(registry_.List(request, visible));
}

void Host::Handle(v1::UpdateWorldRequest request, Call<v1::UpdateWorldResponse> call) {
  const auto world = registry_.Find(request);
  if (!world.ok()) return call.reply(world.status());
  const size_t bytes = request.ByteSizeLong();
  (*world)->SubmitDurably(When::kBetweenSteps, Reply::kWhenDurable, bytes,
                          (*world)->WithLeaseRenewal(std::move(call)),
                          [this, hosted = world->get(), request = std::move(request)](
                              worlds::WorldRunner& runner, const auto& admitted) {
                            const absl::Status status = runner.Update(request);
                            if (!status.ok()) return admitted.reply(status);
                            v1::UpdateWorldResponse response;
                            *response.mutable_world() = hosted->Describe();
                            if (response.world().lease_seconds() > 0) registry_.WatchLeases();
                            admitted.reply(std::move(response));
                          });
}

void Host::Handle(const v1::DeleteWorldRequest& request,
                  const Call<v1::DeleteWorldResponse>& call) {
  registry_.Delete(request, call);
}

void Host::Handle(v1::StepRequest request, Call<v1::StepResponse> call,
                  std::shared_ptr<watch::Subscription> stream,
                  const std::function<void()>& on_queued) {
  const auto world = registry_.Find(request);
  if (!world.ok()) return call.reply(world.status());
  call = (*world)->WithLeaseRenewal(std::move(call));
  if (absl::Status status = worlds::PendingStep::Check(request, limits_); !status.ok())
    return call.reply(status);
  if (stream == nullptr) stream = NewSubscription(watch::Subscription::Kind::kOneReply, nullptr);
  const size_t bytes = request.ByteSizeLong();
  if (shapes::ShapesToCook(request).empty()) {
    SubmitStep(**world, std::move(request), {}, bytes, std::move(call), std::move(stream));
    return on_queued();
  }
  const auto held = std::make_shared<v1::StepRequest>(std::move(request));
  const auto submit = [world = *world, held, bytes, call, stream,
                       on_queued](absl::StatusOr<Uploads> uploads) {
    if (!uploads.ok()) return call.reply(uploads.status());
    SubmitStep(*world, std::move(*held), *std::move(uploads), bytes, call, stream);
    on_queued();
  };
  cooker_.Cook(shapes::ShapesToCook(*held), bytes, {submit, std::move(call.stop)});
}

bool Host::MayQueueAhead(const v1::StepRequest& request) {
  const auto world = registry_.FindByName(request.world());
  return world.ok() && (*world)->MayQueueAhead(request.ByteSizeLong());
}

void Host::Handle(const v1::GetUploadRequest& request, const Call<v1::GetUploadResponse>& call) {
  call.reply(cooker_.Read(request));
}

// Unlike other reads it waits for the disk: a client forgets what it is told has been applied.
void Host::Handle(const v1::ListSourcesRequest& request, Call<v1::ListSourcesResponse> call) {
  const auto world = registry_.Find(request);
  if (!world.ok()) return call.reply(world.status());
  (*world)->SubmitDurably(When::kBetweenTicks, Reply::kWhenDurable, 0, std::move(call),
                          [request](worlds::WorldRunner& runner, const auto& admitted) {
                            admitted.reply(simulation::Read(runner.simulation(), request));
                          });
}

template <typename Request, typename Response>
void Host::Handle(Request request, Call<Response> call) {
  const auto world = registry_.Find(request);
  if (!world.ok()) return call.reply(world.status());
  const size_t bytes = request.ByteSizeLong();
  (*world)->Submit(
      When::kBetweenTicks, bytes, std::move(call),
      [request = std::move(request)](worlds::WorldRunner& runner, const auto& admitted) {
        admitted.reply(ReadUntil(admitted.stop, runner.simulation(), request));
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
template void Host::Handle(v1::ListRaisedRigsRequest, Call<v1::ListRaisedRigsResponse>);
template void Host::Handle(v1::ListIgnoredPairsRequest, Call<v1::ListIgnoredPairsResponse>);
template void Host::Handle(v1::ListPrefabsRequest, Call<v1::ListPrefabsResponse>);
template void Host::Handle(v1::ListInstancesRequest, Call<v1::ListInstancesResponse>);
template void Host::Handle(v1::QueryRequest, Call<v1::QueryResponse>);
template void Host::Handle(v1::DrawRequest, Call<v1::DrawResponse>);

std::shared_ptr<watch::Subscription> Host::NewSubscription(watch::Subscription::Kind kind,
                                                           std::function<void()> notify) {
  return std::make_shared<watch::Subscription>(kind, fanout_thread_, memory_, std::move(notify));
}

std::shared_ptr<watch::Watcher> Host::NewWatcher(std::function<void()> notify) {
  return std::make_shared<watch::Watcher>(memory_, std::move(notify));
}

void Host::Watch(const v1::WatchWorldRequest& request,
                 const std::shared_ptr<watch::Watcher>& stream) {
  const auto world = registry_.Find(request);
  if (!world.ok()) return stream->End(world.status());
  if (absl::Status status = stream->SetRequest(request); !status.ok()) return stream->End(status);
  Call<std::monostate> call{[stream](const absl::StatusOr<std::monostate>& started) {
    if (!started.ok()) stream->End(started.status());
  }};
  (*world)->Submit(When::kBetweenTicks, 0, std::move(call),
                   [this, stream](worlds::WorldRunner& runner, const auto& admitted) {
                     const absl::Status status = runner.Watch(stream, fanout_thread_);
                     if (!status.ok()) return admitted.reply(status);
                     admitted.reply(std::monostate());
                   });
}

}  // namespace taut::host
