#include "solver/characters/controller.h"

#include <algorithm>

#include "solver/characters/definition.h"
#include "solver/characters/landing.h"
#include "solver/characters/stride.h"
#include "solver/geometry/materials.h"
#include "solver/state/object_hash.h"

namespace taut {
namespace {

// A smaller gap is left to its contact, whose manifold can then be reused.
constexpr float kLeastSnap = 2e-4F;    // m
constexpr float kPartingSpeed = 0.1F;  // m/s

// A jump within a tick. Its contacts must be found again.
void Shift(State& state, uint32_t slot, const Vec3& shift) {
  BodyMotion& motion = state.motions.Edit(slot);
  motion.center = motion.center + state.bodies[slot].locks.FreeShift(shift);
  state.reaches.Edit(slot).last.turn = kInfinity;
}

void GiveVelocity(State& state, uint32_t slot, const Vec3& velocity) {
  const float speed = Length(velocity);
  const float share = speed > limits::kMaxSpeed ? 0.99999F * limits::kMaxSpeed / speed : 1;
  state.motions.Edit(slot).linear_velocity = state.bodies[slot].locks.FreeShift(share * velocity);
}

bool WantsOtherHeight(const Character& character) {
  return character.crouching != nullptr && character.input.crouch != character.state.crouched;
}

// Its feet stay where they are.
void ChangeHeight(State& state, Character& character, Surroundings& around) {
  const Geometry& wanted = character.input.crouch ? *character.crouching : *character.standing;
  const Vec3 shift =
      (HalfLength(wanted) - HalfLength(character.capsule())) * Stance(state, character).up;
  if (!character.input.crouch) {
    around.Gather(state, character);
    if (!around.HasRoomFor(wanted, shift)) return;
  }
  character.state.crouched = character.input.crouch;
  state.bodies.Edit(character.body).geometry = &wanted;
  Shift(state, character.body, shift);
}

// How far above and below it the other stages look.
float ProbeOf(const State& state, const Character& character, const Vec3& walk) {
  const CharacterProperties& p = character.properties;
  const float growth = 2 * (HalfLength(*character.standing) - HalfLength(character.capsule()));
  const float rise =
      state.tick_seconds() * Length(walk) * Stance(state, character).SteepestGradient();
  return Max(p.step_height, p.snap_distance) + Max(growth, rise) + character.standing->rounding / 8;
}

// Decides a character's footing from where the solve has left it.
class Settler {
 public:
  Settler(const State& state, Character& character, const Walker& walker, Surroundings& around)
      : state_(state),
        character_(character),
        walker_(walker),
        around_(around),
        stance_(state, character),
        velocity_(state.motions[character.body].linear_velocity) {}

  void Run() {
    if (walker_.borne_up) return;
    around_.Gather(state_, character_);
    const bool clings = character_.grounded() && !IsHoisted();
    const float touching = around_.skin();
    const float depth =
        touching + (clings ? character_.properties.snap_distance + walker_.lift : 0);
    const std::optional<Landing> landing = Drop(around_, stance_, {}, depth, 0, Obstacle::kLoose);
    if (!landing) return LeaveGround(character_);

    const Position point = state_.motions[character_.body].center + Narrow(landing->hit.point);
    const Vec3 ground_velocity = VelocityAt(state_, landing->ground->slot, point);
    if (!clings && Dot(velocity_ - ground_velocity, landing->hit.normal) > kPartingSpeed) {
      return LeaveGround(character_);
    }
    const float highest = stance_.Height(landing->center) - HalfLength(around_.capsule()) +
                          character_.properties.step_height;
    if (const auto tread = TreadOf(around_, character_, stance_, *landing, highest)) {
      return Stand(*landing, *tread, landing->hit.normal, ground_velocity);
    }
    if (landing->drop > touching) return LeaveGround(character_);
    if (IsWedged(ground_velocity)) return Stand(*landing, stance_.up, stance_.up, ground_velocity);
    Touch(Footing::kSliding, *landing, landing->hit.normal, landing->hit.normal, ground_velocity);
  }

  const Vec3& shift() const { return shift_; }
  const Vec3& velocity() const { return velocity_; }

 private:
  bool IsHoisted() const {
    return state_.joints.Degree(character_.body) > 0 &&
           stance_.Height(velocity_ - walker_.velocity) > kPartingSpeed;
  }

  // Between two steep faces. It must be able to jump out.
  bool IsWedged(const Vec3& ground_velocity) const {
    const float fall = state_.bodies[character_.body].gravity_scale * state_.tick_seconds() *
                       -stance_.Height(state_.settings.gravity);
    const auto is_still = [&](const Vec3& velocity) {
      return std::fabs(stance_.Height(velocity - ground_velocity)) < 0.05F * fall;
    };
    return is_still(velocity_) && is_still(walker_.velocity);
  }

  void Touch(Footing footing, const Landing& landing, const Vec3& normal, const Vec3& support,
             const Vec3& ground_velocity) {
    const Material& material = MaterialOf(*landing.place.geometry, landing.hit.part);
    CharacterState& reported = character_.state;
    reported.footing = footing;
    reported.ground = landing.ground->id;
    reported.ground_material =
        material.id.value_or(state_.details[landing.ground->slot].properties.material);
    reported.ground_normal = normal;
    reported.ground_velocity = ground_velocity;
    character_.support = support;
  }

