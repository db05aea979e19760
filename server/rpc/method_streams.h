// The forms that a call to a world takes. methods.cc gives each method one.
#ifndef TAUT_SERVER_RPC_METHOD_STREAMS_H_
#define TAUT_SERVER_RPC_METHOD_STREAMS_H_

#include <memory>
#include <type_traits>
#include <utility>

#include <atomic>
#include "server/access/tokens.h"
#include "server/base/reader_buffer.h"
#include "server/rpc/reflection.h"
#include "server/rpc/stream.h"

namespace taut::rpc {

// A call that ends with its one reply. A reply that is not read counts as a reader's buffer.
class OneReply : public Stream, public ReaderBuffer {
 public:
  using Stream::Stream;

  Usage usage() const override { return {reply_bytes_, replied_}; }
  // The status cannot overtake the reply, and the request has run, so the call is cancelled.
  void Evict(const absl::Status& /*why*/) override {
    reply_bytes_ = 0;
    Cancel();
  }

 protected:
  template <typename Response>
  Call<Response> Answer() {
    return {[this, keep = shared_from_this()](const absl::StatusOr<Response>& response) {
              std::unique_lock lock(mutex_);
              if (!response.ok()) return End(response.status());
              replied_ = Now();
              reply_bytes_ = EndWith(*response);
              lock.unlock();
              host_.memory().Account(std::shared_ptr<ReaderBuffer>(keep, this));
            },
            stop_.get_token()};
  }

 private:
  std::atomic<size_t> reply_bytes_ = 0;
  std::atomic<Time> replied_;
};

template <typename Request, typename Response>
class Unary final : public OneReply {
 public:
  using OneReply::OneReply;

 private:
  void OnRequest() override {
    Request request;
    if (!ParseRequest(request)) return;
    if constexpr (std::is_same_v<Request, v1::ForkWorldRequest>) {
      host_.transfers().Handle(std::move(request), Answer<Response>());
    } else if constexpr (std::is_same_v<Request, v1::ListWorldsRequest>) {
      host_.Handle(request, Answer<Response>(), [reader = caller()](const std::string& world) {
        return reader == nullptr || reader->May(access::Role::kRead, world);
      });
    } else {
      host_.Handle(std::move(request), Answer<Response>());
    }
  }
};

// The host's `kWorker` takes the `Parts` once all have come.
template <auto kWorker, typename Parts, typename Request, typename Response>
class Upload final : public OneReply {
 public:
  using OneReply::OneReply;

 private:
  void OnRequest() override {
    Request request;
    if (!ParseRequest(request)) {
      parts_ = nullptr;
      return;
    }
    const absl::Status status = parts_->Add(std::move(request));
    // What it has reserved is free by the time that the client hears.
    if (!status.ok()) parts_ = nullptr;
    const std::lock_guard lock(mutex_);
    status.ok() ? Read() : End(status);
  }

  void OnLastRequest() override {
    if (const std::lock_guard lock(mutex_); ended()) return;
    (host_.*kWorker)().Finish(std::move(parts_), Answer<Response>());
  }

  std::shared_ptr<Parts> parts_ = std::make_shared<Parts>((host_.*kWorker)());
};

// Has one write in flight at most. What the reader has not taken waits in the host.
template <typename Request>
class Download final : public Stream {
 public:
  using Stream::Stream;

 private:
  void OnRequest() override {
    Request request;
    if (!ParseRequest(request)) return;
    auto outbox = host_.transfers().Start(request, {Notifier(), stop_.get_token()});
    const std::lock_guard lock(mutex_);
    if (!outbox.ok()) return End(outbox.status());
    if (ended()) return;
    outbox_ = *std::move(outbox);
    OnNotify();
  }

  void OnWritten() override { OnNotify(); }

  void OnNotify() override {
    if (outbox_ != nullptr) WriteNext(*outbox_);
  }

  void OnNotifyDuringWrite() override {
    if (outbox_ != nullptr) EndIfEvicted(*outbox_);
  }
  void OnEnded() override { outbox_ = nullptr; }  // which frees its slot and its bytes

  std::shared_ptr<Outbox> outbox_;
};

class ReflectionStream final : public Stream {
 public:
  using Stream::Stream;

 private:
  void OnRequest() override {
    ReflectionRequest request;
    if (!ParseRequest(request)) return;
    const std::lock_guard lock(mutex_);
    Write(Reflect(request));
  }

  void OnLastRequest() override {
    const std::lock_guard lock(mutex_);
    End(absl::OkStatus());
  }

  void OnWritten() override { Read(); }
};

}  // namespace taut::rpc

#endif  // TAUT_SERVER_RPC_METHOD_STREAMS_H_
