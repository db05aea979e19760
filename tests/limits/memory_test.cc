// --max-memory, against readers that stall and after worlds are deleted.
#include <deque>
#include <memory>
#include <string>
#include <vector>
#include "grpcpp/create_channel.h"
#include "grpcpp/generic/generic_stub.h"
#include "taut/v1/world_service.grpc.pb.h"
#include "tests/limits/scenes.h"
#include "tests/storage/fixture.h"

namespace taut::test {
namespace {

using testing::HasSubstr;

class MemoryTest : public testing::Test {
 protected:
  static constexpr int kBodies = 20'000;

  // With a limit of `room_mib` more than an empty server takes.
  void Start(int64_t room_mib) {
    {
      Process empty({kTautd, "--listen", "127.0.0.1:0", "--threads", "1"});
      Must(Connect(empty.ReadAddress()).CreateWorld("w", SmallScene()));
      limit_kib_ = MemoryKib(empty.pid()) + (room_mib << 10);
    }
    server_.emplace(std::vector<std::string>{kTautd, "--listen", "127.0.0.1:0", "--threads", "1",
                                             "--max-memory", absl::StrCat(limit_kib_, "Ki")});
    const std::string address = server_->ReadAddress();
    client_ = Connect(address);
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE,
                     0);  // so that little is buffered for a stalled reader
    channel_ = grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
    stub_.emplace(channel_);
  }

  void SetUp() override {
#ifdef TAUT_SANITIZED
    GTEST_SKIP() << "a sanitizer's allocator keeps what is freed";
#endif
  }

  void ExpectPeakWithinAQuarter() const {
    EXPECT_LT(MemoryKib(server_->pid(), "VmHWM:"), limit_kib_ + limit_kib_ / 4);
  }

