#include "taut/client/client.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "client/cpp/connection.h"
#include "client/cpp/large_shapes.h"
#include "google/protobuf/empty.pb.h"
#include "google/protobuf/wrappers.pb.h"
#include "grpcpp/generic/generic_stub.h"

namespace taut::client {
namespace {

using Stub = Connection::Stub;

constexpr size_t kSavePartBytes = 1 << 20;
constexpr absl::Duration kReadinessInterval = absl::Milliseconds(50);

template <typename Request>
std::string WorldOf(const Request& request) {
  if constexpr (requires { request.world(); }) return request.world();
  return "";
}

template <typename Request, typename Response>
absl::StatusOr<Response> Invoke(const Client& client,
                                grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                             Response*),
                                const Request& request) {
  grpc::ClientContext context;
  Stub& stub = Connection::Prepare(client, WorldOf(request), context);
  Response response;
  const grpc::Status status = (stub.*method)(&context, request, &response);
  if (!status.ok()) return FromGrpc(status);
  return response;
}

// gRPC's health check, in messages of the same form, so that a program can link the real ones.
absl::Status CheckHealth(const Client& client, const std::shared_ptr<grpc::Channel>& channel) {
  using Request = google::protobuf::Empty;
  using Response = google::protobuf::Int32Value;
  constexpr int kServing = 1;
  grpc::ClientContext context;
  Connection::Prepare(client, "", context);
  grpc::CompletionQueue queue;
  grpc::TemplatedGenericStub<Request, Response> stub(channel);
  const auto call = stub.PrepareUnaryCall(&context, "/grpc.health.v1.Health/Check", {}, &queue);
  Response response;
  grpc::Status status;
  call->StartCall();
  call->Finish(&response, &status, &queue);
  void* tag = nullptr;
  bool ok = false;
  queue.Next(&tag, &ok);
  if (!status.ok() || response.value() == kServing) return FromGrpc(status);
  return absl::UnavailableError("the server is starting or draining");
}

template <typename Response, typename Field>
absl::StatusOr<Field> Take(absl::StatusOr<Response> response, Field* (Response::*field)()) {
  if (!response.ok()) return response.status();
  return std::move(*((*response).*field)());
}

template <typename Request>
Request For(const std::string& world) {
  Request request;
  request.set_world(world);
  return request;
}

absl::Status UploadEach(const Client& client, const std::vector<PlacedShape>& shapes,
                        absl::string_view prefix) {
  for (const auto& [shape, path] : shapes) {
    const absl::StatusOr<v1::Upload> upload = client.UploadShape(*shape);
    if (upload.ok()) {
      shape->set_upload(upload.value().key());
      continue;
    }
    const absl::Status& status = upload.status();
    const bool names_field = absl::IsInvalidArgument(status) || absl::IsResourceExhausted(status) ||
                             absl::IsAlreadyExists(status);
    if (!names_field) return status;
    return {status.code(), absl::StrCat(prefix, path, ".", status.message())};
  }
  return absl::OkStatus();
}

absl::Status FromError(const v1::Error& error) {
  return {static_cast<absl::StatusCode>(error.code()), error.message()};
}

// Gives `join` each part of a reply that comes as a stream.
template <typename Request, typename Response, typename Join>
absl::Status ReadParts(const Client& client,
                       std::unique_ptr<grpc::ClientReader<Response>> (Stub::*method)(
                           grpc::ClientContext*, const Request&),
                       const Request& request, Join join) {
  grpc::ClientContext context;
  Stub& stub = Connection::Prepare(client, request.world(), context);
  const auto stream = (stub.*method)(&context, request);
  for (Response part; stream->Read(&part);) join(part);
  return FromGrpc(stream->Finish());
}

absl::Status DownloadShapes(const Client& client, v1::Scene& scene) {
  for (v1::Shape& shape : *scene.mutable_shapes()) {
    if (!shape.has_upload()) continue;
    absl::StatusOr<v1::Shape> whole = client.DownloadShape(shape.upload());
    if (!whole.ok()) return whole.status();
    whole->set_id(shape.id());
    shape = *std::move(whole);
  }
  for (v1::Prefab& prefab : *scene.mutable_prefabs()) {
    if (absl::Status status = DownloadShapes(client, *prefab.mutable_scene()); !status.ok())
      return status;
  }
  return absl::OkStatus();
}

}  // namespace

struct StepStream::Impl
    : OpenCall<grpc::ClientReaderWriter<v1::StepStreamRequest, v1::StepStreamResponse>> {
  explicit Impl(Client opener) : client(std::move(opener)) {}

  const Client client;
};
struct Recording::Impl : OpenCall<grpc::ClientReader<v1::RecordWorldResponse>> {};

Client::Client(std::shared_ptr<Connection> connection) : connection_(std::move(connection)) {}

// With no credentials there is nothing to refuse.
Client::Client(const std::string& address) : Client(*Connection::Open(address, {})) {}

absl::StatusOr<Client> Client::Connect(const std::string& address, const Credentials& credentials) {
  absl::StatusOr<std::shared_ptr<Connection>> connection = Connection::Open(address, credentials);
  if (!connection.ok()) return connection.status();
  return Client(*std::move(connection));
}

