// A scripted player. It runs laps: up the stairs, down the ramp, up the lift and off the deck.
#ifndef TAUT_CLIENT_EXAMPLES_ARENA_PLAYER_H_
#define TAUT_CLIENT_EXAMPLES_ARENA_PLAYER_H_

#include <cstdint>

#include "client/examples/arena/vector.h"
#include "taut/v1/step.pb.h"

namespace arena {

inline constexpr int kTickRate = 60;
inline constexpr int kFullHealth = 100;

class Player {
 public:
  explicit Player(int number) : number_(number) {}

  // Each body of this player has it, so a hit or an event says whose it is.
  uint64_t tag() const { return number_ + 1; }
  int team() const { return number_ % 2; }
  bool alive() const { return health_ > 0; }
  int laps() const { return laps_; }
  bool IsBody(uint32_t id) const { return id == id_base() + kCapsule; }
  bool IsHead(uint32_t id) const { return id == id_base() + kHead; }
  Vector HeadAt() const;
  Vector ChestAt() const { return HeadAt() - Vector{0, 0.5, 0}; }

  // Adds this tick's commands.
  void Act(int tick, taut::v1::Batch& batch);
  bool WantsToShoot(int tick) const;
  void Shoot(const Vector& target, taut::v1::Query& query) const;

  void Observe(const Vector& position, const Vector& velocity);
  void Observe(const taut::v1::CharacterState& state) { state_ = state; }
  // Returns whether it died of it.
  bool Hurt(int damage, const Vector& impulse);
  void Heal(int health);

 private:
  // The bodies of the prefabs in pieces.json.
  enum Part : uint32_t { kCapsule = 1, kChest = 2, kHead = 3, kRagdollTorso = 1 };
  enum class Form : uint8_t { kAbsent, kCharacter, kRagdoll };

  uint32_t id_base() const { return 1000 + 10 * number_; }
  void Become(Form form, taut::v1::Batch& batch);
  void Run(int tick, taut::v1::Batch& batch);
  void PoseHitboxes(taut::v1::Batch& batch) const;
  void TakeKnock(uint32_t body, taut::v1::Batch& batch);

  int number_;
  Form form_ = Form::kAbsent;
  int health_ = 0;
  int respawn_tick_ = 0;
  int waypoint_ = 0, laps_ = 0;
  Vector position_, velocity_, knock_;
  taut::v1::CharacterState state_;
};

}  // namespace arena

#endif  // TAUT_CLIENT_EXAMPLES_ARENA_PLAYER_H_
