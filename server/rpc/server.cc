#include "server/rpc/server.h"

#include <chrono>
#include <future>
#include <stop_token>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "grpc/grpc.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/security/server_credentials.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "server/host/limits.h"
#include "server/rpc/streams.h"
#include "server/rpc/wire.h"
#include "server/simulation/errors.h"
#include "taut/v1/world_service.grpc.pb.h"

namespace taut::rpc {
namespace {

constexpr int kMaxCallsPerConnection = 2048;
// A silent peer is pinged after this long, and dropped after as long again.
constexpr int kKeepaliveMs = 60'000;
constexpr std::chrono::seconds kShutdownGrace(1);

using Bytes = grpc::ByteBuffer;
using Context = grpc::CallbackServerContext;
using Generated = v1::WorldService;

class UnaryCall : public grpc::ServerUnaryReactor {
 public:
  template <typename Request, typename Response, typename Handler>
  void Start(Handler& handler, const Bytes& in, Bytes& out) {
    Request request;
    if (const absl::Status status = Parse(in, request); !status.ok()) return Finish(ToGrpc(status));
    const auto reply = [this, &out](const absl::StatusOr<Response>& response) {
      Finish(ToGrpc(response.ok() ? Serialize(*response, out) : response.status()));
    };
    handler.Handle(std::move(request), host::Call<Response>{reply, stop_.get_token()});
  }

  // gRPC calls this for a deadline too.
  void OnCancel() override { stop_.request_stop(); }
  void OnDone() override { delete this; }

 private:
  std::stop_source stop_;
};

// gRPC gives each method its callback form through a base class of its own.
template <template <typename> typename First, template <typename> typename... Rest>
struct Stack {
  using Type = First<typename Stack<Rest...>::Type>;
};
template <template <typename> typename Last>
struct Stack<Last> {
  using Type = Last<Generated::Service>;
};

using RawService = Stack<
    Generated::WithRawCallbackMethod_GetServer, Generated::WithRawCallbackMethod_CreateWorld,
    Generated::WithRawCallbackMethod_GetWorld, Generated::WithRawCallbackMethod_ListWorlds,
    Generated::WithRawCallbackMethod_UpdateWorld, Generated::WithRawCallbackMethod_DeleteWorld,
    Generated::WithRawCallbackMethod_Step, Generated::WithRawCallbackMethod_GetShape,
    Generated::WithRawCallbackMethod_ListShapes, Generated::WithRawCallbackMethod_GetBody,
    Generated::WithRawCallbackMethod_ListBodies, Generated::WithRawCallbackMethod_GetConstraint,
    Generated::WithRawCallbackMethod_ListConstraints, Generated::WithRawCallbackMethod_GetGroup,
    Generated::WithRawCallbackMethod_ListGroups, Generated::WithRawCallbackMethod_ListIgnoredPairs,
    Generated::WithRawCallbackMethod_ListPrefabs, Generated::WithRawCallbackMethod_ListInstances,
    Generated::WithRawCallbackMethod_ListSources, Generated::WithRawCallbackMethod_Query,
    Generated::WithRawCallbackMethod_GetUpload, Generated::WithRawCallbackMethod_UploadShape,
    Generated::WithRawCallbackMethod_StepStream, Generated::WithRawCallbackMethod_WatchWorld,
    Generated::WithRawCallbackMethod_SaveWorld, Generated::WithRawCallbackMethod_LoadWorld,
    Generated::WithRawCallbackMethod_ForkWorld, Generated::WithRawCallbackMethod_ExportScene,
    Generated::WithRawCallbackMethod_RecordWorld>::Type;

class Service final : public RawService {
 public:
  explicit Service(host::Host& host) : host_(host) {}

#define TAUT_UNARY(Method)                                                           \
  grpc::ServerUnaryReactor* Method(Context*, const Bytes* in, Bytes* out) override { \
    auto* call = new UnaryCall;                                                      \
    call->Start<v1::Method##Request, v1::Method##Response>(host_, *in, *out);        \
    return call;                                                                     \
  }
  TAUT_UNARY(GetServer)
  TAUT_UNARY(CreateWorld)
  TAUT_UNARY(GetWorld)
  TAUT_UNARY(ListWorlds)
  TAUT_UNARY(UpdateWorld)
  TAUT_UNARY(DeleteWorld)
  TAUT_UNARY(Step)
  TAUT_UNARY(GetShape)
  TAUT_UNARY(ListShapes)
  TAUT_UNARY(GetBody)
  TAUT_UNARY(ListBodies)
  TAUT_UNARY(GetConstraint)
  TAUT_UNARY(ListConstraints)
  TAUT_UNARY(GetGroup)
  TAUT_UNARY(ListGroups)
  TAUT_UNARY(ListIgnoredPairs)
  TAUT_UNARY(ListPrefabs)
  TAUT_UNARY(ListInstances)
  TAUT_UNARY(ListSources)
  TAUT_UNARY(Query)
  TAUT_UNARY(GetUpload)
#undef TAUT_UNARY

