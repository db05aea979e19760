#include "server/rpc/server.h"

#include <chrono>
#include <future>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "grpc/grpc.h"
#include "grpc/grpc_security.h"
#include "grpc/support/log.h"
#include "grpcpp/generic/async_generic_service.h"
#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/security/server_credentials.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "server/base/errors.h"
#include "server/rpc/methods.h"
#include "server/rpc/stream.h"

namespace taut::rpc {
namespace {

using logging::Level;

constexpr int kMaxCallsPerConnection = 2048;
// A silent peer is pinged after this long, and dropped after as long again.
constexpr int kKeepaliveMs = 60'000;
constexpr int kShortestPingIntervalMs = 5000;  // from a client
constexpr int kHandshakeMs = 20'000;
constexpr std::chrono::seconds kShutdownGrace(1);

// Clients cause most of these lines, by a failed handshake or a string that is not UTF-8.
void LogForLibrary(Level level, const char* library, absl::string_view message) {
  static auto* const limiter = new logging::RateLimiter;
  if (!logging::IsLogged(level)) return;
  const std::optional<uint64_t> suppressed = limiter->Admit();
  if (!suppressed) return;
  // gRPC quotes a header that it cannot parse.
  const std::string lower = absl::AsciiStrToLower(message);
  const bool may_hold_token = absl::StrContains(lower, "authorization") ||
                              absl::StrContains(lower, "bearer") ||
                              absl::StrContains(lower, "metadata");
  logging::Record record{level,
                         "library",
                         may_hold_token ? "a bad header" : std::string(message),
                         {{"library", library}}};
  if (*suppressed > 0) record.fields.push_back({"suppressed", *suppressed});
  logging::Log(record);
}

void StartLibraries() {
  gpr_set_log_function([](gpr_log_func_args* line) {
    if (line->severity != GPR_LOG_SEVERITY_ERROR) return;
    LogForLibrary(Level::kWarn, "grpc", line->message);
    if (absl::StartsWithIgnoreCase(line->message, "assertion failed")) logging::FlushLog();
  });
  google::protobuf::SetLogHandler([](google::protobuf::LogLevel level, const char* /*file*/,
                                     int /*line*/, const std::string& message) {
    if (level != google::protobuf::LOGLEVEL_FATAL) {
      return LogForLibrary(Level::kDebug, "protobuf", message);
    }
    logging::Log({Level::kError, "library", message, {{"library", "protobuf"}}});
    logging::FlushLog();
  });
  // Never undone: after any write that had to wait, tearing gRPC down takes up to ten seconds.
  grpc_init();
  grpc_tracer_set_enabled("all", 0);  // GRPC_TRACE would print headers, and so tokens
  grpc::EnableDefaultHealthCheckService(true);
}

// Looks for a new identity at each handshake. gRPC's C++ credentials either never do, or watch the
// files for themselves and take up a key that does not match.
class RenewableTls final : public grpc::ServerCredentials {
 public:
  explicit RenewableTls(const access::CurrentIdentity& identity) : identity_(identity) {}

  void SetAuthMetadataProcessor(const std::shared_ptr<grpc::AuthMetadataProcessor>&) override {}

 private:
  int AddPortToServer(const std::string& address, grpc_server* server) override {
    grpc_server_credentials* credentials = grpc_ssl_server_credentials_create_with_options(
        grpc_ssl_server_credentials_create_options_using_config_fetcher(
            identity_.Get()->client_authorities.empty()
                ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY,
            Fetch, this));
    const int port = grpc_server_add_http2_port(server, address.c_str(), credentials);
    grpc_server_credentials_release(credentials);
    return port;
  }

  static grpc_ssl_certificate_config_reload_status Fetch(
      void* data, grpc_ssl_server_certificate_config** config) {
    auto& self = *static_cast<RenewableTls*>(data);
    const std::lock_guard lock(self.mutex_);
    const std::shared_ptr<const access::Identity> identity = self.identity_.Get();
    if (std::exchange(self.given_, identity) == identity) {
      return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
    }
    const grpc_ssl_pem_key_cert_pair pair = {identity->key.c_str(), identity->certificates.c_str()};
    // gRPC insists on some authority, even where it asks no client for a certificate.
    const std::string& authorities = identity->client_authorities.empty()
                                         ? identity->certificates
                                         : identity->client_authorities;
    *config = grpc_ssl_server_certificate_config_create(authorities.c_str(), &pair, 1);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
  }