  void Stand(const Landing& landing, const Vec3& normal, const Vec3& support,
             const Vec3& ground_velocity) {
    const bool dynamic = state_.bodies[landing.ground->slot].dynamic();
    // Without friction, a slope has turned some of its fall into a slide.
    if (!character_.grounded()) velocity_ += stance_.Level(walker_.velocity - velocity_);
    if (!character_.grounded() || landing.ground->id != character_.state.ground) {
      const bool stays = dynamic && character_.grounded();
      if (!stays) character_.carried = ground_velocity;
    }
    Touch(Footing::kGrounded, landing, normal, support, ground_velocity);
    if (landing.drop > kLeastSnap) shift_ = -landing.drop * stance_.up;

    const Vec3 gradient = Stance(state_, character_).gradient;
    const float excess =
        stance_.Height(velocity_ - ground_velocity) -
        Dot(gradient, velocity_ - (dynamic ? ground_velocity : character_.carried));
    if (!dynamic || (excess > 0 && landing.drop > kLeastSnap)) velocity_ -= excess * stance_.up;
  }

  const State& state_;
  Character& character_;
  const Walker& walker_;
  Surroundings& around_;
  const Stance stance_;
  Vec3 shift_, velocity_;
};

}  // namespace

void CharacterController::ListAwake(State& state) {
  walkers_.clear();
  for (uint32_t slot = 0; slot < state.characters.slots(); ++slot) {
    const Character& character = state.characters[slot];
    if (character.body == kNone || !state.bodies[character.body].awake()) continue;
    walkers_.push_back({character.state.id, slot});
  }
  std::ranges::sort(walkers_, {}, &Walker::id);
}

void CharacterController::ForEachWalker(
    State& state, absl::FunctionRef<void(uint32_t, Character&, Worker&)> work) {
  if (walkers_.empty()) return;
  workers_.Prepare();
  ParallelFor(walkers_.size(), 16, [&](uint32_t begin, uint32_t end) {
    for (uint32_t i = begin; i < end; ++i) {
      work(i, state.characters.Edit(walkers_[i].character), workers_.local());
    }
  });
}

void CharacterController::Steer(State& state) {
  ListAwake(state);
  ForEachWalker(state, [&](uint32_t i, Character& character, Worker& worker) {
    worker.steering.Steer(state, character, walkers_[i]);
  });
  for (const Walker& walker : walkers_) {
    const Character& character = state.characters[walker.character];
    GiveVelocity(state, character.body, walker.velocity);
    state.motions.Edit(character.body).force += walker.force;
    state.reaches.Edit(character.body).probe = ProbeOf(state, character, walker.walk);
    if (walker.ground == kNone) continue;
    const Vec3 arm = state.motions[character.body].center - state.motions[walker.ground].center +
                     FootOf(character, Stance(state, character));
    BodyMotion& ground = state.motions.Edit(walker.ground);
    ground.force += walker.ground_force;
    ground.torque += Cross(arm, walker.ground_force);
  }
}

void CharacterController::Plan(State& state) {
  for (const Walker& walker : walkers_) {
    if (!WantsOtherHeight(state.characters[walker.character])) continue;
    ChangeHeight(state, state.characters.Edit(walker.character), workers_.local().around);
  }
  const float seconds = state.tick_seconds();
  ForEachWalker(state, [&](uint32_t i, Character& character, Worker& worker) {
    Walker& walker = walkers_[i];
    if (!character.grounded() || walker.walk == Vec3{}) return;
    const Stance stance(state, character);
    worker.around.Gather(state, character);
    worker.around.ForecastDrifts(state, character);
    const Vec3 wanted = seconds * walker.walk;
    const Stride stride = PlanStride(worker.around, character, stance, wanted);
    walker.velocity += stance.AlongGround((1 / seconds) * (stride.way - wanted));
    walker.lift = stride.lift;
  });
  for (const Walker& walker : walkers_) {
    const Character& character = state.characters[walker.character];
    GiveVelocity(state, character.body, walker.velocity);
    state.reaches.Edit(character.body).next.shift =
        seconds * state.motions[character.body].linear_velocity;
    if (walker.lift == 0) continue;
    Shift(state, character.body, walker.lift * Stance(state, character).up);
    state.motions.Edit(character.body).force -= walker.pressing;
  }
}

void CharacterController::Settle(State& state) {
  settled_.resize(walkers_.size());
  ForEachWalker(state, [&](uint32_t i, Character& character, Worker& worker) {
    Settler settler(state, character, walkers_[i], worker.around);
    settler.Run();
    settled_[i] = {settler.shift(), settler.velocity()};
  });
  for (size_t i = 0; i < walkers_.size(); ++i) {
    Character& character = state.characters.Edit(walkers_[i].character);
    if (state.bodies[character.body].awake()) {
      if (settled_[i].shift != Vec3{}) Shift(state, character.body, settled_[i].shift);
      GiveVelocity(state, character.body, settled_[i].velocity);
      const Vec3 wanted = Stance(state, character).Level(character.input.velocity);
      if (wanted != Vec3{} || WantsOtherHeight(character) || settled_[i].shift != Vec3{}) {
        state.motions.Edit(character.body).still_seconds = 0;
      }
      RehashBody(state, character.body);
    }
    character.last_velocity = state.motions[character.body].linear_velocity;
    RehashCharacter(state, walkers_[i].character);
  }
}

}  // namespace taut
