#ifndef TAUT_SERVER_RPC_STREAM_H_
#define TAUT_SERVER_RPC_STREAM_H_

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>

#include "absl/status/status.h"
#include "google/protobuf/message.h"
#include "grpcpp/alarm.h"
#include "grpcpp/server_context.h"
#include "grpcpp/support/byte_buffer.h"
#include "grpcpp/support/server_callback.h"
#include "server/base/clock.h"
#include "server/base/outbox.h"
#include "server/host/host.h"
#include "server/rpc/interceptor.h"

namespace taut::rpc {

// One call of any kind. Even a unary call is served as a stream, because gRPC would otherwise take
// in the whole request before anyone had seen its token.
//
// gRPC, the host's threads and a world's task all call in, on their own threads, so a stream is
// shared with them. It may be ended at any time from outside, as when it is cancelled or its token
// is revoked, and then Read, Write and End do nothing.
class Stream : public grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>,
               public std::enable_shared_from_this<Stream> {
 public:
  explicit Stream(host::Host& host) : host_(host) {}

  // Asks for the first message, or ends the call if the interceptor refuses its headers. The stream
  // then keeps itself alive until gRPC is done with it.
  void Open(grpc::CallbackServerContext& context, std::unique_ptr<Interceptor> interceptor);

 protected:
  // After each Read one of these two comes, without `mutex_`, unless the call was cancelled.
  virtual void OnRequest() = 0;
  // The client has closed its side. By default that is refused, as a request that is missing.
  virtual void OnLastRequest();
  // These come with `mutex_`, while the stream is open and no write is under way.
  virtual void OnWritten() {}
  virtual void OnNotify() {}
  virtual void OnNotifyDuringWrite() {}  // in place of OnNotify
  // Follows OnWritten, without `mutex_`.
  virtual void AfterWritten() {}
  // The stream's status is decided, though a write may be under way. It comes with `mutex_`.
  virtual void OnEnded() {}

  // A way to call OnNotify that may outlive the stream. One that comes during a write does not
  // reach OnNotify, so OnWritten must check for itself.
  std::function<void()> Notifier();

  // For OnRequest. Parses the message, and checks that the caller has the method's role on the
  // world that it names. Later messages must name the same or none.
  absl::Status CheckRequest(google::protobuf::Message& request);
  // The same, but a refusal ends the stream. False if it has ended.
  bool ParseRequest(google::protobuf::Message& request);
  // Gives up the write that is under way. The client gets CANCELLED.
  void Cancel();
  // Null on a server without tokens, and once gRPC is done with the call.
  std::shared_ptr<const access::Principal> caller();

  // These need `mutex_`. One read and one write may be under way at a time.
  void Read();
  // Writes the outbox's next message, or ends with its status.
  void WriteNext(Outbox& outbox);
  void EndIfEvicted(const Outbox& outbox);
  void Write(const google::protobuf::Message& response);
  size_t EndWith(const google::protobuf::Message& response);  // returns the bytes that it sends
  // After the write that is under way. The first status stands.
  void End(const absl::Status& status);
  bool ended() const { return end_.has_value(); }
  bool writing() const { return writing_; }

  host::Host& host_;
  std::mutex mutex_;
  std::stop_source stop_;  // the caller has gone, or has lost its token

 private:
  void OnReadDone(bool ok) final;
  void OnWriteDone(bool ok) final;
  void OnCancel() final;  // for a deadline too
  void OnDone() final;

  void Abort(const absl::Status& status);
  bool DeferForRecovery();
  absl::Status Parse(grpc::ByteBuffer& bytes, google::protobuf::Message& request);
  void StartWriting();
  void StartIdleClock();
  void SetIdleAlarm();
  void OnIdleAlarm();
  bool Serialize(const google::protobuf::Message& response);

  std::shared_ptr<Stream> self_;
  grpc::CallbackServerContext* context_ = nullptr;
  std::unique_ptr<Interceptor> interceptor_;
  bool ends_when_idle_ = false;
  std::optional<Time> idle_deadline_;  // while it waits for the client
  std::unique_ptr<grpc::Alarm> idle_alarm_;
  bool writing_ = false;
  std::optional<absl::Status> end_;
  grpc::ByteBuffer incoming_, outgoing_;
};

}  // namespace taut::rpc

#endif  // TAUT_SERVER_RPC_STREAM_H_