  const access::CurrentIdentity& identity_;
  std::mutex mutex_;
  std::shared_ptr<const access::Identity> given_;
};

// Serves each method as a stream of bytes both ways.
class Service final : public grpc::CallbackGenericService {
 public:
  Service(host::Host& host, const ServerOptions& options)
      : host_(host),
        shared_{.authenticator = options.authenticator,
                .max_calls = options.max_calls,
                .quotas{host.limits(), options.max_calls}} {
    for (const Method& method : ListMethods())
      routes_[method.path] = {method, &counts_[method.name]};
  }

  grpc::ServerGenericBidiReactor* CreateReactor(
      grpc::GenericCallbackServerContext* context) override {
    const auto route = routes_.find(context->method());
    if (route == routes_.end()) return CallbackGenericService::CreateReactor(context);
    const auto& [method, counts] = route->second;
    const std::shared_ptr<Stream> stream = method.serve(host_);
    stream->Open(*context,
                 std::make_unique<Interceptor>(shared_, method.name, method.policy, *counts,
                                               [context] { return context->peer(); }));
    return stream.get();
  }

  const telemetry::CallCounts& counts() const { return counts_; }

 private:
  host::Host& host_;
  telemetry::CallCounts counts_;
  absl::flat_hash_map<std::string, std::pair<Method, telemetry::MethodCounts*>> routes_;  // by path
  InterceptorState shared_;
};

void SetTransport(grpc::ServerBuilder& builder, size_t max_request_bytes) {
  builder.SetMaxReceiveMessageSize(static_cast<int>(max_request_bytes));
  // gRPC inflates a message before it looks at the size, and one can grow a thousandfold.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0);
  // By default a second server would share the port, and take some of its connections.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, kMaxCallsPerConnection);
  builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, kHandshakeMs);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMs);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kKeepaliveMs);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                             kShortestPingIntervalMs);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);  // nothing reads what it would count
}

}  // namespace

struct Server::Impl {
  Impl(host::Host& served, const ServerOptions& options)
      : host(served), addresses(options.addresses), service(served, options) {}

  host::Host& host;
  std::vector<Address> addresses;
  std::vector<std::shared_ptr<grpc::ServerCredentials>> credentials;
  Service service;
  std::unique_ptr<grpc::Server> server;
};

absl::StatusOr<std::unique_ptr<Server>> Server::Start(host::Host& host,
                                                      const ServerOptions& options) {
  TAUT_RETURN_IF_ERROR(CheckAvailable(options.addresses));
  StartLibraries();
  auto impl = std::make_unique<Impl>(host, options);
  grpc::ServerBuilder builder;
  builder.RegisterCallbackGenericService(&impl->service);
  SetTransport(builder, host.limits().max_request_bytes);
  std::vector<std::string> wanted;
  for (Address& address : impl->addresses) {
    // Unlike a client, a gRPC server takes the slashes of "unix://" as part of the path.
    wanted.push_back(address.is_unix() ? "unix:" + address.socket_path : address.ToString());
    impl->credentials.push_back(options.identity == nullptr || address.is_unix()
                                    ? grpc::InsecureServerCredentials()
                                    : std::make_shared<RenewableTls>(*options.identity));
    builder.AddListeningPort(wanted.back(), impl->credentials.back(),
                             address.is_unix() ? nullptr : &address.port);
  }
  impl->server = builder.BuildAndStart();
  if (impl->server == nullptr) {
    return absl::UnavailableError(absl::StrCat("cannot listen on ", absl::StrJoin(wanted, " and "),
                                               "; is it in use, or not this machine's?"));
  }
  impl->server->GetHealthCheckService()->SetServingStatus("taut.v1.WorldService", true);
  return std::unique_ptr<Server>(new Server(std::move(impl)));
}

Server::Server(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}

Server::~Server() {
  StopBeingReady();
  impl_->host.Shutdown();
  const std::future<void> stopped = std::async(std::launch::async, [&] {
    impl_->server->Shutdown(std::chrono::system_clock::now() + kShutdownGrace);
  });
  // Deadline or not, gRPC waits for ever for a write to a peer that has stopped reading.
  while (stopped.wait_for(kShutdownGrace) == std::future_status::timeout)
    CutConnections(impl_->addresses);
}

void Server::StopBeingReady() { impl_->server->GetHealthCheckService()->Shutdown(); }

const std::vector<Address>& Server::addresses() const { return impl_->addresses; }

const telemetry::CallCounts& Server::counts() const { return impl_->service.counts(); }

}  // namespace taut::rpc
