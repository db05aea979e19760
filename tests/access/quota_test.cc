// What one token, or one idle client, may take of a server.
#include "server/transfer/quota.h"
#include <deque>
#include <memory>
#include <string>
#include <vector>
#include "grpcpp/create_channel.h"
#include "taut/v1/world_service.grpc.pb.h"
#include "tests/access/fixture.h"

namespace taut::test {
namespace {

using testing::HasSubstr;

class QuotaTest : public DaemonTest {
 protected:
  struct OpenLoad {
    grpc::ClientContext context;
    v1::LoadWorldResponse response;
    std::unique_ptr<grpc::ClientWriter<v1::LoadWorldRequest>> stream;
  };

  void StartWith(const Words& flags, const Words& names = {"owner", "greedy"}) {
    std::string tokens;
    for (const std::string& name : names) tokens += TokenLine(name, "admin:*");
    Start(Words{"--token-file", Replace("tokens", tokens)} + flags);
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE,
                     0);  // so that little is buffered for a stalled reader
    stub_.emplace(
        grpc::CreateCustomChannel(address_, grpc::InsecureChannelCredentials(), arguments));
    Must(As("owner").CreateWorld("w", SmallScene()));
  }

  static void AsGreedy(grpc::ClientContext& context) {
    context.AddMetadata("authorization", "Bearer " + TokenOf("greedy"));
  }

  // It sends its first part, and then nothing.
  OpenLoad& StartLoad(const std::string& world) {
    OpenLoad& load = loads_.emplace_back();
    AsGreedy(load.context);
    load.stream = stub_->LoadWorld(&load.context, &load.response);
    load.stream->Write(Parse<v1::LoadWorldRequest>("world: '" + world + "'"));
    return load;
  }

  double Ended(const std::string& method, const std::string& code) {
    return Metric(absl::StrCat("taut_calls_total{method=\"", method, "\",code=\"", code, "\"}"),
                  {"--header", "Authorization: Bearer " + TokenOf("owner")});
  }

  std::optional<v1::WorldService::Stub> stub_;
  std::deque<OpenLoad> loads_;
};

TEST_F(QuotaTest, OneTokensLoadsLeaveRoomForAnothersSave) {
  StartWith({});
  for (size_t i = 0; i < transfer::kMaxTransfers; ++i) StartLoad(absl::StrCat("load", i));
  ASSERT_TRUE(Eventually(
      [&] { return Ended("LoadWorld", "RESOURCE_EXHAUSTED") == 0.5 * transfer::kMaxTransfers; }));
  EXPECT_THAT(As("greedy").SaveWorld("w").status().ToString(), HasSubstr("--max-token-percent"));
  Must(As("owner").SaveWorld("w"));

  for (OpenLoad& load : loads_) load.context.TryCancel();
  EXPECT_TRUE(Eventually([&] { return As("greedy").SaveWorld("w").ok(); }));
}

TEST_F(QuotaTest, OneTokenGetsItsShareOfRecordingsAndOfEachWorldsStreams) {
  StartWith({"--max-token-percent", "1", "--max-streams", "200"});
  const client::Client greedy = As("greedy");
  std::vector<client::Watch> watches;
  std::vector<client::Recording> recordings;
  std::vector<client::StepStream> streams;
  for (int i = 0; i < 3; ++i) {
    const Code code = i < 2 ? Code::kOk : Code::kResourceExhausted;
    EXPECT_EQ(watches.emplace_back(greedy.WatchWorld("w")).Next().status().code(), code);
    EXPECT_EQ(recordings.emplace_back(greedy.RecordWorld("w")).Next().status().code(), code);
    EXPECT_EQ(streams.emplace_back(greedy.OpenStepStream())
                  .Step(Parse<v1::StepRequest>("world: 'w'"))
                  .status()
                  .code(),
              code);
  }
  Must(As("owner").WatchWorld("w").Next());
  Must(As("owner").RecordWorld("w").Next());
  Must(greedy.CreateWorld("second"));
  Must(greedy.WatchWorld("second").Next());
}

TEST_F(QuotaTest, OneTokenGetsItsShareOfCalls) {
  StartWith({"--max-calls", "4"});
  const client::Client greedy = As("greedy");
  client::Watch first = greedy.WatchWorld("w"), second = greedy.WatchWorld("w");
  Must(first.Next());
  Must(second.Next());
  EXPECT_THAT(greedy.GetWorld("w").status().ToString(), HasSubstr("--max-token-percent"));
  Must(As("owner").GetWorld("w"));
}

TEST_F(QuotaTest, AServersOnlyTokenHasNoQuota) {
  StartWith({"--max-streams", "4"}, {"owner"});
  std::vector<client::Watch> watches;
  for (int i = 0; i < 4; ++i) Must(watches.emplace_back(As("owner").WatchWorld("w")).Next());
}

TEST_F(QuotaTest, ALoadThatSendsNothingEndsAndFreesItsName) {
  StartWith({"--max-idle-seconds", "1"});
  const grpc::Status status = StartLoad("idle").stream->Finish();
  EXPECT_EQ(status.error_code(), grpc::DEADLINE_EXCEEDED);
  EXPECT_THAT(status.error_message(), HasSubstr("--max-idle-seconds"));
  EXPECT_TRUE(Eventually([&] { return As("owner").CreateWorld("idle").ok(); }));
}

TEST_F(QuotaTest, ASaveThatIsNotReadEndsButAQuietRecordingGoesOn) {
  StartWith({"--max-idle-seconds", "1"});
  client::Recording recording = As("owner").RecordWorld("w");
  while (!Must(recording.Next())->has_version()) {
  }
  Must(As("owner").CreateWorld("large", RainScene(20'000)));
  grpc::ClientContext context;
  AsGreedy(context);
  const auto stalled = stub_->SaveWorld(&context, Parse<v1::SaveWorldRequest>("world: 'large'"));
  ASSERT_TRUE(Eventually([&] { return Ended("SaveWorld", "DEADLINE_EXCEEDED") == 1; }));
  EXPECT_TRUE(Eventually([&] {
    return Metric(R"(taut_open_calls{method="SaveWorld"})",
                  {"--header", "Authorization: Bearer " + TokenOf("owner")}) == 0;
  }));

  Must(As("owner").Step("w", 1));
  EXPECT_TRUE(Must(recording.Next()).has_value());
}

}  // namespace

}  // namespace taut::test