  grpc::ServerBidiReactor<Bytes, Bytes>* StepStream(Context*) override {
    return StartStepStream(host_);
  }
  grpc::ServerWriteReactor<Bytes>* WatchWorld(Context*, const Bytes* request) override {
    return StartWatch(host_, *request);
  }
  grpc::ServerReadReactor<Bytes>* UploadShape(Context* context, Bytes* response) override {
    return StartUpload(host_, *context, *response);
  }

  grpc::ServerUnaryReactor* ForkWorld(Context*, const Bytes* in, Bytes* out) override {
    auto* call = new UnaryCall;
    call->Start<v1::ForkWorldRequest, v1::ForkWorldResponse>(host_.transfers(), *in, *out);
    return call;
  }
  grpc::ServerReadReactor<Bytes>* LoadWorld(Context* context, Bytes* response) override {
    return StartLoad(host_, *context, *response);
  }
  grpc::ServerWriteReactor<Bytes>* SaveWorld(Context*, const Bytes* request) override {
    return StartDownload<v1::SaveWorldRequest>(host_, *request);
  }
  grpc::ServerWriteReactor<Bytes>* ExportScene(Context*, const Bytes* request) override {
    return StartDownload<v1::ExportSceneRequest>(host_, *request);
  }
  grpc::ServerWriteReactor<Bytes>* RecordWorld(Context*, const Bytes* request) override {
    return StartDownload<v1::RecordWorldRequest>(host_, *request);
  }

 private:
  host::Host& host_;
};

}  // namespace

struct Server::Parts {
  explicit Parts(host::Host& served) : host(served), service(served) {}

  host::Host& host;
  Service service;
  std::unique_ptr<grpc::Server> server;
};

absl::StatusOr<std::unique_ptr<Server>> Server::Start(host::Host& host,
                                                      std::vector<Address> addresses) {
  TAUT_TRY(CheckAvailable(addresses));
  // Never undone: after any write that had to wait, tearing gRPC down takes up to ten seconds.
  grpc_init();
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();

  auto parts = std::make_unique<Parts>(host);
  grpc::ServerBuilder builder;
  builder.RegisterService(&parts->service);
  builder.SetMaxReceiveMessageSize(host::kMaxRequestBytes);
  // By default a second server would share the port, and take some of its connections.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, kMaxCallsPerConnection);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMs);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kKeepaliveMs);
  std::vector<std::string> wanted;
  for (Address& address : addresses) {
    // Unlike a client, a gRPC server takes the slashes of "unix://" as part of the path.
    wanted.push_back(address.is_unix() ? "unix:" + address.socket_path : address.ToString());
    builder.AddListeningPort(wanted.back(), grpc::InsecureServerCredentials(),
                             address.is_unix() ? nullptr : &address.port);
  }
  parts->server = builder.BuildAndStart();
  if (parts->server == nullptr) {
    return absl::UnavailableError(absl::StrCat("cannot listen on ", absl::StrJoin(wanted, " and "),
                                               "; is it in use, or not this machine's?"));
  }
  parts->server->GetHealthCheckService()->SetServingStatus(Generated::service_full_name(), true);
  return std::unique_ptr<Server>(new Server(std::move(parts), std::move(addresses)));
}

Server::Server(std::unique_ptr<Parts> parts, std::vector<Address> addresses)
    : parts_(std::move(parts)), addresses_(std::move(addresses)) {}

Server::~Server() {
  parts_->server->GetHealthCheckService()->Shutdown();
  parts_->host.Shutdown();
  const std::future<void> stopped = std::async(std::launch::async, [&] {
    parts_->server->Shutdown(std::chrono::system_clock::now() + kShutdownGrace);
  });
  // Deadline or not, gRPC waits for ever for a write to a peer that has stopped reading.
  while (stopped.wait_for(kShutdownGrace) == std::future_status::timeout)
    CutConnections(addresses_);
}

}  // namespace taut::rpc