Client Client::WithTimeout(absl::Duration timeout) const {
  Client copy = *this;
  copy.timeout_ = timeout;
  return copy;
}

Client Client::RoutedTo(std::string world) const {
  Client copy = *this;
  copy.route_ = std::move(world);
  return copy;
}

absl::Status Client::WaitUntilReady() const {
  const absl::Time deadline = absl::Now() + timeout_;
  absl::Status obstacle = absl::UnavailableError("the server does not answer");
  do {
    absl::Status status = CheckHealth(WithTimeout(deadline - absl::Now()), connection_->channel());
    if (absl::IsDeadlineExceeded(status)) break;
    if (!absl::IsUnavailable(status)) return status;
    obstacle = std::move(status);
    Connection::Pause(*this, std::min(kReadinessInterval, deadline - absl::Now()));
  } while (absl::Now() < deadline);
  return obstacle;
}

#define TAUT_CALL(Method)                                                                       \
  absl::StatusOr<v1::Method##Response> Client::Call(const v1::Method##Request& request) const { \
    return Invoke(*this, &Stub::Method, request);                                               \
  }
TAUT_CALL(GetServer)
TAUT_CALL(CreateWorld)
TAUT_CALL(GetWorld)
TAUT_CALL(ListWorlds)
TAUT_CALL(UpdateWorld)
TAUT_CALL(DeleteWorld)
TAUT_CALL(ForkWorld)
TAUT_CALL(Step)
TAUT_CALL(GetShape)
TAUT_CALL(ListShapes)
TAUT_CALL(GetBody)
TAUT_CALL(ListBodies)
TAUT_CALL(GetConstraint)
TAUT_CALL(ListConstraints)
TAUT_CALL(GetGroup)
TAUT_CALL(ListGroups)
TAUT_CALL(ListRaisedRigs)
TAUT_CALL(ListIgnoredPairs)
TAUT_CALL(ListPrefabs)
TAUT_CALL(ListInstances)
TAUT_CALL(ListSources)
TAUT_CALL(Query)
TAUT_CALL(Draw)
TAUT_CALL(GetUpload)
#undef TAUT_CALL

absl::StatusOr<v1::World> Client::CreateWorld(const std::string& world, v1::Scene scene,
                                              v1::Clock clock, uint32_t history_ticks) const {
  if (absl::Status status = UploadEach(RoutedTo(world), LargeShapesOf(scene), "scene.");
      !status.ok())
    return status;
  auto request = For<v1::CreateWorldRequest>(world);
  request.set_clock(clock);
  request.set_history_ticks(history_ticks);
  *request.mutable_scene() = std::move(scene);
  return Take(Call(request), &v1::CreateWorldResponse::mutable_world);
}

absl::StatusOr<v1::World> Client::GetWorld(const std::string& world) const {
  return Take(Call(For<v1::GetWorldRequest>(world)), &v1::GetWorldResponse::mutable_world);
}

absl::Status Client::DeleteWorld(const std::string& world) const {
  return Call(For<v1::DeleteWorldRequest>(world)).status();
}

absl::StatusOr<v1::StepResponse> Client::Step(const std::string& world, uint32_t ticks) const {
  auto request = For<v1::StepRequest>(world);
  request.set_ticks(ticks);
  return Call(request);
}

absl::StatusOr<v1::BatchResult> Client::Apply(const std::string& world, v1::Batch batch) const {
  if (absl::Status status = UploadEach(RoutedTo(world), LargeShapesOf(batch), "batches[0].");
      !status.ok())
    return status;
  auto request = For<v1::StepRequest>(world);
  *request.add_batches() = std::move(batch);
  request.set_report(v1::REPORT_EVENTS_ONLY);
  const absl::StatusOr<v1::StepResponse> response = Call(request);
  if (!response.ok()) return response.status();
  if (response->results_size() != 1) return absl::InternalError("the reply has no batch result");
  if (absl::Status status = StatusOf(response->results(0)); !status.ok()) return status;
  return response->results(0);
}

absl::StatusOr<v1::BodyInfo> Client::GetBody(const std::string& world, uint32_t id) const {
  auto request = For<v1::GetBodyRequest>(world);
  request.set_id(id);
  return Take(Call(request), &v1::GetBodyResponse::mutable_body);
}

absl::StatusOr<v1::StepResponse> Client::Rewind(const std::string& world, uint64_t tick) const {
  auto request = For<v1::StepRequest>(world);
  request.mutable_rewind()->set_tick(tick);
  return Call(request);
}

absl::StatusOr<v1::SaveWorldResponse> Client::SaveWorld(const std::string& world,
                                                        bool history) const {
  auto request = For<v1::SaveWorldRequest>(world);
  request.set_history(history);
  v1::SaveWorldResponse whole;
  const auto join = [&](const v1::SaveWorldResponse& part) {
    if (part.has_version()) *whole.mutable_version() = part.version();
    whole.mutable_data()->append(part.data());
  };
  absl::Status status = ReadParts(*this, &Stub::SaveWorld, request, join);
  if (!status.ok()) return status;
  return whole;
}

