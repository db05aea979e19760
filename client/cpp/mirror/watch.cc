#include "taut/client/watch.h"

#include <mutex>
#include <utility>

#include <chrono>
#include <thread>
#include "client/cpp/connection.h"
#include "grpcpp/completion_queue.h"
#include "taut/client/client.h"

namespace taut::client {
namespace {

constexpr std::chrono::milliseconds kCloseTimeout(100);

v1::WatchWorldRequest RequestFor(const WatchOptions& options) {
  v1::WatchWorldRequest request;
  request.set_rate(options.rate);
  if (options.interest) *request.mutable_interest() = *options.interest;
  request.set_precision(options.precision);
  return request;
}

}  // namespace

// Asynchronous, because a blocking write would hold a game's loop up while a server is silent.
struct Watch::Impl {
  // Cancels the call, and frees it once gRPC has let go. A write that is stuck in the socket of a
  // frozen server outlasts the cancellation, so a thread of its own waits for that.
  static void Close(std::unique_ptr<Impl> impl) {
    impl->context.TryCancel();
    impl->queue.Shutdown();
    if (impl->Drain(std::chrono::system_clock::now() + kCloseTimeout)) return;
    std::thread([stuck = std::move(impl)] {
      stuck->Drain(gpr_inf_future(GPR_CLOCK_REALTIME));
    }).detach();
  }

  template <typename Deadline>
  bool Drain(const Deadline& deadline) {
    void* tag = nullptr;
    bool ok = false;
    auto next = grpc::CompletionQueue::GOT_EVENT;
    while (next == grpc::CompletionQueue::GOT_EVENT) next = queue.AsyncNext(&tag, &ok, deadline);
    return next == grpc::CompletionQueue::SHUTDOWN;
  }

  uint64_t Send(v1::WatchWorldRequest request) {
    const std::lock_guard lock(mutex);
    const uint64_t number = sent + 1;
    unsent = std::move(request);
    Flush();
    return number;
  }

  // Needs `mutex`.
  void Flush() {
    if (writing || closed || !unsent) return;
    writing = true;
    ++sent;
    stream->Write(*std::exchange(unsent, std::nullopt), &writing);
  }

  // Waits for a read or for the call's end, and meanwhile keeps the writes going.
  bool Await() {
    void* tag = nullptr;
    bool ok = false;
    while (queue.Next(&tag, &ok) && tag == &writing) {
      const std::lock_guard lock(mutex);
      writing = false;
      closed = closed || !ok;
      Flush();
    }
    return ok;
  }

  bool Read(v1::WatchWorldResponse& part) {
    if (end) return false;
    stream->Read(&part, this);
    if (Await()) return true;
    {
      const std::lock_guard lock(mutex);
      closed = true;
    }
    grpc::Status status;
    stream->Finish(&status, this);
    Await();
    end = FromGrpc(status);
    return false;
  }

  grpc::CompletionQueue queue;
  grpc::ClientContext context;  // keeps the connection alive
  std::unique_ptr<grpc::ClientAsyncReaderWriter<v1::WatchWorldRequest, v1::WatchWorldResponse>>
      stream;
  std::optional<absl::Status> end;

  std::mutex mutex;
  std::optional<v1::WatchWorldRequest> unsent;
  uint64_t sent = 0;
  bool writing = false;
  bool closed = false;
};

Watch Client::WatchWorld(const std::string& world, const WatchOptions& options,
                         std::optional<v1::Resume> resume) const {
  v1::WatchWorldRequest request = RequestFor(options);
  request.set_world(world);
  if (resume) *request.mutable_resume() = *std::move(resume);
  auto impl = std::make_unique<Watch::Impl>();
  // The headers then go with the first request, and the start has no event of its own.
  impl->context.set_initial_metadata_corked(true);
  impl->stream = Connection::Prepare(*this, world, impl->context)
                     .AsyncWatchWorld(&impl->context, &impl->queue, nullptr);
  impl->Send(std::move(request));  // if it fails, so does the first read
  return Watch(std::move(impl));
}

Watch::Watch(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Watch::Watch(Watch&&) noexcept = default;

Watch::~Watch() {
  if (impl_ != nullptr) Impl::Close(std::move(impl_));
}

absl::StatusOr<std::optional<v1::WatchWorldResponse>> Watch::Next() {
  v1::WatchWorldResponse whole;
  bool ok = impl_->Read(whole);
  for (v1::WatchWorldResponse part; ok && whole.more();) {
    ok = impl_->Read(part);
    whole.MergeFrom(part);  // appends to the arrays
    whole.set_more(part.more());
  }
  if (ok) return whole;
  if (absl::Status end = impl_->end.value_or(absl::OkStatus()); !end.ok()) return end;
  return std::nullopt;
}

uint64_t Watch::Change(const WatchOptions& options) { return impl_->Send(RequestFor(options)); }

void Watch::Cancel() { impl_->context.TryCancel(); }

}  // namespace taut::client
