#include "server/rpc/step_stream.h"
#include <algorithm>
#include <deque>
#include <optional>
#include <stop_token>
#include <utility>
#include "server/rpc/stream.h"
#include "server/simulation/codec/known_fields.h"
#include "taut/assert.h"

namespace taut::rpc {
namespace {

constexpr size_t kMaxStepsInFlight = 256;
// Each of these is answered with the whole world.
constexpr size_t kMaxFullReportsInFlight = 4;

// Answers its requests in order. A real-time world replies only after its next tick, so all the
// requests that have arrived are queued for that tick: taken one at a time, a backlog would never
// shrink. Nothing is queued while a reply is being written, so gRPC's flow control holds back a
// client that sends faster than it reads.
class StepStream final : public Stream {
 public:
  using Stream::Stream;

 private:
  struct Step {
    bool full = false;
    std::stop_source stop;
    std::optional<absl::StatusOr<v1::StepResponse>> reply;
  };

  void OnRequest() override {
    v1::StepStreamRequest request;
    absl::Status status = CheckRequest(request);
    if (status.ok())
      status = simulation::CheckKnownFields(request, {v1::StepRequest::descriptor()});
    if (!status.ok()) return EndAfterReplies(status);
    {
      const std::lock_guard lock(mutex_);
      if (subscription_ == nullptr) {
        subscription_ = host_.NewSubscription(watch::Subscription::Kind::kStepStream, Notifier());
      }
      TAUT_ASSERT(!next_);
      next_ = std::move(*request.mutable_step());
    }
    SubmitNext();
  }

  void OnLastRequest() override { EndAfterReplies(absl::OkStatus()); }
  void OnWritten() override { WriteReply(); }
  void AfterWritten() override { SubmitNext(); }
  void OnNotify() override { WriteReply(); }

  void EndAfterReplies(absl::Status status) {
    const std::lock_guard lock(mutex_);
    last_status_ = std::move(status);
    WriteReply();
  }

  // Needs `mutex_`.
  void WriteReply() {
    if (ended() || writing()) return;
    if (steps_.empty()) {
      if (!last_status_ && subscription_ != nullptr) last_status_ = subscription_->end();
      if (last_status_) End(*last_status_);
      return;
    }
    if (!steps_.front()->reply) return;
    absl::StatusOr<v1::StepResponse> reply = *std::move(steps_.front()->reply);
    steps_.pop_front();
    if (!reply.ok()) return End(reply.status());
    v1::StepStreamResponse response;
    *response.mutable_step() = *std::move(reply);
    Write(response);
  }

  // Needs `mutex_`.
  bool MayQueueAhead(const v1::StepRequest& request) {
    const size_t full = std::ranges::count_if(steps_, [](const auto& step) { return step->full; });
    return steps_.size() < kMaxStepsInFlight && full < kMaxFullReportsInFlight &&
           host_.MayQueueAhead(request);
  }

  void SubmitNext() {
    std::unique_lock lock(mutex_);
    if (!next_ || ended() || writing() || refused_) return;
    if (!steps_.empty() && !MayQueueAhead(*next_)) return;
    v1::StepRequest request = *std::exchange(next_, std::nullopt);
    const auto step = steps_.emplace_back(std::make_shared<Step>());
    step->full = request.report() == v1::REPORT_FULL;
    lock.unlock();

    const auto self = std::static_pointer_cast<StepStream>(shared_from_this());
    // A request whose shapes are being cooked must not be overtaken, so the next is read only now.
    const auto on_queued = [self] {
      const std::lock_guard queued(self->mutex_);
      if (!self->refused_) self->Read();
    };
    const auto reply = [self, step](absl::StatusOr<v1::StepResponse> response) {
      self->OnReply(*step, std::move(response));
    };
    host_.Handle(std::move(request), {reply, step->stop.get_token()}, subscription_, on_queued);
  }

  void OnReply(Step& step, absl::StatusOr<v1::StepResponse> reply) {
    const std::lock_guard lock(mutex_);
    // A refusal ends the stream, so the requests behind it must not run.
    if (!reply.ok()) {
      refused_ = true;
      for (auto later = steps_.rbegin(); later != steps_.rend() && later->get() != &step; ++later) {
        (*later)->stop.request_stop();
      }
    }
    step.reply = std::move(reply);
    WriteReply();
  }

  void OnEnded() override {
    for (const auto& step : steps_) step->stop.request_stop();
  }

  std::shared_ptr<watch::Subscription> subscription_;
  std::optional<v1::StepRequest> next_;      // read, and not yet submitted
  std::deque<std::shared_ptr<Step>> steps_;  // submitted, and not yet written
  std::optional<absl::Status> last_status_;  // to end with, once those are written
  bool refused_ = false;
};

}  // namespace

std::shared_ptr<Stream> NewStepStream(host::Host& host) {
  return std::make_shared<StepStream>(host);
}

}  // namespace taut::rpc
