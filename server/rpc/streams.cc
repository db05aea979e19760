#include "server/rpc/streams.h"

#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <utility>

#include "server/rpc/wire.h"
#include "server/simulation/known_fields.h"

namespace taut::rpc {
namespace {

using host::Subscription;

// What the two streams on a world need. gRPC, the courier and a world's task all call in, on their
// own threads, so the stream is shared with them, and it starts no operation once it has finished.
template <typename Reactor>
class Stream : public Reactor, public std::enable_shared_from_this<Stream<Reactor>> {
 public:
  void OnDone() override { const auto last = std::move(self_); }

 protected:
  void Subscribe(host::Host& host, Subscription::Kind kind) {
    self_ = this->shared_from_this();
    subscription_ = host.NewSubscription(kind, [weak = this->weak_from_this()] {
      if (const auto self = weak.lock()) self->OnSubscription();
    });
  }

  // Needs `mutex_`.
  void End(const absl::Status& status) {
    if (!std::exchange(finished_, true)) this->Finish(ToGrpc(status));
  }

  virtual void OnSubscription() = 0;

  std::shared_ptr<Subscription> subscription_;
  std::mutex mutex_;
  bool finished_ = false;
  bool busy_ = false;  // something is under way that must be over before the stream ends
  grpc::ByteBuffer outgoing_;

 private:
  std::shared_ptr<Stream> self_;
};

// Reads a request only when the last reply is written, so gRPC's flow control holds back a client
// that sends faster than it reads.
class StepStream : public Stream<grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>> {
 public:
  explicit StepStream(host::Host& host) : host_(host) {}

  void Start() {
    Subscribe(host_, Subscription::Kind::kStepStream);
    StartRead(&incoming_);
  }

  void OnReadDone(bool ok) override {
    v1::StepStreamRequest request;
    {
      const std::lock_guard lock(mutex_);
      if (finished_ || !ok) return End(absl::OkStatus());
      absl::Status status = Parse(incoming_, request);
      incoming_.Clear();
      status.Update(simulation::CheckKnownFields(request, {v1::StepRequest::descriptor()}));
      if (!status.ok()) return End(status);
      busy_ = true;
    }
    const auto reply = [this, keep = shared_from_this()](absl::StatusOr<v1::StepResponse> step) {
      Reply(std::move(step));
    };
    host_.Handle(std::move(*request.mutable_step()), {reply, stop_.get_token()}, subscription_);
  }

  void OnWriteDone(bool ok) override {
    const std::lock_guard lock(mutex_);
    busy_ = false;
    if (!ok) return End(host::CallerGone());
    if (const auto end = subscription_->end()) return End(*end);
    StartRead(&incoming_);
  }

  void OnCancel() override { stop_.request_stop(); }

 private:
  void Reply(absl::StatusOr<v1::StepResponse> step) {
    const std::lock_guard lock(mutex_);
    if (!step.ok()) return End(step.status());
    v1::StepStreamResponse response;
    *response.mutable_step() = *std::move(step);
    if (const absl::Status status = Serialize(response, outgoing_); !status.ok())
      return End(status);
    StartWrite(&outgoing_);
  }

  void OnSubscription() override {
    const std::lock_guard lock(mutex_);
    if (const auto end = subscription_->end(); end && !busy_) End(*end);
  }

  host::Host& host_;
  std::stop_source stop_;
  grpc::ByteBuffer incoming_;
};

// Has one write in flight at most. What the reader has not taken waits in the subscription.
class WatchStream : public Stream<grpc::ServerWriteReactor<grpc::ByteBuffer>> {
 public:
  void Start(host::Host& host, const grpc::ByteBuffer& bytes) {
    Subscribe(host, Subscription::Kind::kWatch);
    v1::WatchWorldRequest request;
    if (absl::Status status = Parse(bytes, request); status.ok()) {
      host.Watch(request, subscription_);
    } else {
      subscription_->End(std::move(status));
    }
  }

