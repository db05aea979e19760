// What a client sees that uses gRPC with its default settings, and not the library.
#include <memory>
#include <string>

#include <future>
#include "google/protobuf/empty.pb.h"
#include "google/protobuf/wrappers.pb.h"
#include "google/rpc/error_details.pb.h"
#include "google/rpc/status.pb.h"
#include "grpc/health/v1/health.pb.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/generic/generic_stub.h"
#include "server/simulation/codec/shapes.h"
#include "taut/v1/world_service.grpc.pb.h"
#include "tests/e2e/server_fixture.h"

namespace taut::test {
namespace {

using google::protobuf::Message;
using testing::HasSubstr;

class GrpcTest : public ServerFixture {
 protected:
  // Sends any message to any method, and takes the first reply.
  grpc::Status Send(const std::string& method, const Message& request, Message& response) {
    grpc::ClientContext context;
    std::promise<grpc::Status> done;
    grpc::TemplatedGenericStub<Message, Message>(channel_).UnaryCall(
        &context, method, {}, &request, &response,
        [&](const grpc::Status& status) { done.set_value(status); });
    return done.get_future().get();
  }

  grpc::Status SendToWorlds(const std::string& method, const Message& request) {
    google::protobuf::Empty response;
    return Send("/taut.v1.WorldService/" + method, request, response);
  }

