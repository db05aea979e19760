#include "client/cpp/connection.h"

#include <arpa/inet.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "grpc/grpc.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/security/credentials.h"
#include "grpcpp/support/channel_arguments.h"
#include "server/base/read_file.h"

namespace taut::client {
namespace {

constexpr absl::Duration kTokenFileInterval = absl::Seconds(1);
constexpr size_t kMaxTokenBytes = 512;
constexpr size_t kMaxHeaderBytes = 256;
constexpr size_t kMaxCredentialMib = 4;
// A server that is silent during a call is pinged after this long, and dropped after as long again.
constexpr int kKeepaliveMs = 20'000;
constexpr int kFirstReconnectMs = 100;
constexpr int kSlowestReconnectMs = 2000;
constexpr absl::Duration kReconnectWait = absl::Milliseconds(5);

// gRPC ends the process if a header has other bytes.
bool IsOneWord(absl::string_view text, size_t max_bytes) {
  return !text.empty() && text.size() <= max_bytes &&
         std::all_of(text.begin(), text.end(), absl::ascii_isgraph);
}

bool IsSocket(absl::string_view address) { return absl::StartsWith(address, "unix:"); }

bool IsLoopback(absl::string_view address) {
  const std::string host(address.substr(0, address.rfind(':')));
  in_addr v4{};
  return host == "localhost" || host == "[::1]" ||
         (inet_pton(AF_INET, host.c_str(), &v4) == 1 && ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET);
}

// Errors leave the path out, since a common mistake is to give the secret in its place.
absl::StatusOr<std::string> ReadCredential(absl::string_view what, const std::string& path) {
  absl::StatusOr<std::string> text = ReadFile(path, "it", kMaxCredentialMib);
  if (text.ok()) return text;
  return absl::Status(text.status().code(),
                      absl::StrCat("cannot read the ", what, " file: ", text.status().message()));
}

absl::Status ReadPem(absl::string_view what, const std::string& path, absl::string_view kind,
                     std::string& pem) {
  if (path.empty()) return absl::OkStatus();
  absl::StatusOr<std::string> text = ReadCredential(what, path);
  if (!text.ok()) return text.status();
  pem = *std::move(text);
  if (absl::StrContains(pem, absl::StrCat(kind, "-----"))) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("the ", what, " file has no ", kind, " in PEM"));
}

absl::StatusOr<std::string> CheckToken(absl::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  if (IsOneWord(text, kMaxTokenBytes)) return std::string(text);
  return absl::InvalidArgumentError(absl::StrCat("a token is one word of up to ", kMaxTokenBytes,
                                                 " ASCII characters, with nothing beside it"));
}

absl::StatusOr<std::string> ReadToken(const std::string& path) {
  const absl::StatusOr<std::string> text = ReadCredential("token", path);
  return text.ok() ? CheckToken(*text) : text;
}

absl::StatusOr<std::string> FirstToken(const Credentials& credentials) {
  if (credentials.token_file.empty()) {
    return credentials.token.empty() ? std::string() : CheckToken(credentials.token);
  }
  if (credentials.token.empty()) return ReadToken(credentials.token_file);
  return absl::InvalidArgumentError("give a token or a token file, not both");
}

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> MakeTls(const Credentials& credentials) {
  if (credentials.certificate_file.empty() != credentials.key_file.empty()) {
    return absl::InvalidArgumentError("a client's certificate and its key go together");
  }
  grpc::SslCredentialsOptions pems;
  absl::Status status = ReadPem("CA", credentials.ca_file, "CERTIFICATE", pems.pem_root_certs);
  status.Update(
      ReadPem("certificate", credentials.certificate_file, "CERTIFICATE", pems.pem_cert_chain));
  status.Update(ReadPem("key", credentials.key_file, "PRIVATE KEY", pems.pem_private_key));
  if (!status.ok()) return status;
  return grpc::SslCredentials(pems);
}

std::shared_ptr<grpc::Channel> MakeChannel(
    const std::string& address, const std::shared_ptr<grpc::ChannelCredentials>& security,
    const std::string& server_name) {
  // Never undone: the last client would tear gRPC down, which takes up to ten seconds after any
  // write that had to wait.
  static std::once_flag initialised;
  std::call_once(initialised, grpc_init);

  grpc::ChannelArguments arguments;
  // A step's reply is as large as what moved, and the default limit is about 55,000 bodies.
  arguments.SetMaxReceiveMessageSize(-1);
  // Otherwise http_proxy in the environment diverts even a connection to loopback.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // Otherwise all clients of a process share one socket, and one's large reply holds up the rest.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMs);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kKeepaliveMs);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // By default it would wait up to two minutes to find that a server is back.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, kFirstReconnectMs);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, kSlowestReconnectMs);
  if (!server_name.empty()) arguments.SetSslTargetNameOverride(server_name);
  return grpc::CreateCustomChannel(address, security, arguments);
}

}  // namespace

