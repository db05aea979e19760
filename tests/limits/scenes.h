// Scenes and batches that cost much.
#ifndef TAUT_TESTS_LIMITS_SCENES_H_
#define TAUT_TESTS_LIMITS_SCENES_H_

#include <string>

#include "absl/strings/str_cat.h"
#include "taut/v1/query.pb.h"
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

// Shape 9: `children` cubes that all overlap. Two bodies of 4,096 make a tick of many seconds.
inline v1::Shape TangleShape(int children = 4096) {
  v1::Shape shape = Parse<v1::Shape>("id: 9");
  const auto cube = Parse<v1::CompoundChild>("box { half_extents { x: 0.5 y: 0.5 z: 0.5 } }");
  for (int i = 0; i < children; ++i) {
    v1::Vec3& position = *(*shape.mutable_compound()->add_children() = cube).mutable_position();
    position.set_x(i % 16 * 0.03);
    position.set_y(i / 16 % 16 * 0.03);
    position.set_z((i >> 8) * 0.03);
  }
  return shape;
}

// Bodies 91 and 92 of that shape, one inside the other.
inline v1::Batch TangleBatch() {
  return BatchOf({"create_body { id: 91 shape: 9 position { y: 50 } }",
                  "create_body { id: 92 shape: 9 position { x: 0.1 y: 50 } }"});
}

// SmallScene, with the shape but not the bodies.
inline v1::Scene SceneForTangles() {
  v1::Scene scene = SmallScene();
  *scene.add_shapes() = TangleShape();
  return scene;
}

// Rafts of 256 balls on a floor. Each ball has its own material, and so its own manifold.
inline v1::Scene RaftScene(int rafts) {
  auto scene = Parse<v1::Scene>(R"(
    shapes { id: 1 box { half_extents { x: 999 y: 1 z: 999 } } }
    shapes { id: 2 }
    bodies { shape: 1 motion: MOTION_STATIC position { y: -1 } })");
  for (int i = 0; i < 256; ++i) {
    *scene.mutable_shapes(1)->mutable_compound()->add_children() = Parse<v1::CompoundChild>(
        absl::StrCat("sphere { radius: 0.05 } position { x: ", i % 16 * 0.1, " z: ", (i >> 4) * 0.1,
                     " } material { id: ", i, " }"));
  }
  for (int i = 0; i < rafts; ++i) {
    *scene.add_bodies() = Parse<v1::Body>(
        absl::StrCat("shape: 2 position { x: ", i % 100 * 2, " y: 0.05 z: ", i / 100 * 2, " }"));
  }
  return scene;
}

// 2,000 balls that fall into 500 sensors all at once, too few for a forecast to refuse.
inline v1::Scene SensorFloodScene() {
  v1::Scene scene = RainScene(2000);
  ParseInto("id: 2 sphere { radius: 900 }", *scene.add_shapes());
  for (int i = 0; i < 500; ++i) {
    ParseInto("shape: 2 motion: MOTION_STATIC presence: PRESENCE_SENSOR position { y: -905 }",
              *scene.add_bodies());
  }
  ParseInto("gravity { y: -9000 }", *scene.mutable_settings());
  return scene;
}

// Each covers all of a GroundField of 256 cells, so together they take minutes.
inline v1::QueryRequest EndlessQueries(const std::string& world) {
  v1::QueryRequest request;
  request.set_world(world);
  const auto overlap = Parse<v1::Query>(R"(overlap {
    inline_shape { box { half_extents { x: 500 y: 1 z: 500 } } } position { x: 128 z: 128 } })");
  for (int i = 0; i < 2048; ++i) *request.add_queries() = overlap;
  return request;
}

}  // namespace taut::test

#endif  // TAUT_TESTS_LIMITS_SCENES_H_
