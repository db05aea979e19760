// Queues, fairness and limits, on one thread so that the order of work is known.
#include "server/host/host.h"

#include <future>
#include <memory>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/watch/watcher.h"
#include "server/worlds/limits.h"
#include "tests/support/messages.h"
#include "tests/support/waiting.h"

namespace taut::test {
namespace {

template <typename Response>
using Pending = std::future<absl::StatusOr<Response>>;

template <typename Response>
bool IsReady(const Pending<Response>& pending) {
  return pending.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

class HostTest : public testing::Test {
 protected:
  template <typename Response, typename Request>
  Pending<Response> Send(Request&& request, const std::stop_token& stop = {}) {
    const auto promise = std::make_shared<std::promise<absl::StatusOr<Response>>>();
    Pending<Response> pending = promise->get_future();
    const auto reply = [promise](absl::StatusOr<Response> r) { promise->set_value(std::move(r)); };
    host_.Handle(std::forward<Request>(request), taut::Call<Response>{reply, stop});
    return pending;
  }

  absl::Status Create(const std::string& name, const v1::Scene& scene = {}) {
    v1::CreateWorldRequest request;
    request.set_world(name);
    *request.mutable_scene() = scene;
    return Send<v1::CreateWorldResponse>(request).get().status();
  }

  Pending<v1::StepResponse> Step(const std::string& text, const std::stop_token& stop = {}) {
    return Send<v1::StepResponse>(Parse<v1::StepRequest>(text), stop);
  }

  v1::World Busy() {
    return Must(Send<v1::GetWorldResponse>(Parse<v1::GetWorldRequest>("world: 'busy'")).get())
        .world();
  }

  // Starts a step of the world "busy" that would take minutes.
  Pending<v1::StepResponse> StartLongStep() {
    Must(Create("busy", RainScene(20'000)));
    auto pending =
        Step("world: 'busy' ticks: 100000 report: REPORT_EVENTS_ONLY", stop_.get_token());
    EXPECT_TRUE(Eventually([&] { return Busy().version().tick() > 0; }));
    return pending;
  }

  std::stop_source stop_;
  host::Host host_{1, SupportedSimdLevels().back()};
};

TEST_F(HostTest, ALongStepHoldsUpNeitherOtherWorldsNorReads) {
  const auto long_step = StartLongStep();
  Must(Create("other", SmallScene()));
  EXPECT_EQ(Must(Step("world: 'other' ticks: 5").get()).version().tick(), 5);
  Must(Send<v1::GetBodyResponse>(Parse<v1::GetBodyRequest>("world: 'busy' id: 1")).get());
  EXPECT_FALSE(IsReady(long_step));
}

TEST_F(HostTest, EditsWaitForALongStepAndCancelledOnesNeverRun) {
  auto long_step = StartLongStep();
  std::stop_source impatient;
  auto cancelled =
      Step("world: 'busy' batches { commands { delete_body { id: 1 } } }", impatient.get_token());
  auto update = Send<v1::UpdateWorldResponse>(
      Parse<v1::UpdateWorldRequest>("world: 'busy' settings { substeps: 1 }"));
  const uint64_t tick = Busy().version().tick();
  ASSERT_TRUE(Eventually([&] { return Busy().version().tick() > tick + 3; }));
  EXPECT_FALSE(IsReady(update));

  impatient.request_stop();
  stop_.request_stop();
  EXPECT_EQ(long_step.get().status().code(), Code::kCancelled);
  EXPECT_EQ(cancelled.get().status().code(), Code::kCancelled);
  EXPECT_EQ(Must(update.get()).world().settings().substeps(), 1);
  EXPECT_EQ(Busy().counts().bodies(), 20'000);
}

TEST_F(HostTest, AFullQueueRefusesAtOnceAndEmptiesInOrder) {
  [[maybe_unused]] const auto long_step = StartLongStep();
  std::vector<Pending<v1::StepResponse>> queued;
  for (size_t i = 1; i < worlds::kDefaultQueuedRequests; ++i) {
    queued.push_back(Step("world: 'busy' batches { commands { create_group {} } }"));
  }
  EXPECT_TRUE(Refused(Step("world: 'busy'").get(), Code::kResourceExhausted, "world"));
  stop_.request_stop();
  for (size_t i = 0; i < queued.size(); ++i) {
    EXPECT_EQ(Must(queued[i].get()).results(0).created_ids(0), kFirstAssignedId + i);
  }
  Must(Step("world: 'busy'").get());
}

TEST(WriterTest, AQueueThatIsFullOfReadsStillTakesAStep) {
  host::Host host(1, SupportedSimdLevels().back(), {.max_queued_requests = 2});
  std::promise<void> created, blocked, released;
  host.Handle(Parse<v1::CreateWorldRequest>("world: 'w'"),
              Call<v1::CreateWorldResponse>{[&](const auto&) { created.set_value(); }});
  created.get_future().get();
  const auto read = Parse<v1::ListBodiesRequest>("world: 'w'");
  host.Handle(read,
              Call<v1::ListBodiesResponse>{[&, wait = released.get_future().share()](const auto&) {
                blocked.set_value();  // on the world's task
                wait.get();
              }});
  blocked.get_future().get();
  std::atomic<int> refused = 0;
  for (int i = 0; i < 3; ++i) {
    host.Handle(read,
                Call<v1::ListBodiesResponse>{[&](const auto& reply) { refused += !reply.ok(); }});
  }
  std::promise<absl::Status> stepped;
  host.Handle(Parse<v1::StepRequest>("world: 'w'"), Call<v1::StepResponse>{[&](const auto& reply) {
                stepped.set_value(reply.status());
              }});
  released.set_value();
  EXPECT_EQ(stepped.get_future().get(), absl::OkStatus());
  EXPECT_EQ(refused, 1);
}

TEST_F(HostTest, QueuedBytesAreBounded) {
  [[maybe_unused]] const auto long_step = StartLongStep();
  auto request = Parse<v1::StepRequest>("world: 'busy'");
  request.add_batches()->mutable_request_id()->assign(worlds::kDefaultQueuedBytes / 5 + 1, 'x');
  for (int i = 0; i < 4; ++i) EXPECT_FALSE(IsReady(Send<v1::StepResponse>(request)));
  EXPECT_TRUE(Refused(Send<v1::StepResponse>(request).get(), Code::kResourceExhausted, "world"));
}

TEST_F(HostTest, ScenesWaitingToBeBuiltAreBounded) {
  v1::Scene huge;
  huge.add_groups()->mutable_name()->assign(worlds::kDefaultQueuedBytes / 2, 'x');
  // Each one's bytes are given back, even though it fails.
  for (int i = 0; i < 2; ++i) {
    EXPECT_TRUE(Refused(Create("w", huge), Code::kInvalidArgument, "scene.groups[0].name"));
  }
  *huge.add_groups() = huge.groups(0);
  EXPECT_TRUE(Refused(Create("w", huge), Code::kResourceExhausted, "scene"));
}

TEST_F(HostTest, DeletionAnswersRunningAndWaitingRequests) {
  auto long_step = StartLongStep();
  auto waiting = Step("world: 'busy' ticks: 1");
  Must(Send<v1::DeleteWorldResponse>(Parse<v1::DeleteWorldRequest>("world: 'busy'")).get());
  EXPECT_TRUE(Refused(long_step.get(), Code::kNotFound, "world"));
  EXPECT_TRUE(Refused(waiting.get(), Code::kNotFound, "world"));
}

TEST_F(HostTest, ShutdownAnswersRunningAndLaterRequests) {
  auto long_step = StartLongStep();
  host_.Shutdown();
  EXPECT_EQ(long_step.get().status().code(), Code::kUnavailable);
  EXPECT_EQ(Step("world: 'busy'").get().status().code(), Code::kUnavailable);
  EXPECT_EQ(Create("late").code(), Code::kUnavailable);
}

TEST_F(HostTest, WorldsAreBounded) {
  for (size_t i = 0; i < worlds::kMaxWorlds; ++i) Must(Create(absl::StrCat("w", i)));
  EXPECT_TRUE(Refused(Create("extra"), Code::kResourceExhausted, "world"));
}

TEST_F(HostTest, StreamsAreBoundedShareSnapshotsAndFreeTheirPlaces) {
  Must(Create("w", SmallScene()));
  const auto await = [](watch::Watcher& stream) {
    watch::Watcher::Next next;
    EXPECT_TRUE(Eventually([&] {
      next = stream.Take();
      return next.message || next.end;
    }));
    return next;
  };
  std::vector<std::shared_ptr<watch::Watcher>> streams;
  const auto watch = [&] {
    streams.push_back(host_.NewWatcher([] {}));
    host_.Watch(Parse<v1::WatchWorldRequest>("world: 'w'"), streams.back());
    return await(*streams.back()).end.value_or(absl::OkStatus());
  };
  while (streams.size() < worlds::kMaxStreamsPerWorld) Must(watch());
  EXPECT_TRUE(Refused(watch(), Code::kResourceExhausted, "world"));
  streams.pop_back();

  Must(Step("world: 'w' ticks: 1").get());
  const auto message = await(*streams.front()).message;
  EXPECT_NE(message, nullptr);
  EXPECT_EQ(message, await(*streams.back()).message);
  streams.clear();
  EXPECT_EQ(watch(), absl::OkStatus());
}

TEST_F(HostTest, TheSizeOfAStepIsBounded) {
  Must(Create("w"));
  EXPECT_TRUE(Refused(Step("world: 'w' ticks: 100001").get(), Code::kResourceExhausted, "ticks"));
  EXPECT_TRUE(
      Refused(Step("world: 'w' until_tick: 100001").get(), Code::kResourceExhausted, "until_tick"));
  auto many_batches = Parse<v1::StepRequest>("world: 'w'");
  v1::StepRequest many_commands = many_batches;
  for (size_t i = 0; i <= worlds::kMaxBatchesPerRequest; ++i) many_batches.add_batches();
  v1::Batch& batch = *many_commands.add_batches();
  for (size_t i = 0; i <= host_.limits().max_commands; ++i) batch.add_commands();
  for (const v1::StepRequest& request : {many_batches, many_commands}) {
    EXPECT_TRUE(
        Refused(Send<v1::StepResponse>(request).get(), Code::kResourceExhausted, "batches"));
  }
}

}  // namespace
}  // namespace taut::test