  void OnWriteDone(bool ok) override {
    const std::lock_guard lock(mutex_);
    busy_ = false;
    if (!ok || cancelled_) return End(host::CallerGone());
    WriteNext();
  }

  void OnCancel() override {
    const std::lock_guard lock(mutex_);
    cancelled_ = true;
    if (!busy_) End(host::CallerGone());
  }

 private:
  void OnSubscription() override {
    const std::lock_guard lock(mutex_);
    if (!busy_ && !finished_) WriteNext();
  }

  // Needs `mutex_`.
  void WriteNext() {
    if (frame_ == nullptr) {
      Subscription::Next next = subscription_->TakeNext();
      if (next.frame == nullptr && next.end) End(*next.end);
      if (next.frame == nullptr) return;
      frame_ = std::move(next.frame);
      part_ = 0;
    }
    // gRPC sends the frame's own bytes, and keeps the frame until it has.
    const std::string& message = frame_->messages()[part_];
    const grpc::Slice slice(
        const_cast<char*>(message.data()), message.size(),
        [](void* frame) { delete static_cast<host::FramePtr*>(frame); },
        new host::FramePtr(frame_));
    outgoing_ = grpc::ByteBuffer(&slice, 1);
    if (++part_ == frame_->messages().size()) frame_ = nullptr;
    busy_ = true;
    StartWrite(&outgoing_);
  }

  host::FramePtr frame_;  // partly written
  size_t part_ = 0;
  bool cancelled_ = false;
};

// Has one operation under way at a time: a read, and in the end the workshop's job.
class UploadStream : public grpc::ServerReadReactor<grpc::ByteBuffer> {
 public:
  UploadStream(host::Workshop& workshop, const grpc::CallbackServerContext& context,
               grpc::ByteBuffer& response)
      : workshop_(workshop),
        context_(context),
        response_(response),
        upload_(std::make_shared<host::Workshop::Upload>(workshop)) {
    StartRead(&incoming_);
  }

  void OnReadDone(bool ok) override {
    if (!ok) return Prepare();
    v1::UploadShapeRequest request;
    absl::Status status = Parse(incoming_, request);
    incoming_.Clear();
    if (status.ok()) status = upload_->Add(std::move(request));
    if (status.ok()) return StartRead(&incoming_);
    upload_ = nullptr;
    Finish(ToGrpc(status));
  }

  void OnCancel() override { stop_.request_stop(); }
  void OnDone() override { delete this; }

 private:
  void Prepare() {
    // The reads of a cancelled call end in the same way, maybe before OnCancel.
    if (context_.IsCancelled()) stop_.request_stop();
    const auto reply = [this](const absl::StatusOr<v1::UploadShapeResponse>& response) {
      Finish(ToGrpc(response.ok() ? Serialize(*response, response_) : response.status()));
    };
    workshop_.Finish(std::move(upload_), {reply, stop_.get_token()});
  }

  host::Workshop& workshop_;
  const grpc::CallbackServerContext& context_;
  grpc::ByteBuffer& response_;
  std::shared_ptr<host::Workshop::Upload> upload_;
  std::stop_source stop_;
  grpc::ByteBuffer incoming_;
};

}  // namespace

grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>* StartStepStream(host::Host& host) {
  const auto stream = std::make_shared<StepStream>(host);
  stream->Start();
  return stream.get();
}

grpc::ServerWriteReactor<grpc::ByteBuffer>* StartWatch(host::Host& host,
                                                       const grpc::ByteBuffer& request) {
  const auto stream = std::make_shared<WatchStream>();
  stream->Start(host, request);
  return stream.get();
}

grpc::ServerReadReactor<grpc::ByteBuffer>* StartUpload(host::Host& host,
                                                       const grpc::CallbackServerContext& context,
                                                       grpc::ByteBuffer& response) {
  return new UploadStream(host.workshop(), context, response);
}

}  // namespace taut::rpc
