#include "server/rpc/stream.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "google/rpc/error_details.pb.h"
#include "google/rpc/status.pb.h"
#include "grpcpp/impl/codegen/proto_utils.h"
#include "server/base/errors.h"
#include "taut/assert.h"

namespace taut::rpc {
namespace {

using google::protobuf::Message;
using Codec = grpc::SerializationTraits<Message>;

// With google.rpc.ErrorInfo and, if the status names a field, google.rpc.BadRequest.
grpc::Status ToGrpc(const absl::Status& status) {
  if (status.ok()) return grpc::Status::OK;
  const std::string message(status.message());
  const std::string field(FieldOf(status));
  google::rpc::Status details;
  details.set_code(status.raw_code());
  details.set_message(message);

  google::rpc::ErrorInfo info;
  info.set_reason(absl::StatusCodeToString(status.code()));
  info.set_domain("taut");
  if (!field.empty()) (*info.mutable_metadata())["field"] = field;
  details.add_details()->PackFrom(info);
  if (!field.empty()) {
    google::rpc::BadRequest bad_request;
    auto& violation = *bad_request.add_field_violations();
    violation.set_field(field);
    violation.set_description(std::string(ReasonOf(status)));
    details.add_details()->PackFrom(bad_request);
  }
  return {static_cast<grpc::StatusCode>(status.code()), message, details.SerializeAsString()};
}

Interceptor::Headers HeadersOf(const grpc::CallbackServerContext& context) {
  Interceptor::Headers headers;
  for (const auto& [key, value] : context.client_metadata()) {
    if (key == "authorization") headers.authorization.emplace_back(value.data(), value.size());
    if (key == "taut-world") headers.world.emplace_back(value.data(), value.size());
  }
  return headers;
}

}  // namespace

void Stream::Open(grpc::CallbackServerContext& context, std::unique_ptr<Interceptor> interceptor) {
  self_ = shared_from_this();
  const std::lock_guard lock(mutex_);
  context_ = &context;
  interceptor_ = std::move(interceptor);
  ends_when_idle_ = interceptor_->policy().ends_when_idle;
  const auto on_revoked = [weak = weak_from_this()](const absl::Status& status) {
    if (const auto self = weak.lock()) self->Abort(status);
  };
  const absl::Status status = interceptor_->Admit(HeadersOf(context), on_revoked);
  if (!status.ok()) return End(status);
  Read();
}

std::function<void()> Stream::Notifier() {
  return [weak = weak_from_this()] {
    const auto self = weak.lock();
    if (self == nullptr) return;
    const std::lock_guard lock(self->mutex_);
    if (self->ended()) return;
    self->writing_ ? self->OnNotifyDuringWrite() : self->OnNotify();
  };
}

// Streams parse for themselves because gRPC would take a malformed request for the client's last.
absl::Status Stream::Parse(grpc::ByteBuffer& bytes, Message& request) {
  if (bytes.Length() > host::Host::kSmallRequestBytes) {
    grpc::Slice whole;
    if (!bytes.DumpToSingleSlice(&whole).ok()) {
      return absl::InvalidArgumentError("the request cannot be read");
    }
    bytes = grpc::ByteBuffer(&whole, 1);
    TAUT_RETURN_IF_ERROR(host_.CheckRoomToParse(
        {reinterpret_cast<const char*>(whole.begin()), whole.size()}, *request.GetDescriptor()));
  }
  if (Codec::Deserialize(&bytes, &request).ok()) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("the request is not a valid ",
                                                 request.GetDescriptor()->full_name(),
                                                 ", or has a string that is not UTF-8"));
}

// A call for a world that is being recovered waits for it, and a list waits for all. Its message is
// parsed again then. False if it need not wait.
bool Stream::DeferForRecovery() {
  if (host_.recovery().empty()) return false;
  std::unique_lock lock(mutex_);
  const MethodPolicy& policy = interceptor_->policy();
  lock.unlock();
  std::string world;
  if (!policy.lists_worlds) {
    if (policy.world.empty()) return false;
    const std::unique_ptr<Message> request(
        google::protobuf::MessageFactory::generated_factory()
            ->GetPrototype(policy.world.front()->containing_type())
            ->New());
    if (grpc::ByteBuffer copy = incoming_; !Parse(copy, *request).ok()) return false;
    world = WorldOf(*request, policy);
    // Waiting would tell a stranger that the world exists.
    const auto principal = caller();
    if (world.empty() || (principal != nullptr && !principal->May(policy.role, world)))
      return false;
  }
  return host_.recovery().Defer(world, weak_from_this(), [this] { OnRequest(); });
}

absl::Status Stream::CheckRequest(Message& request) {
  const size_t bytes = incoming_.Length();
  const absl::Status parsed = Parse(incoming_, request);
  incoming_.Clear();
  TAUT_RETURN_IF_ERROR(parsed);
  const std::lock_guard lock(mutex_);
  return ended() ? CallerGone() : interceptor_->Check(request, bytes);
}