Connection::Connection(const std::string& address,
                       const std::shared_ptr<grpc::ChannelCredentials>& security,
                       const std::string& server_name)
    : channel_(MakeChannel(address, security, server_name)), stub_(channel_) {}

absl::StatusOr<std::shared_ptr<Connection>> Connection::Open(const std::string& address,
                                                             const Credentials& credentials) {
  absl::StatusOr<std::string> token = FirstToken(credentials);
  if (!token.ok()) return token.status();
  const bool wants_tls = credentials.tls || !credentials.ca_file.empty() ||
                         !credentials.certificate_file.empty() || !credentials.key_file.empty() ||
                         !credentials.server_name.empty();
  std::shared_ptr<Connection> connection;
  if (wants_tls && !IsSocket(address)) {
    const auto tls = MakeTls(credentials);
    if (!tls.ok()) return tls.status();
    connection = std::make_shared<Connection>(address, *tls, credentials.server_name);
  } else if (token->empty() || credentials.insecure || IsSocket(address) || IsLoopback(address)) {
    connection = std::make_shared<Connection>(address, grpc::InsecureChannelCredentials(), "");
  } else {
    return absl::FailedPreconditionError(
        absl::StrCat("the token would travel to ", address,
                     " in the clear; use TLS, or say `insecure` if that is meant"));
  }
  connection->token_ = *std::move(token);
  connection->token_read_ = absl::Now();
  // A pipe gives its text once.
  if (std::error_code ignored; std::filesystem::is_regular_file(credentials.token_file, ignored)) {
    connection->token_file_ = credentials.token_file;
  }
  return connection;
}

std::string Connection::CurrentToken() {
  const std::lock_guard lock(mutex_);
  if (!token_file_.empty() && absl::AbsDuration(absl::Now() - token_read_) >= kTokenFileInterval) {
    token_read_ = absl::Now();
    if (auto fresh = ReadToken(token_file_); fresh.ok()) token_ = *std::move(fresh);
  }
  return token_;
}

Connection::Stub& Connection::Prepare(const Client& client, const std::string& world,
                                      grpc::ClientContext& context) {
  // A call on a failed channel fails at once, and a new connection makes progress only while
  // something waits on it. Otherwise gRPC would look at it every five seconds.
  if (grpc::Channel& channel = *client.connection_->channel_;
      channel.GetState(/*try_to_connect=*/false) == GRPC_CHANNEL_TRANSIENT_FAILURE) {
    channel.WaitForConnected(absl::ToChronoTime(absl::Now() + kReconnectWait));
  }
  if (client.timeout_ != absl::InfiniteDuration()) {
    context.set_deadline(absl::ToChronoTime(absl::Now() + client.timeout_));
  }
  if (const std::string token = client.connection_->CurrentToken(); !token.empty()) {
    context.AddMetadata("authorization", "Bearer " + token);
  }
  // What cannot be a header is no world's name either, and the server will say so.
  const std::string& route = world.empty() ? client.route_ : world;
  if (IsOneWord(route, kMaxHeaderBytes)) context.AddMetadata("taut-world", route);
  return client.connection_->stub_;
}

void Connection::Pause(const Client& client, absl::Duration duration) {
  const absl::Time end = absl::Now() + duration;
  client.connection_->channel_->WaitForConnected(absl::ToChronoTime(end));
  absl::SleepFor(end - absl::Now());
}

}  // namespace taut::client
