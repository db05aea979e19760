// Scenes and batches that cost much.
#ifndef TAUT_TESTS_LIMITS_SCENES_H_
#define TAUT_TESTS_LIMITS_SCENES_H_

#include <string>

#include "tests/support/messages.h"

namespace taut::test {

// `count` balls with ids from 1 at the origin, each with the fields of `body`.
inline v1::Scene HeapScene(int count, const std::string& body = "") {
  v1::Scene scene = RainScene(count);
  const auto fields = Parse<v1::Body>(body);
  for (v1::Body& ball : *scene.mutable_bodies()) {
    ball.clear_position();
    ball.MergeFrom(fields);
  }
  return scene;
}

// RainScene, 1 m above a floor that is body 1000.
inline v1::Scene LandingScene(int count) {
  v1::Scene scene = RainScene(count);
  scene.MergeFrom(Parse<v1::Scene>(R"(
    shapes { id: 2 box { half_extents { x: 1000 y: 1 z: 1000 } } }
    bodies { id: 1000 shape: 2 motion: MOTION_STATIC position { y: -2 } })"));
  return scene;
}

inline v1::Batch CreationOf(const v1::Scene& scene, int first_id) {
  v1::Batch batch;
  for (const v1::Body& body : scene.bodies()) {
    v1::Body& created = *batch.add_commands()->mutable_create_body() = body;
    created.set_id(first_id++);
  }
  return batch;
}

inline v1::Batch Repeated(const std::string& command, int count) {
  v1::Batch batch;
  const auto one = Parse<v1::Command>(command);
  for (int i = 0; i < count; ++i) *batch.add_commands() = one;
  return batch;
}

inline v1::Batch Stamped(v1::Batch batch, uint64_t tick, const std::string& source = "ann") {
  batch.set_tick(tick);
  batch.set_source(source);
  return batch;
}

// In a RainScene of kManyBodies it takes many minutes, since each command changes every body.
inline constexpr int kManyBodies = 20'000;
inline v1::Batch EndlessBatch() {
  const v1::Batch two = BatchOf({"update_shape { id: 1 sphere { radius: 0.2 } }",
                                 "update_shape { id: 1 sphere { radius: 0.3 } }"});
  v1::Batch batch;
  for (int i = 0; i < 100'000; ++i) batch.MergeFrom(two);
  return batch;
}

}  // namespace taut::test

#endif  // TAUT_TESTS_LIMITS_SCENES_H_