absl::StatusOr<v1::World> Client::LoadWorld(const std::string& world, absl::string_view save,
                                            v1::Clock clock, bool replace) const {
  auto request = For<v1::LoadWorldRequest>(world);
  request.set_clock(clock);
  request.set_replace(replace);
  return LoadWorld(std::move(request), save);
}

absl::StatusOr<v1::World> Client::LoadWorld(v1::LoadWorldRequest request,
                                            absl::string_view save) const {
  grpc::ClientContext context;
  v1::LoadWorldResponse response;
  const auto stream =
      Connection::Prepare(*this, request.world(), context).LoadWorld(&context, &response);
  v1::LoadWorldRequest part = std::move(request);
  do {
    part.set_data(std::string(save.substr(0, kSavePartBytes)));
    save.remove_prefix(part.data().size());
    // A write fails once the server has refused the save, and Finish says why.
    if (!stream->Write(part)) break;
    part.Clear();
  } while (!save.empty());
  stream->WritesDone();
  if (const grpc::Status status = stream->Finish(); !status.ok()) return FromGrpc(status);
  return response.world();
}

absl::StatusOr<v1::World> Client::ForkWorld(const std::string& world,
                                            const std::string& new_world) const {
  auto request = For<v1::ForkWorldRequest>(world);
  request.set_new_world(new_world);
  return Take(Call(request), &v1::ForkWorldResponse::mutable_world);
}

absl::StatusOr<v1::Scene> Client::ExportScene(const std::string& world) const {
  v1::Scene scene;
  absl::Status status =
      ReadParts(*this, &Stub::ExportScene, For<v1::ExportSceneRequest>(world),
                [&](const v1::ExportSceneResponse& response) { scene.MergeFrom(response.part()); });
  if (status.ok()) status = DownloadShapes(RoutedTo(world), scene);
  if (!status.ok()) return status;
  return scene;
}

absl::StatusOr<v1::Upload> Client::UploadShape(const v1::Shape& shape) const {
  grpc::ClientContext context;
  v1::UploadShapeResponse response;
  const auto stream = Connection::Prepare(*this, "", context).UploadShape(&context, &response);
  // A write fails once the server has refused the shape, and Finish says why.
  ForEachPart(shape, [&](const v1::UploadShapeRequest& part) { return stream->Write(part); });
  stream->WritesDone();
  if (const grpc::Status status = stream->Finish(); !status.ok()) return FromGrpc(status);
  return response.upload();
}

absl::StatusOr<v1::Shape> Client::DownloadShape(const std::string& key) const {
  v1::GetUploadRequest request;
  request.set_key(key);
  v1::Shape shape;
  absl::Status status = ForEachPage(
      request, [&](const v1::GetUploadResponse& page) { shape.MergeFrom(page.part()); });
  if (!status.ok()) return status;
  return shape;
}

absl::Status Client::UploadLargeShapes(v1::Batch& batch) const {
  return UploadEach(*this, LargeShapesOf(batch), "");
}

StepStream Client::OpenStepStream() const {
  return StepStream(std::make_unique<StepStream::Impl>(*this));
}

Recording Client::RecordWorld(const std::string& world) const {
  auto impl = std::make_unique<Recording::Impl>();
  impl->stream = Connection::Prepare(*this, world, impl->context)
                     .RecordWorld(&impl->context, For<v1::RecordWorldRequest>(world));
  return Recording(std::move(impl));
}

StepStream::StepStream(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
StepStream::StepStream(StepStream&&) noexcept = default;
StepStream::~StepStream() = default;

absl::StatusOr<v1::StepResponse> StepStream::Step(v1::StepRequest request) {
  if (impl_->stream == nullptr) {
    impl_->stream = Connection::Prepare(impl_->client, request.world(), impl_->context)
                        .StepStream(&impl_->context);
  }
  v1::StepStreamRequest sent;
  *sent.mutable_step() = std::move(request);
  v1::StepStreamResponse received;
  if (!impl_->end && impl_->stream->Write(sent) && impl_->stream->Read(&received)) {
    return std::move(*received.mutable_step());
  }
  const absl::Status& end = impl_->Finish();
  return end.ok() ? absl::InternalError("the server ended the stream without a reply") : end;
}

Recording::Recording(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Recording::Recording(Recording&&) noexcept = default;
Recording::~Recording() = default;

absl::StatusOr<std::optional<v1::RecordWorldResponse>> Recording::Next() {
  if (v1::RecordWorldResponse part; !impl_->end && impl_->stream->Read(&part)) return part;
  if (const absl::Status& end = impl_->Finish(); !end.ok()) return end;
  return std::nullopt;
}

void Recording::Cancel() { impl_->context.TryCancel(); }

absl::Status StatusOf(const v1::BatchResult& result) { return FromError(result.error()); }
absl::Status StatusOf(const v1::Answer& answer) { return FromError(answer.error()); }

}  // namespace taut::client
