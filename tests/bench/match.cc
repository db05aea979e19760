#include "tests/bench/match.h"

#include <cmath>
#include <utility>

#include "client/examples/large_scenes/scenes.h"
#include "taut/client/client.h"
#include "taut/client/scene_file.h"
#include "tests/e2e/process.h"
#include "tests/support/messages.h"

namespace taut::test {
namespace {

using examples::AddBody;
using examples::Vector;

constexpr uint32_t kHitboxes = 16, kCars = 8, kRagdolls = 16;
constexpr uint32_t kTicksBetweenDeaths = 15, kTicksBetweenShots = 6;
constexpr uint32_t kCapsule = 11, kHitbox = 12;  // shapes
constexpr uint32_t kRagdoll = 2, kCar = 3;       // prefabs
constexpr uint32_t kFirstPlayer = 10'000, kFirstHitbox = 11'000;
constexpr uint32_t kFirstCar = 12'000, kFirstRagdoll = 13'000, kIdsPerInstance = 20;
constexpr uint64_t kHitboxLayer = 4;

void AddPlayers(v1::Scene& scene) {
  *scene.add_shapes() = Parse<v1::Shape>("id: 11 capsule { radius: 0.3 half_height: 0.6 }");
  *scene.add_shapes() = Parse<v1::Shape>("id: 12 capsule { radius: 0.08 half_height: 0.15 }");
  for (uint32_t player = 0; player < Match::kPlayers; ++player) {
    const uint32_t row = player / 8;
    const v1::Vec3 start = Vector(5.0 * (player % 8) - 10, 0.9, 25 + 5.0 * row);
    v1::Body& body = AddBody(scene, kFirstPlayer + player, kCapsule, start);
    body.set_mass(80);
    body.set_layers(2);
    body.mutable_character();
    for (uint32_t i = 0; i < kHitboxes; ++i) {
      v1::Body& hitbox = AddBody(scene, kFirstHitbox + player * kHitboxes + i, kHitbox, start);
      hitbox.set_motion(v1::MOTION_STATIC);
      hitbox.set_presence(v1::PRESENCE_QUERY_ONLY);
      hitbox.set_layers(kHitboxLayer);
    }
  }
}

// The example's car, without its terrain.
void AddCars(v1::Scene& scene) {
  v1::Scene car = examples::CarScene();
  car.clear_settings();
  car.mutable_shapes()->DeleteSubrange(0, 1);
  car.mutable_bodies()->DeleteSubrange(0, 1);
  v1::Prefab& prefab = *scene.add_prefabs();
  prefab.set_id(kCar);
  *prefab.mutable_scene() = std::move(car);
  for (uint32_t i = 0; i < kCars; ++i) {
    v1::Spawn& spawn = *scene.add_spawns();
    spawn.set_prefab(kCar);
    spawn.set_id_base(kFirstCar + i * kIdsPerInstance);
    *spawn.mutable_position() = Vector(-450, 0, -60 - 8.0 * i);
  }
}

}  // namespace

v1::Scene Match::Scene() {
  v1::Scene scene = examples::BuildingScene();
  // The ball, which rolls at 25 m/s, arrives later than in the example.
  scene.mutable_bodies(1)->mutable_position()->set_x(-25.0 * kCollapseTick / 60 - 3);
  const v1::Scene pieces =
      Must(client::LoadScene(TAUT_SOURCE_DIR "/client/examples/arena/pieces.json"));
  *scene.add_prefabs() = pieces.prefabs(kRagdoll - 1);
  AddPlayers(scene);
  AddCars(scene);
  return scene;
}

// Each runs in a circle, and its hitboxes follow.
void Match::MovePlayer(uint32_t player, v1::Batch& batch, v1::SetPoses& hitboxes) const {
  const double heading = 0.02 * tick_ + player;
  v1::CharacterInput& input = *batch.add_commands()->mutable_set_character_input();
  input.set_id(kFirstPlayer + player);
  *input.mutable_velocity() = Vector(5 * std::cos(heading), 0, 5 * std::sin(heading));
  const auto [x, y, z] = positions_[player];
  for (uint32_t i = 0; i < kHitboxes; ++i) {
    const double side = i % 2 == 0 ? 0.1 : -0.1;
    const double swing = 0.3 * std::sin(0.2 * tick_ + i);
    hitboxes.add_ids(kFirstHitbox + player * kHitboxes + i);
    for (const double value : {x + side, y - 0.8 + 0.1 * i, z}) hitboxes.add_positions(value);
    for (const double value : {std::sin(swing), 0.0, 0.0, std::cos(swing)}) {
      hitboxes.add_rotations(static_cast<float>(value));
    }
  }
}

// At another player, as that one was 100 ms ago.
void Match::Shoot(uint32_t player, v1::Query& query) const {
  const auto [x, y, z] = positions_[player];
  const auto [to_x, to_y, to_z] = positions_[(player + 5) % kPlayers];
  *query.mutable_ray()->mutable_origin() = Vector(x, y + 1.2, z);
  *query.mutable_ray()->mutable_direction() = Vector(to_x - x, to_y - y - 1.2, to_z - z);
  query.mutable_ray()->set_max_distance(200);
  query.mutable_filter()->set_mask(kHitboxLayer | 1);
  query.set_at_tick(tick_ - 5.5);
}

v1::StepRequest Match::NextRequest() const {
  v1::StepRequest request;
  request.set_ticks(1);
  v1::Batch& batch = *request.add_batches();
  v1::SetPoses hitboxes;
  for (uint32_t player = 0; player < kPlayers; ++player) {
    MovePlayer(player, batch, hitboxes);
    if (tick_ > 10 && (tick_ + player) % kTicksBetweenShots == 0) {
      Shoot(player, *request.add_queries());
    }
  }
  *batch.add_commands()->mutable_set_poses() = std::move(hitboxes);

  if (tick_ % kTicksBetweenDeaths != 1) return request;
  const uint32_t death = tick_ / kTicksBetweenDeaths;
  const uint32_t id_base = kFirstRagdoll + death % kRagdolls * kIdsPerInstance;
  if (death >= kRagdolls) batch.add_commands()->mutable_delete_instance()->set_id(id_base);
  const auto [x, y, z] = positions_[death % kPlayers];
  v1::Spawn& spawn = *batch.add_commands()->mutable_spawn();
  spawn.set_prefab(kRagdoll);
  spawn.set_id_base(id_base);
  *spawn.mutable_position() = Vector(x, y + 0.5, z);
  *spawn.mutable_linear_velocity() = Vector(3, 4, 0);
  return request;
}

void Match::Observe(const v1::StepResponse& reply) {
  ++tick_;
  for (const v1::BatchResult& result : reply.results()) Must(client::StatusOf(result));
  for (const v1::Answer& answer : reply.answers()) {
    Must(client::StatusOf(answer));
    hits_ += !answer.hits().empty() && answer.hits(0).body() >= kFirstHitbox ? 1 : 0;
  }
  for (const v1::Event& event : reply.changes().events()) {
    broken_welds_ += event.kind() == v1::EVENT_KIND_CONSTRAINT_BROKEN ? 1 : 0;
  }
  const v1::BodyStates& bodies = reply.changes().bodies();
  for (int i = 0; i < bodies.ids_size(); ++i) {
    const uint32_t player = bodies.ids(i) - kFirstPlayer;
    if (player >= kPlayers) continue;
    for (int axis = 0; axis < 3; ++axis) positions_[player][axis] = bodies.positions(3 * i + axis);
  }
}

}  // namespace taut::test