  std::shared_ptr<grpc::Channel> channel_ =
      grpc::CreateChannel(server_.address(), grpc::InsecureChannelCredentials());
  v1::WorldService::Stub stub_{channel_};
  grpc::ClientContext context_, open_context_;
  v1::UploadShapeResponse open_response_;
  std::unique_ptr<grpc::ClientWriter<v1::UploadShapeRequest>> open_upload_;
};

TEST_F(GrpcTest, ARefusalCarriesItsFieldInStandardDetails) {
  const grpc::Status status = SendToWorlds(
      "CreateWorld", Parse<v1::CreateWorldRequest>("world: 'x' scene { bodies { shape: 7 } }"));
  EXPECT_EQ(status.error_code(), grpc::NOT_FOUND);
  google::rpc::Status details;
  ASSERT_TRUE(details.ParseFromString(status.error_details()));
  ASSERT_EQ(details.details_size(), 2);
  google::rpc::ErrorInfo info;
  google::rpc::BadRequest bad;
  ASSERT_TRUE(details.details(0).UnpackTo(&info) && details.details(1).UnpackTo(&bad));
  EXPECT_TRUE(Equals(info, R"(
    reason: "NOT_FOUND" domain: "taut" metadata { key: "field" value: "scene.bodies[0].shape" })"));
  EXPECT_EQ(bad.field_violations(0).field() + ": " + bad.field_violations(0).description(),
            status.error_message());
}

TEST_F(GrpcTest, EveryMethodRefusesAnUnknownField) {
  google::protobuf::Empty request;
  google::protobuf::Empty::GetReflection()->MutableUnknownFields(&request)->AddVarint(999, 1);
  const auto& service = *v1::World::descriptor()->file()->pool()->FindServiceByName(
      v1::WorldService::service_full_name());
  for (int i = 0; i < service.method_count(); ++i) {
    const grpc::Status status = SendToWorlds(service.method(i)->name(), request);
    EXPECT_EQ(status.error_code(), grpc::INVALID_ARGUMENT) << service.method(i)->name();
    EXPECT_THAT(status.error_message(), HasSubstr("field number 999"));
  }
}

TEST_F(GrpcTest, ACancelledUploadIsNotKeptAndDoesNotHoldUpTheServersEnd) {
  const auto part = Parse<v1::UploadShapeRequest>(
      "part { mesh { coordinates: [0, 0, 0, 0, 0, 1, 1, 0, 0] indices: [0, 1, 2] } }");
  v1::UploadShapeResponse response;
  const auto cancelled = stub_.UploadShape(&context_, &response);
  ASSERT_TRUE(cancelled->Write(part));
  context_.TryCancel();
  EXPECT_EQ(cancelled->Finish().error_code(), grpc::CANCELLED);
  const std::string key = simulation::KeyOf(*Must(simulation::MakeShape(part.part(), {})));
  EXPECT_TRUE(Refused(client_.DownloadShape(key), Code::kNotFound, "key"));
  EXPECT_EQ(Must(client_.UploadShape(part.part())).key(), key);

  // This one is still open when the fixture stops the server.
  open_upload_ = stub_.UploadShape(&open_context_, &open_response_);
  EXPECT_TRUE(open_upload_->Write(part));
}

TEST_F(GrpcTest, AMalformedRequestIsAnInvalidArgument) {
  google::protobuf::BytesValue request;  // neither UTF-8 nor a message, in field 1
  request.set_value("\xFF");
  for (const char* method : {"GetWorld", "StepStream", "WatchWorld"}) {
    EXPECT_EQ(SendToWorlds(method, request).error_code(), grpc::INVALID_ARGUMENT) << method;
  }
}

TEST_F(GrpcTest, RequestsMayHave64MiB) {
  google::protobuf::StringValue name;
  name.mutable_value()->assign(63 << 20, 'x');
  EXPECT_EQ(SendToWorlds("GetWorld", name).error_code(), grpc::INVALID_ARGUMENT);
  name.mutable_value()->assign(65 << 20, 'x');
  EXPECT_EQ(SendToWorlds("GetWorld", name).error_code(), grpc::RESOURCE_EXHAUSTED);
}

TEST_F(GrpcTest, AnUnknownMethodIsUnimplemented) {
  EXPECT_EQ(SendToWorlds("Levitate", google::protobuf::Empty()).error_code(), grpc::UNIMPLEMENTED);
}

TEST_F(GrpcTest, HealthIsServing) {
  for (const char* service : {"", "taut.v1.WorldService"}) {
    grpc::health::v1::HealthCheckRequest request;
    grpc::health::v1::HealthCheckResponse response;
    request.set_service(service);
    EXPECT_TRUE(Send("/grpc.health.v1.Health/Check", request, response).ok());
    EXPECT_TRUE(Equals(response, "status: SERVING"));
  }
}

TEST_F(GrpcTest, ALargeFullStateFitsTheDefaultMessageLimit) {
  Must(client_.CreateWorld("big", RainScene(70'000)));
  const auto watch = stub_.WatchWorld(&context_);
  ASSERT_TRUE(watch->Write(Parse<v1::WatchWorldRequest>("world: 'big'")));
  int bodies = 0;
  v1::WatchWorldResponse part;
  do {
    ASSERT_TRUE(watch->Read(&part));
    bodies += part.changes().bodies().ids_size();
  } while (part.more());
  EXPECT_EQ(bodies, 70'000);
}

TEST_F(GrpcTest, PipelinedStepsAreAnsweredInOrderBeforeACleanEnd) {
  const auto stream = stub_.StepStream(&context_);
  const auto request = Parse<v1::StepStreamRequest>("step { world: 'w' ticks: 1 }");
  for (int i = 0; i < 10; ++i) ASSERT_TRUE(stream->Write(request));
  stream->WritesDone();
  uint64_t replies = 0;
  for (v1::StepStreamResponse reply; stream->Read(&reply);) {
    EXPECT_EQ(reply.step().version().tick(), ++replies);
  }
  EXPECT_EQ(replies, 10);
  EXPECT_TRUE(stream->Finish().ok());
}

TEST_F(GrpcTest, DeletionEndsAnIdleStepStream) {
  const auto stream = stub_.StepStream(&context_);
  v1::StepStreamResponse reply;
  ASSERT_TRUE(stream->Write(Parse<v1::StepStreamRequest>("step { world: 'w' }")));
  ASSERT_TRUE(stream->Read(&reply));
  Must(client_.DeleteWorld("w"));
  EXPECT_FALSE(stream->Read(&reply));
  EXPECT_EQ(stream->Finish().error_code(), grpc::NOT_FOUND);
}

}  // namespace
}  // namespace taut::test
