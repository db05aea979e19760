// What every call of the client shares. Not part of the public headers, which do without gRPC.
#ifndef TAUT_CLIENT_CPP_CONNECTION_H_
#define TAUT_CLIENT_CPP_CONNECTION_H_

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "grpcpp/channel.h"
#include "grpcpp/client_context.h"
#include "grpcpp/security/credentials.h"
#include "taut/client/client.h"
#include "taut/v1/world_service.grpc.pb.h"

namespace taut::client {

// A channel to one server, and the token that goes with it. Any thread may use it.
class Connection {
 public:
  using Stub = v1::WorldService::Stub;

  static absl::StatusOr<std::shared_ptr<Connection>> Open(const std::string& address,
                                                          const Credentials& credentials);
  Connection(const std::string& address, const std::shared_ptr<grpc::ChannelCredentials>& security,
             const std::string& server_name);

  // Gives a call its deadline, its token and its `taut-world` header, and returns the stub to make
  // it with. An empty `world` stands for the one that the client is routed to, if any.
  static Stub& Prepare(const Client& client, const std::string& world,
                       grpc::ClientContext& context);

  // Sleeps between two tries of a call. After a mere sleep the next would most likely fail too:
  // gRPC gets on with connecting only while someone waits on it, and otherwise every five seconds.
  static void Pause(const Client& client, absl::Duration duration);

  const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }

 private:
  std::string CurrentToken();

  const std::shared_ptr<grpc::Channel> channel_;
  Stub stub_;

  std::mutex mutex_;
  std::string token_;
  std::string token_file_;
  absl::Time token_read_ = absl::InfinitePast();
};

inline absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

// A streaming call, which is cancelled if it is dropped before its end.
template <typename Stream>
struct OpenCall {
  ~OpenCall() {
    if (end || stream == nullptr) return;
    context.TryCancel();
    stream->Finish();
  }

  const absl::Status& Finish() {
    if (!end) end = FromGrpc(stream->Finish());
    return *end;
  }

  grpc::ClientContext context;  // keeps the connection alive
  std::unique_ptr<Stream> stream;
  std::optional<absl::Status> end;
};

}  // namespace taut::client

#endif  // TAUT_CLIENT_CPP_CONNECTION_H_
