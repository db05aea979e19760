#include "client/examples/arena/match.h"

#include <algorithm>
#include <cmath>

#include "taut/client/client.h"

namespace arena {
namespace {

constexpr double kHalfWidth = 40;  // m, of the floor
namespace v1 = taut::v1;

constexpr uint32_t kLift = 1;
constexpr int kChestDamage = 8, kHeadDamage = 20, kHealing = 30;
constexpr double kBulletImpulse = 60;  // N s

}  // namespace

Match::Match(int players, const taut::importer::Report& level) {
  for (int number = 0; number < players; ++number) players_.emplace_back(number);
  for (const auto& material : level.materials) material_names_[material.id] = material.name;
}

Player* Match::PlayerTagged(uint64_t tag) { return tag == 0 ? nullptr : &players_[tag - 1]; }

const Player* Match::NearestEnemy(const Player& shooter) const {
  const auto distance = [&](const Player& other) {
    return (other.HeadAt() - shooter.HeadAt()).Length();
  };
  const Player* nearest = nullptr;
  for (const Player& other : players_) {
    if (!other.alive() || other.team() == shooter.team()) continue;
    if (nearest == nullptr || distance(other) < distance(*nearest)) nearest = &other;
  }
  return nearest;
}

// It waits 2 s at each end, and takes 2 s between them.
void Match::MoveLift(v1::Batch& batch) const {
  const double seconds = static_cast<double>(tick_ % (8 * kTickRate)) / kTickRate;
  const double share = std::clamp(std::min(seconds - 2, 8 - seconds) / 2, 0.0, 1.0);
  v1::BodyPose& target = *batch.add_commands()->mutable_set_kinematic_target();
  target.set_id(kLift);
  Vector{6.5, -1.9 + 2.9 * share, 6}.CopyTo(target.mutable_position());
}

// Each player has a batch, so that a mistake in one costs no other its input.
v1::StepRequest Match::NextRequest() {
  v1::StepRequest request;
  MoveLift(*request.add_batches());
  for (Player& player : players_) player.Act(tick_, *request.add_batches());
  shots_.clear();
  for (const Player& player : players_) {
    const Player* enemy = player.WantsToShoot(tick_) ? NearestEnemy(player) : nullptr;
    if (enemy == nullptr) continue;
    const Vector target = tick_ % 5 == 0 ? enemy->HeadAt() : enemy->ChestAt();
    player.Shoot(target, *request.add_queries());
    shots_.push_back(target - player.HeadAt());
  }
  ++tick_;
  return request;
}

absl::Status Match::Observe(const v1::StepResponse& reply) {
  absl::Status status;
  for (const v1::BatchResult& result : reply.results()) {
    status.Update(taut::client::StatusOf(result));
  }
  ObserveBodies(reply.changes());
  for (const v1::Event& event : reply.changes().events()) ObserveEvent(event);
  for (int i = 0; i < reply.answers_size(); ++i) {
    status.Update(taut::client::StatusOf(reply.answers(i)));
    ObserveShot(shots_[i], reply.answers(i));
  }
  return status;
}

void Match::ObserveBodies(const v1::Changes& changes) {
  const v1::BodyStates& bodies = changes.bodies();
  for (const v1::CharacterState& character : changes.characters()) {
    const auto index = static_cast<int>(std::ranges::lower_bound(bodies.ids(), character.id()) -
                                        bodies.ids().begin());
    Player& player =
        *std::ranges::find_if(players_, [&](const Player& p) { return p.IsBody(character.id()); });
    player.Observe(VectorAt(bodies.positions(), index),
                   VectorAt(bodies.linear_velocities(), index));
    player.Observe(character);

    if (character.crouched()) ++tally_["ticks crouched"];
    if (character.footing() != v1::FOOTING_GROUNDED) {
      ++tally_["ticks in the air"];
    } else if (character.ground() == kLift && character.ground_velocity().y() > 0) {
      ++tally_["ticks going up on the lift"];
    } else if (character.ground_material() != 0) {
      ++tally_["ticks on " + material_names_[character.ground_material()]];
    }
  }
  for (int i = 0; i < bodies.ids_size(); ++i) {
    // A crate may be pushed over the edge.
    const bool inside = std::max(std::fabs(bodies.positions(3 * i)),
                                 std::fabs(bodies.positions(3 * i + 2))) < kHalfWidth;
    if (inside && bodies.ids(i) != kLift && bodies.positions(3 * i + 1) < -0.1)
      ++tally_["ticks underground"];
  }
}

void Match::ObserveEvent(const v1::Event& event) {
  if (event.kind() == v1::EVENT_KIND_SENSOR_EXITED) ++tally_["sensor exits"];
  if (event.kind() != v1::EVENT_KIND_SENSOR_ENTERED) return;
  ++tally_["sensor entries"];
  if (Player* player = PlayerTagged(event.other_tag())) player->Heal(kHealing);
}

void Match::ObserveShot(const Vector& direction, const v1::Answer& answer) {
  ++tally_["shots"];
  if (answer.hits().empty()) return;
  const v1::Hit& hit = answer.hits(0);
  Player* victim = PlayerTagged(hit.tag());
  if (victim == nullptr) {
    ++tally_["hits on the level"];
    return;
  }
  const bool head = victim->IsHead(hit.body());
  ++tally_[head ? "hits on a head" : "hits on a chest"];
  if (victim->Hurt(head ? kHeadDamage : kChestDamage, direction.WithLength(kBulletImpulse))) {
    ++tally_["ragdolls"];
  }
}

std::map<std::string, int> Match::Tally() const {
  std::map<std::string, int> tally = tally_;
  for (const Player& player : players_) tally["laps"] += player.laps();
  return tally;
}

}  // namespace arena
