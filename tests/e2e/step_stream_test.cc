// A client that sends a step stream's requests without waiting for their replies.
#include <memory>
#include <string>
#include <vector>
#include "grpcpp/create_channel.h"
#include "taut/v1/world_service.grpc.pb.h"
#include "tests/e2e/server_fixture.h"
#include "tests/support/levels.h"

namespace taut::test {
namespace {

// The world "live" ticks once a second, which leaves even a busy machine time to send a backlog.
class StepBacklogTest : public ServerFixture {
 protected:
  void SetUp() override {
    v1::Scene scene = RainScene(3);
    scene.mutable_settings()->set_tick_rate(1);
    Must(client_.CreateWorld("live", scene, v1::CLOCK_REAL_TIME));
  }

  static v1::StepStreamRequest Request(const std::string& fields) {
    return Parse<v1::StepStreamRequest>("step { world: 'live' " + fields + "}");
  }

  // Sends them all before it reads a reply.
  std::vector<v1::StepResponse> Send(const std::vector<v1::StepStreamRequest>& requests) {
    v1::WorldService::Stub stub(
        grpc::CreateChannel(server_.address(), grpc::InsecureChannelCredentials()));
    grpc::ClientContext context;
    const auto stream = stub.StepStream(&context);
    for (const auto& request : requests) {
      if (!stream->Write(request)) break;
    }
    stream->WritesDone();
    std::vector<v1::StepResponse> replies;
    for (v1::StepStreamResponse reply; stream->Read(&reply);) replies.push_back(reply.step());
    end_ = stream->Finish().error_code();
    return replies;
  }

  grpc::StatusCode end_ = grpc::UNKNOWN;
};

constexpr char kNewGroup[] = "batches { commands { create_group {} } }";

TEST_F(StepBacklogTest, RequestsShareTicksInOrderAndEachChangeIsReportedOnce) {
  constexpr size_t kCount = 400;  // more than are taken at once
  const auto replies = Send(std::vector(kCount, Request(kNewGroup)));
  EXPECT_EQ(end_, grpc::OK);
  ASSERT_EQ(replies.size(), kCount);
  EXPECT_LT(replies.back().version().tick() - replies.front().version().tick(), kCount / 10);
  for (size_t i = 0; i < kCount; ++i) {
    EXPECT_EQ(replies[i].results(0).created_ids(0), replies[0].results(0).created_ids(0) + i);
    const bool is_first = i == 0 || replies[i].version().tick() > replies[i - 1].version().tick();
    EXPECT_EQ(replies[i].changes().bodies().ids_size(), is_first ? 3 : 0) << i;
  }
}

TEST_F(StepBacklogTest, ARequestForEventsDoesNotTakeTheStatesOfALaterOne) {
  const auto replies = Send(
      {Request("report: REPORT_EVENTS_ONLY"), Request(""), Request("report: REPORT_EVENTS_ONLY")});
  ASSERT_EQ(replies.size(), 3);
  EXPECT_EQ(replies[0].changes().bodies().ids_size(), 0);
  EXPECT_EQ(replies[1].changes().bodies().ids_size(), 3);
}

TEST_F(StepBacklogTest, ARequestWithALargeShapeIsNotOvertaken) {
  v1::StepStreamRequest first = Request("");
  (*first.mutable_step()->add_batches()->add_commands()->mutable_create_shape() = GroundMesh(100))
      .set_id(9);
  const auto replies = Send(
      {first, Request("batches { commands { create_body { shape: 9 motion: MOTION_STATIC } } }")});
  ASSERT_EQ(replies.size(), 2);
  EXPECT_EQ(client::StatusOf(replies[1].results(0)), absl::OkStatus());
}

TEST_F(StepBacklogTest, ARefusalFollowsTheEarlierRepliesAndStopsTheLaterRequests) {
  // These are refused by the world's task, the host and the interceptor.
  const std::vector<std::pair<v1::StepStreamRequest, grpc::StatusCode>> refusals = {
      {Request("ticks: 1"), grpc::FAILED_PRECONDITION},
      {Request("ticks: 100001"), grpc::RESOURCE_EXHAUSTED},
      {Parse<v1::StepStreamRequest>("step { world: 'other' }"), grpc::FAILED_PRECONDITION}};
  for (const auto& [refused, code] : refusals) {
    const uint32_t groups = Must(client_.GetWorld("live")).counts().groups();
    EXPECT_EQ(Send({Request(kNewGroup), refused, Request(kNewGroup)}).size(), 1);
    EXPECT_EQ(end_, code);
    Must(client_.Step("live", 0));
    EXPECT_EQ(Must(client_.GetWorld("live")).counts().groups(), groups + 1);
  }
}

}  // namespace

}  // namespace taut::test
