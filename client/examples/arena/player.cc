#include "client/examples/arena/player.h"

#include <algorithm>
#include <array>
#include <utility>

namespace arena {
namespace {

namespace v1 = taut::v1;

constexpr uint32_t kPlayerPrefab = 1, kRagdollPrefab = 2;
constexpr uint64_t kLevelLayer = 1, kHitboxLayer = 4;
constexpr double kSpeed = 5;  // m/s
constexpr int kLanes = 8;
constexpr std::array<Vector, 6> kWaypoints = {
    {{-13, 0, -8}, {15, 0, -8}, {15, 0, 6}, {2, 0, 6}, {-9, 0, 6}, {-15, 0, 0}}};

}  // namespace

Vector Player::HeadAt() const { return position_ + Vector{0, state_.crouched() ? 0.45 : 0.75, 0}; }

void Player::Act(int tick, v1::Batch& batch) {
  if (form_ == Form::kCharacter && !alive()) {
    Become(Form::kRagdoll, batch);
    TakeKnock(kRagdollTorso, batch);
    respawn_tick_ = tick + 3 * kTickRate;
  } else if (!alive() && tick >= respawn_tick_) {
    const int row = number_ / kLanes;
    position_ = {-18.0 - row, 0.9, -11 + 0.85 * (number_ % kLanes)};
    velocity_ = {};
    state_ = {};
    health_ = kFullHealth;
    waypoint_ = 0;
    Become(Form::kCharacter, batch);
  }
  if (!alive()) return;
  Run(tick, batch);
  PoseHitboxes(batch);
  TakeKnock(kCapsule, batch);
}

// One batch swaps the two, so there is no tick with both or neither.
void Player::Become(Form form, v1::Batch& batch) {
  if (std::exchange(form_, form) != Form::kAbsent) {
    batch.add_commands()->mutable_delete_instance()->set_id(id_base());
  }
  v1::Spawn& spawn = *batch.add_commands()->mutable_spawn();
  spawn.set_prefab(form == Form::kCharacter ? kPlayerPrefab : kRagdollPrefab);
  spawn.set_id_base(id_base());
  spawn.set_tag(tag());
  (HeadAt() - Vector{0, state_.crouched() ? 0.15 : 0.75, 0}).CopyTo(spawn.mutable_position());
  velocity_.CopyTo(spawn.mutable_linear_velocity());
}

// It needs no plan for the lift: the lift's side stops it until that is down, and then the deck's
// until it is up.
void Player::Run(int tick, v1::Batch& batch) {
  const double lane = 0.85 * (number_ % kLanes) - 3;
  Vector way = kWaypoints[waypoint_] + Vector{lane / 2, 0, lane} - position_;
  way.y = 0;
  if (way.Length() < 1) {
    waypoint_ = (waypoint_ + 1) % static_cast<int>(kWaypoints.size());
    laps_ += waypoint_ == 0 ? 1 : 0;
  }
  const int beat = (tick + 17 * number_) % (6 * kTickRate);
  v1::CharacterInput& input = *batch.add_commands()->mutable_set_character_input();
  input.set_id(id_base() + kCapsule);
  way.WithLength(kSpeed).CopyTo(input.mutable_velocity());
  input.set_jump_speed(beat == 0 ? 4 : 0);
  input.set_crouch(beat > 5 * kTickRate);
}

// Where the coming tick should leave it, since shots are answered after that.
void Player::PoseHitboxes(v1::Batch& batch) const {
  v1::SetPoses& poses = *batch.add_commands()->mutable_set_poses();
  for (const auto& [part, now] : {std::pair(kChest, ChestAt()), std::pair(kHead, HeadAt())}) {
    const Vector next = now + velocity_ * (1.0 / kTickRate);
    poses.add_ids(id_base() + part);
    for (const double coordinate : {next.x, next.y, next.z}) poses.add_positions(coordinate);
  }
}

void Player::TakeKnock(uint32_t body, v1::Batch& batch) {
  if (knock_.Length() == 0) return;
  v1::ApplyImpulse& impulse = *batch.add_commands()->mutable_apply_impulse();
  impulse.set_id(id_base() + body);
  std::exchange(knock_, {}).CopyTo(impulse.mutable_impulse());
}

bool Player::WantsToShoot(int tick) const {
  return alive() && (tick + 7 * number_) % (2 * kTickRate) == 0;
}

void Player::Shoot(const Vector& target, v1::Query& query) const {
  HeadAt().CopyTo(query.mutable_ray()->mutable_origin());
  (target - HeadAt()).CopyTo(query.mutable_ray()->mutable_direction());
  query.mutable_ray()->set_max_distance(100);
  query.mutable_filter()->set_mask(kLevelLayer | kHitboxLayer);
  for (const Part part : {kChest, kHead}) query.mutable_filter()->add_ignore(id_base() + part);
}

void Player::Observe(const Vector& position, const Vector& velocity) {
  position_ = position;
  velocity_ = velocity;
}

bool Player::Hurt(int damage, const Vector& impulse) {
  if (!alive()) return false;
  health_ -= damage;
  knock_ = knock_ + impulse;
  return !alive();
}

void Player::Heal(int health) {
  if (alive()) health_ = std::min(health_ + health, kFullHealth);
}

}  // namespace arena
