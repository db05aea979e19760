#include "server/rpc/streams.h"

#include <functional>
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

// What the streams on a world need. gRPC, the host's threads and a world's task all call in, on
// their own threads, so the stream is shared with them, and it starts no operation once it has
// finished.
template <typename Reactor>
class Stream : public Reactor, public std::enable_shared_from_this<Stream<Reactor>> {
 public:
  void OnDone() override { const auto last = std::move(self_); }

 protected:
  // Keeps the stream alive until OnDone, and gives a way to call OnNotice that may outlive it.
  std::function<void()> Open() {
    self_ = this->shared_from_this();
    return [weak = this->weak_from_this()] {
      if (const auto self = weak.lock()) self->OnNotice();
    };
  }

  // Needs `mutex_`.
  void End(const absl::Status& status) {
    if (!std::exchange(finished_, true)) this->Finish(ToGrpc(status));
  }

  virtual void OnNotice() = 0;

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
    subscription_ = host_.NewSubscription(Subscription::Kind::kStepStream, Open());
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

  void OnNotice() override {
    const std::lock_guard lock(mutex_);
    if (const auto end = subscription_->end(); end && !busy_) End(*end);
  }

  host::Host& host_;
  std::shared_ptr<Subscription> subscription_;
  std::stop_source stop_;
  grpc::ByteBuffer incoming_;
};

// Has one write in flight at most. What the reader has not taken waits in the host.
class WriteStream : public Stream<grpc::ServerWriteReactor<grpc::ByteBuffer>> {
 public:
  void OnWriteDone(bool ok) override {
    const std::lock_guard lock(mutex_);
    busy_ = false;
    if (!ok || stop_.stop_requested()) return End(host::CallerGone());
    WriteNext();
  }

  void OnCancel() override {
    const std::lock_guard lock(mutex_);
    stop_.request_stop();
    if (!busy_) End(host::CallerGone());
  }

 protected:
  void OnNotice() override {
    const std::lock_guard lock(mutex_);
    if (!busy_ && !finished_) WriteNext();
  }

  // These need `mutex_`.
  virtual void WriteNext() = 0;
  void Write(const grpc::Slice& slice) {
    outgoing_ = grpc::ByteBuffer(&slice, 1);
    busy_ = true;
    StartWrite(&outgoing_);
  }

  std::stop_source stop_;
};

class WatchStream : public WriteStream {
 public:
  void Start(host::Host& host, const grpc::ByteBuffer& bytes) {
    subscription_ = host.NewSubscription(Subscription::Kind::kWatch, Open());
    v1::WatchWorldRequest request;
    if (absl::Status status = Parse(bytes, request); status.ok()) {
      host.Watch(request, subscription_);
    } else {
      subscription_->End(std::move(status));
    }
  }

 private:
  void WriteNext() override {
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
    if (++part_ == frame_->messages().size()) frame_ = nullptr;
    Write(slice);
  }

  std::shared_ptr<Subscription> subscription_;
  host::FramePtr frame_;  // partly written
  size_t part_ = 0;
};

class DownloadStream : public WriteStream {
 public:
  template <typename Request>
  void Start(host::Transfers& transfers, const grpc::ByteBuffer& bytes) {
    host::Receiver receiver{Open(), stop_.get_token()};
    Request request;
    const absl::Status parsed = Parse(bytes, request);
    auto outbox = parsed.ok() ? transfers.Start(request, std::move(receiver)) : parsed;
    const std::lock_guard lock(mutex_);
    if (!outbox.ok()) return End(outbox.status());
    outbox_ = *std::move(outbox);
    WriteNext();
  }

 private:
  void WriteNext() override {
    if (outbox_ == nullptr) return;
    const host::Outbox::Next next = outbox_->Take();
    if (next.message) Write(grpc::Slice(*next.message));
    if (next.end) End(*next.end);
  }

  std::shared_ptr<host::Outbox> outbox_;
};

// Has one operation under way at a time: a read, and in the end the job of the `Worker`, which
// takes the `Parts` that were read.
template <typename Worker, typename Parts, typename Request, typename Response>
class UploadStream : public grpc::ServerReadReactor<grpc::ByteBuffer> {
 public:
  UploadStream(Worker& worker, const grpc::CallbackServerContext& context,
               grpc::ByteBuffer& response)
      : worker_(worker),
        context_(context),
        response_(response),
        upload_(std::make_shared<Parts>(worker)) {
    StartRead(&incoming_);
  }

  void OnReadDone(bool ok) override {
    if (!ok) return Prepare();
    Request request;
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
    const auto reply = [this](const absl::StatusOr<Response>& response) {
      Finish(ToGrpc(response.ok() ? Serialize(*response, response_) : response.status()));
    };
    worker_.Finish(std::move(upload_), {reply, stop_.get_token()});
  }

  Worker& worker_;
  const grpc::CallbackServerContext& context_;
  grpc::ByteBuffer& response_;
  std::shared_ptr<Parts> upload_;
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
  return new UploadStream<host::Workshop, host::Workshop::Upload, v1::UploadShapeRequest,
                          v1::UploadShapeResponse>(host.workshop(), context, response);
}

grpc::ServerReadReactor<grpc::ByteBuffer>* StartLoad(host::Host& host,
                                                     const grpc::CallbackServerContext& context,
                                                     grpc::ByteBuffer& response) {
  return new UploadStream<host::Transfers, host::Transfers::Load, v1::LoadWorldRequest,
                          v1::LoadWorldResponse>(host.transfers(), context, response);
}

template <typename Request>
grpc::ServerWriteReactor<grpc::ByteBuffer>* StartDownload(host::Host& host,
                                                          const grpc::ByteBuffer& request) {
  const auto stream = std::make_shared<DownloadStream>();
  stream->Start<Request>(host.transfers(), request);
  return stream.get();
}

template grpc::ServerWriteReactor<grpc::ByteBuffer>* StartDownload<v1::SaveWorldRequest>(
    host::Host&, const grpc::ByteBuffer&);
template grpc::ServerWriteReactor<grpc::ByteBuffer>* StartDownload<v1::ExportSceneRequest>(
    host::Host&, const grpc::ByteBuffer&);
template grpc::ServerWriteReactor<grpc::ByteBuffer>* StartDownload<v1::RecordWorldRequest>(
    host::Host&, const grpc::ByteBuffer&);

}  // namespace taut::rpc