bool Stream::ParseRequest(Message& request) {
  const absl::Status status = CheckRequest(request);
  const std::lock_guard lock(mutex_);
  if (!status.ok()) End(status);
  return !ended();
}

std::shared_ptr<const access::Principal> Stream::caller() {
  const std::lock_guard lock(mutex_);
  return interceptor_ == nullptr ? nullptr : interceptor_->caller();
}

void Stream::Read() {
  if (ended()) return;
  if (ends_when_idle_) StartIdleClock();
  StartRead(&incoming_);
}

bool Stream::Serialize(const Message& response) {
  if (ended()) return false;
  outgoing_.Clear();
  bool owned = false;
  if (Codec::Serialize(response, &outgoing_, &owned).ok()) return true;
  End(absl::InternalError("the reply could not be serialised"));
  return false;
}

void Stream::WriteNext(Outbox& outbox) {
  if (ended()) return;
  const Outbox::Next next = outbox.Take();
  if (next.end) return End(*next.end);
  if (next.message == nullptr) return;
  // gRPC sends the shared bytes themselves, and keeps them until it has.
  const grpc::Slice bytes(
      const_cast<char*>(next.message->data()), next.message->size(),
      [](void* message) { delete static_cast<Outbox::Message*>(message); },
      new Outbox::Message(next.message));
  outgoing_ = grpc::ByteBuffer(&bytes, 1);
  StartWriting();
}

void Stream::EndIfEvicted(const Outbox& outbox) {
  if (const absl::Status why = outbox.eviction(); !why.ok()) End(why);
}

void Stream::StartWriting() {
  TAUT_ASSERT(!writing_);
  writing_ = true;
  if (ends_when_idle_) StartIdleClock();
  StartWrite(&outgoing_);
}

void Stream::Write(const Message& response) {
  if (Serialize(response)) StartWriting();
}

size_t Stream::EndWith(const Message& response) {
  if (!Serialize(response)) return 0;
  const size_t bytes = outgoing_.Length();
  end_ = absl::OkStatus();
  interceptor_->Close(*end_);
  StartWriteAndFinish(&outgoing_, {}, grpc::Status::OK);
  return bytes;
}

void Stream::Cancel() {
  const std::lock_guard lock(mutex_);
  if (context_ != nullptr) context_->TryCancel();
}

void Stream::End(const absl::Status& status) {
  if (ended()) return;
  end_ = status;
  interceptor_->Close(status);
  OnEnded();
  writing_ ? StartIdleClock() : Finish(ToGrpc(status));
}

void Stream::StartIdleClock() {
  idle_deadline_ = Now() + std::chrono::seconds(host_.limits().max_idle_seconds);
  if (idle_alarm_ == nullptr) SetIdleAlarm();
}

void Stream::SetIdleAlarm() {
  idle_alarm_ = std::make_unique<grpc::Alarm>();
  idle_alarm_->Set(std::chrono::system_clock::now() + (*idle_deadline_ - Now()),
                   [weak = weak_from_this()](bool fired) {
                     if (const auto self = fired ? weak.lock() : nullptr) self->OnIdleAlarm();
                   });
}

// A status cannot overtake a write, so a client that still does not read is then cut off.
void Stream::OnIdleAlarm() {
  {
    const std::lock_guard lock(mutex_);
    idle_alarm_ = nullptr;
    if (!idle_deadline_ || context_ == nullptr) return;
    if (Now() < *idle_deadline_) return SetIdleAlarm();
    if (ended()) return context_->TryCancel();
  }
  Abort(absl::DeadlineExceededError(absl::StrCat("the client sent and read nothing for ",
                                                 host_.limits().max_idle_seconds,
                                                 " s (--max-idle-seconds)")));
}

void Stream::Abort(const absl::Status& status) {
  {
    const std::lock_guard lock(mutex_);
    End(status);
  }
  stop_.request_stop();  // may reply at once, which takes the mutex
}

void Stream::OnLastRequest() {
  const std::lock_guard lock(mutex_);
  End(absl::InvalidArgumentError("the call has no request"));
}

void Stream::OnReadDone(bool ok) {
  if (ends_when_idle_) {
    const std::lock_guard lock(mutex_);
    idle_deadline_.reset();
  }
  if (ok) {
    if (!DeferForRecovery()) OnRequest();
    return;
  }
  // The reads of a cancelled call end in the same way, maybe before OnCancel.
  if (context_->IsCancelled()) return OnCancel();
  OnLastRequest();
}

void Stream::OnWriteDone(bool ok) {
  {
    const std::lock_guard lock(mutex_);
    writing_ = false;
    idle_deadline_.reset();
    outgoing_.Clear();
    if (ended()) return Finish(ToGrpc(*end_));
    if (ok) OnWritten();
  }
  ok ? AfterWritten() : OnCancel();
}

void Stream::OnCancel() { Abort(CallerGone()); }

void Stream::OnDone() {
  const std::shared_ptr<Stream> last = std::move(self_);
  const std::lock_guard lock(mutex_);
  interceptor_ = nullptr;
  context_ = nullptr;
}

}  // namespace taut::rpc
