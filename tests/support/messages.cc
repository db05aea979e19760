#include "tests/support/messages.h"

#include <memory>
#include <stdexcept>

#include "absl/strings/match.h"
#include "google/protobuf/text_format.h"

namespace taut::test {

void ParseInto(const std::string& text, google::protobuf::Message& message) {
  if (!google::protobuf::TextFormat::ParseFromString(text, &message)) {
    throw std::invalid_argument("not a " + message.GetTypeName() + ": " + text);
  }
}

void Must(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

v1::Batch BatchOf(std::initializer_list<std::string> commands) {
  v1::Batch batch;
  for (const std::string& command : commands) ParseInto(command, *batch.add_commands());
  return batch;
}

v1::Scene SmallScene() {
  return Parse<v1::Scene>(R"(
    shapes { id: 1 box { half_extents { x: 50 y: 1 z: 50 } } }
    shapes { id: 2 box { half_extents { x: 0.5 y: 0.5 z: 0.5 } } }
    shapes { id: 3 sphere { radius: 0.25 } }
    groups { id: 1 name: "rig" }
    bodies { id: 1 shape: 1 motion: MOTION_STATIC position { y: -1 } }
    bodies { id: 2 shape: 2 mass: 10 position { y: 0.5 } }
    bodies { id: 3 shape: 3 mass: 1 position { x: 5 y: 2 } }
    bodies { id: 4 shape: 2 motion: MOTION_KINEMATIC position { x: -5 y: 3 } }
    constraints { id: 1 body_b: 3 group: 1 tag: 77 hinge { anchor { x: 5 y: 3 } axis { z: 1 } } }
  )");
}

v1::Scene RainScene(int count) {
  constexpr int kRow = 300;
  auto scene = Parse<v1::Scene>("shapes { id: 1 sphere { radius: 0.25 } }");
  for (int i = 0; i < count; ++i) {
    const int row = i / kRow;
    v1::Body& body = *scene.add_bodies();
    body.set_id(i + 1);
    body.set_shape(1);
    body.set_linear_damping(2);  // keeps them slow and within bounds, however long a test runs
    body.mutable_position()->set_x(2 * (i % kRow));
    body.mutable_position()->set_z(2 * row);
  }
  return scene;
}

testing::AssertionResult Refused(const absl::Status& status, Code code, const std::string& field) {
  if (status.code() == code && absl::StartsWith(status.message(), field + ": ")) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << "expected " << code << " for " << field << ", got " << status;
}

testing::AssertionResult Refused(const v1::BatchResult& result, Code code,
                                 const std::string& field) {
  const v1::Error& error = result.error();
  if (error.field() != field) {
    return testing::AssertionFailure() << "expected " << field << ", got " << result.DebugString();
  }
  return Refused(absl::Status(static_cast<Code>(error.code()), error.message()), code, field);
}

testing::AssertionResult Equals(const google::protobuf::Message& message, const std::string& text) {
  const std::unique_ptr<google::protobuf::Message> expected(message.New());
  ParseInto(text, *expected);
  if (message.SerializeAsString() == expected->SerializeAsString()) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "expected " << expected->ShortDebugString() << "\n     got "
                                     << message.ShortDebugString();
}

}  // namespace taut::test
