// Short ways to write the API's messages, and to check statuses.
#ifndef TAUT_TESTS_SUPPORT_MESSAGES_H_
#define TAUT_TESTS_SUPPORT_MESSAGES_H_

#include <initializer_list>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "gmock/gmock.h"
#include "taut/v1/batch.pb.h"
#include "taut/v1/scene.pb.h"

namespace taut::test {

using Code = absl::StatusCode;

// These throw on failure, which fails the test and ends it.
void ParseInto(const std::string& text, google::protobuf::Message& message);
void Must(const absl::Status& status);

template <typename Value>
Value Must(absl::StatusOr<Value> result) {
  Must(result.status());
  return *std::move(result);
}

// From Protobuf's text format.
template <typename Message>
Message Parse(const std::string& text) {
  Message message;
  ParseInto(text, message);
  return message;
}

v1::Batch BatchOf(std::initializer_list<std::string> commands);

// Shape 1 is a slab, shape 2 a 1 m cube and shape 3 a ball. Body 1 is the floor, with its top at
// y = 0. Body 2 is a 10 kg cube that rests on it. Ball 3, of 1 kg, hangs at (5, 2, 0) from hinge 1
// in group 1. Cube 4 is kinematic, at (-5, 3, 0).
v1::Scene SmallScene();
// `count` balls with ids from 1, in a grid, which fall without ever touching.
v1::Scene RainScene(int count);

::testing::AssertionResult Refused(const absl::Status& status, Code code, const std::string& field);

template <typename Value>
::testing::AssertionResult Refused(const absl::StatusOr<Value>& result, Code code,
                                   const std::string& field) {
  return Refused(result.status(), code, field);
}

::testing::AssertionResult Refused(const v1::BatchResult& result, Code code,
                                   const std::string& field);

// Whether `message` is exactly what `text` describes.
::testing::AssertionResult Equals(const google::protobuf::Message& message,
                                  const std::string& text);

}  // namespace taut::test

#endif  // TAUT_TESTS_SUPPORT_MESSAGES_H_
