#include "solver/characters/controller.h"

#include <algorithm>

#include "solver/characters/definition.h"
#include "solver/characters/slide_move.h"
#include "solver/state/activity.h"
#include "solver/state/object_hash.h"

namespace taut {
namespace {

// A jump within a tick. Its contacts must be found again.
void Shift(State& state, uint32_t slot, const Vec3& shift) {
  BodyMotion& motion = state.motions.Edit(slot);
  motion.center = motion.center + state.bodies[slot].locks.FreeShift(shift);
  state.proxies.Edit(slot).last.turn = kInfinity;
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

void PushGround(State& state, const Walker& walker, const Vec3& force) {
  const Character& character = state.characters[walker.character];
  const Stance stance(state, character);
  // One that has just jumped has no support.
  const Vec3 foot = character.grounded() ? FootOf(character, stance)
                                         : -HalfLength(character.capsule()) * stance.up;
  const Vec3 arm =
      state.motions[character.body].center - state.motions[walker.ground].center + foot;
  if (!state.bodies[walker.ground].awake()) WakeBody(state, walker.ground);
  BodyMotion& ground = state.motions.Edit(walker.ground);
  ground.force += force;
  ground.torque += Cross(arm, force);
}

// The ground's new velocity carries the character too, so with their reduced mass the two keep
// their momentum. Lighter ground would only be kicked away.
void PushBackGround(State& state, const Walker& walker) {
  const Character& character = state.characters[walker.character];
  if (walker.ground == kNone || !character.grounded() ||
      MassShare(state, character, walker.ground) < 1)
    return;
  const Vec3 walk = Stance(state, character).Level(walker.velocity - character.carried);
  const float mass =
      1 / (state.bodies[character.body].inverse_mass + state.bodies[walker.ground].inverse_mass);
  PushGround(state, walker, (mass / state.tick_seconds()) * (walker.earlier_walk - walk));
}

void ApplySteering(State& state, const Walker& walker) {
  const Character& character = state.characters[walker.character];
  GiveVelocity(state, character.body, walker.velocity);
  state.motions.Edit(character.body).force += walker.force;
  state.proxies.Edit(character.body).probe = ProbeOf(state, character, walker.walk);
  if (walker.ground != kNone) PushGround(state, walker, walker.ground_force);
}

// A character's bounds grow all round by its travel. So until it is steered it has the greatest
// speed that it might get, and `walker` keeps its true velocity.
void WidenBounds(State& state, Walker& walker) {
  const Character& character = state.characters[walker.character];
  const Stance stance(state, character);
  walker.velocity = state.motions[character.body].linear_velocity;
  const Vec3 wanted =
      stance.Level(character.input.velocity) +
      Max(character.input.jump_speed, std::fabs(stance.Height(walker.velocity))) * stance.up;
  if (LengthSquared(wanted) > LengthSquared(walker.velocity)) {
    GiveVelocity(state, character.body, wanted);
  }
  state.proxies.Edit(character.body).probe = ProbeOf(state, character, wanted);
}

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
    Walker& walker = walkers_[i];
    walker.placed = !character.grounded() && state.displaced.Contains(character.body);
    if (!walker.placed) worker.steering.Steer(state, character, walker);
  });
  for (Walker& walker : walkers_) {
    if (walker.placed) {
      WidenBounds(state, walker);
    } else {
      ApplySteering(state, walker);
    }
  }
}

void CharacterController::SteerPlaced(State& state) {
  if (std::ranges::none_of(walkers_, &Walker::placed)) return;
  for (const Walker& walker : walkers_) {
    if (!walker.placed) continue;
    state.motions.Edit(state.characters[walker.character].body).linear_velocity = walker.velocity;
  }
  ForEachWalker(state, [&](uint32_t i, Character& character, Worker& worker) {
    if (!walkers_[i].placed) return;
    FindFirstFooting(state, character, walkers_[i], worker.around);
    worker.steering.Steer(state, character, walkers_[i]);
  });
  for (const Walker& walker : walkers_) {
    if (walker.placed) ApplySteering(state, walker);
  }
}

void CharacterController::Plan(State& state) {
  SteerPlaced(state);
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
    const SlideMove slide = PlanSlideMove(worker.around, character, stance, wanted);
    walker.velocity += stance.AlongGround((1 / seconds) * (slide.way - wanted));
    walker.lift = slide.lift;
  });
  for (const Walker& walker : walkers_) {
    const Character& character = state.characters[walker.character];
    GiveVelocity(state, character.body, walker.velocity);
    state.proxies.Edit(character.body).next.shift =
        seconds * state.motions[character.body].linear_velocity;
    PushBackGround(state, walker);
    if (walker.lift == 0) continue;
    Shift(state, character.body, walker.lift * Stance(state, character).up);
    state.motions.Edit(character.body).force -= walker.pressing;
  }
}

void CharacterController::FeelForces(State& state, absl::FunctionRef<Vec3(uint32_t)> force_on) {
  for (Walker& walker : walkers_) {
    const uint32_t slot = state.characters[walker.character].body;
    const Body& body = state.bodies[slot];
    const Vec3 pull =
        body.gravity_scale * state.settings.gravity + body.inverse_mass * force_on(slot);
    if (force_on(slot) == Vec3{} ||
        Stance(state, state.characters[walker.character]).Height(pull) <= 0)
      continue;
    walker.borne_up = true;
    LeaveGround(state.characters.Edit(walker.character));
  }
}

void CharacterController::Land(State& state) {
  snaps_.resize(walkers_.size());
  ForEachWalker(state, [&](uint32_t i, Character& character, Worker& worker) {
    snaps_[i] = SnapToGround(state, character, walkers_[i], worker.around);
    KeepMomentumInAir(state, walkers_[i], snaps_[i].velocity, character);
  });
  for (size_t i = 0; i < walkers_.size(); ++i) {
    Character& character = state.characters.Edit(walkers_[i].character);
    if (state.bodies[character.body].awake()) {
      if (snaps_[i].shift != Vec3{}) Shift(state, character.body, snaps_[i].shift);
      GiveVelocity(state, character.body, snaps_[i].velocity);
      const Vec3 wanted = Stance(state, character).Level(character.input.velocity);
      if (wanted != Vec3{} || WantsOtherHeight(character) || snaps_[i].shift != Vec3{}) {
        state.motions.Edit(character.body).still_seconds = 0;
      }
      RehashBody(state, character.body);
    }
    character.last_velocity = state.motions[character.body].linear_velocity;
    RehashCharacter(state, walkers_[i].character);
  }
}

}  // namespace taut