  int64_t limit_kib_ = 0;
  std::optional<Process> server_;
  client::Client client_;
  std::shared_ptr<grpc::Channel> channel_;
  std::optional<v1::WorldService::Stub> stub_;
  std::deque<grpc::ClientContext> contexts_;
};

TEST_F(MemoryTest, StalledWatchersAreEndedAndASmallWorldsReaderGoesOn) {
  Start(80);
  Must(client_.CreateWorld("large", RainScene(kBodies)));
  Must(client_.CreateWorld("small", SmallScene()));
  client::Watch healthy = client_.WatchWorld("small");
  Must(healthy.Next());

  std::vector<
      std::unique_ptr<grpc::ClientReaderWriter<v1::WatchWorldRequest, v1::WatchWorldResponse>>>
      stalled;
  for (int i = 0; i < 120; ++i) {
    auto request = Parse<v1::WatchWorldRequest>("world: 'large'");
    if (i % 2 == 0) request.mutable_interest()->add_areas()->set_radius(1e6 + i);
    stalled.push_back(stub_->WatchWorld(&contexts_.emplace_back()));
    stalled.back()->Write(request);
  }
  // The fan-out takes a world's requests in order, so the others' snapshots are made by then.
  client_.WatchWorld("large").Next().IgnoreError();
  ExpectPeakWithinAQuarter();
  Must(client_.Step("small", 1));
  EXPECT_EQ(Must(healthy.Next())->version().tick(), 1);

  Must(client_.DeleteWorld("large"));
  int evicted = 0;
  for (const auto& stream : stalled) {
    for (v1::WatchWorldResponse part; stream->Read(&part);) {
    }
    const grpc::Status status = stream->Finish();
    if (status.ok()) continue;
    EXPECT_THAT(status.error_message(), HasSubstr("--max-memory"));
    ++evicted;
  }
  EXPECT_GT(evicted, 0);
}

TEST_F(MemoryTest, IdleStepStreamsAreEndedAndTheWorldGoesOn) {
  Start(100);
  Must(client_.CreateWorld("w", RainScene(kBodies)));
  Must(client_.CreateWorld("empty"));
  const auto events_only = Parse<v1::StepRequest>("world: 'w' ticks: 1 report: REPORT_EVENTS_ONLY");
  std::vector<client::StepStream> idle;
  for (int i = 0; i < 80; ++i)
    Must(idle.emplace_back(client_.OpenStepStream()).Step(Parse<v1::StepRequest>("world: 'w'")));
  for (int tick = 0; tick < 8; ++tick)
    ASSERT_TRUE(Eventually([&] { return client_.Call(events_only).ok(); }));
  // The fan-out thread has merged the backlogs once it has served a watch.
  Must(client_.WatchWorld("empty").Next());
  ExpectPeakWithinAQuarter();
  int evicted = 0;
  for (client::StepStream& stream : idle) {
    evicted += absl::IsResourceExhausted(
        stream.Step(Parse<v1::StepRequest>("world: 'w' report: REPORT_EVENTS_ONLY")).status());
  }
  EXPECT_GT(evicted, 0);
}

TEST_F(MemoryTest, SavesThatAreNotReadAreEnded) {
  Start(80);
  Must(client_.CreateWorld("w", RainScene(kBodies)));
  Must(client_.CreateWorld("small", SmallScene()));
  std::vector<std::unique_ptr<grpc::ClientReader<v1::SaveWorldResponse>>> stalled;
  for (int i = 0; i < 30; ++i) {
    stalled.push_back(
        stub_->SaveWorld(&contexts_.emplace_back(), Parse<v1::SaveWorldRequest>("world: 'w'")));
    Must(client_.SaveWorld("small"));  // one thread encodes all saves, so this paces them
  }
  ExpectPeakWithinAQuarter();
}

TEST_F(MemoryTest, RepliesThatAreNotReadAreCancelled) {
  Start(80);
  Must(client_.CreateWorld("w", RainScene(kBodies)));
  grpc::TemplatedGenericStub<v1::StepRequest, v1::StepResponse> stub(channel_);
  grpc::CompletionQueue queue;
  const auto await = [&] {
    void* tag = nullptr;
    bool ok = false;
    ASSERT_TRUE(queue.Next(&tag, &ok));
  };
  // As a stream, a unary call can be left unread.
  std::vector<std::unique_ptr<grpc::ClientAsyncReaderWriter<v1::StepRequest, v1::StepResponse>>>
      calls;
  for (int i = 0; i < 120; ++i) {
    auto& call = calls.emplace_back(
        stub.PrepareCall(&contexts_.emplace_back(), "/taut.v1.WorldService/Step", &queue));
    call->StartCall(&queue);
    await();
    call->WriteLast(Parse<v1::StepRequest>("world: 'w' report: REPORT_FULL"), {}, &queue);
    await();
    call->ReadInitialMetadata(&queue);  // it comes with the reply's first bytes
    await();
  }
  ExpectPeakWithinAQuarter();
  calls.clear();
  contexts_.clear();
}

TEST_F(MemoryTest, ATickThatMakesTooManyManifoldsIsStoppedAndGivesItsMemoryBack) {
  Start(60);
  const v1::World world = Must(client_.CreateWorld("w", RaftScene(2000)));
  EXPECT_THAT(std::string(client_.Step("w", 1).status().message()), HasSubstr("--max-memory"));
  ExpectPeakWithinAQuarter();
  EXPECT_EQ(Must(client_.GetWorld("w")).version().hash(), world.version().hash());
  Must(client_.CreateWorld("few", RaftScene(100)));
  Must(client_.Step("few", 1));
}

TEST_F(MemoryTest, ATickThatRaisesTooManyEventsIsStopped) {
  Start(60);
  Must(client_.CreateWorld("w", SensorFloodScene()));
  EXPECT_THAT(Must(client_.Step("w", 30)).halted().message(), HasSubstr("--max-memory"));
  ExpectPeakWithinAQuarter();
}

TEST_F(MemoryTest, ABatchThatEditsEveryBodyAgainAndAgainIsUndoneInBoundedMemory) {
  Start(60);
  const v1::World world = Must(client_.CreateWorld("w", RainScene(2000)));
  v1::Batch batch = EndlessBatch();
  batch.mutable_commands()->DeleteSubrange(500, batch.commands_size() - 500);
  batch.add_commands()->mutable_delete_body()->set_id(9999);
  EXPECT_EQ(client_.Apply("w", batch).status().code(), Code::kNotFound);
  ExpectPeakWithinAQuarter();
  EXPECT_EQ(Must(client_.GetWorld("w")).version().hash(), world.version().hash());
}

TEST_F(MemoryTest, MemoryThatWasFreedDoesNotCount) {
  Start(100);
  const v1::Scene scene = RainScene(kBodies);
  for (int round = 0; round < 8; ++round) {
    Must(client_.CreateWorld("w", scene));
    Must(client_.Call(Parse<v1::StepRequest>("world: 'w' ticks: 2 report: REPORT_EVENTS_ONLY")));
    Must(client_.SaveWorld("w"));
    Must(client_.DeleteWorld("w"));
  }
}

}  // namespace

}  // namespace taut::test
