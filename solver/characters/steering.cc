#include "solver/characters/steering.h"

#include <algorithm>

namespace taut {
namespace {

// More than a body loses by falling asleep.
constexpr float kLeastKnock = 0.1F;  // m/s
// A light body's velocity is mostly the character's own doing, so it follows that slowly, and its
// spin not at all. Otherwise a ball underfoot and the character drive each other ever faster.
constexpr float kLightCarryRate = 4;  // 1/s

Vec3 AtMost(const Vec3& v, float length) {
  const float size = Length(v);
  return size > length ? (length / size) * v : v;
}

Vec3 GravityOn(const State& state, const Character& character) {
  return state.bodies[character.body].gravity_scale * state.settings.gravity;
}

// A force carries more than its weight.
bool IsBorneUp(const State& state, const Character& character, const Stance& stance) {
  const Vec3 pull = state.bodies[character.body].inverse_mass * state.motions[character.body].force;
  return stance.Height(GravityOn(state, character) + pull) > 0;
}

void NoticeKnock(const State& state, const Stance& stance, Character& character) {
  const Vec3 knock = state.motions[character.body].linear_velocity - character.last_velocity;
  if (stance.Height(knock) > kLeastKnock) LeaveGround(character);
  if (const float speed = Length(stance.Level(knock)); speed > kLeastKnock) {
    character.stagger += speed;
    // In the air its input works on top of that, and does not brake it.
    if (character.state.footing == Footing::kAirborne) character.carried += stance.Level(knock);
  }
}

// The change that the input makes in the level velocity over the ground.
Vec3 Accelerate(const State& state, const Stance& stance, const Vec3& walk, Character& character) {
  const CharacterProperties& p = character.properties;
  const Vec3 lack =
      state.bodies[character.body].locks.FreeShift(stance.Level(character.input.velocity) - walk);
  float acceleration = character.grounded() ? p.acceleration : p.air_acceleration;
  if (character.stagger > 0 && character.state.footing != Footing::kAirborne) {
    character.stagger = Min(character.stagger, Length(lack));
    acceleration = character.grounded() ? p.knockback_drag : 0;
    character.stagger = Max(character.stagger - p.knockback_drag * state.tick_seconds(), 0);
  }
  Vec3 change = AtMost(lack, acceleration * state.tick_seconds());
  if (character.state.footing == Footing::kSliding) {
    const Vec3 downhill = Normalized(stance.Level(character.support));
    change -= Min(Dot(change, downhill), 0) * downhill;
  }
  return change;
}

// The velocity that the ground gives it now. Its rise and fall on a dynamic body is left to their
// contact, which conserves momentum.
Vec3 Carry(const State& state, const Character& character, const Stance& stance, uint32_t ground,
           const Vec3& walk) {
  const BodyMotion& motion = state.motions[character.body];
  const Vec3 point = VelocityAt(state, ground, motion.center + FootOf(character, stance)) +
                     SurfaceVelocityOf(state, ground, character.state.ground_normal);
  if (!state.bodies[ground].dynamic()) return point;
  Vec3 change = point - character.carried;
  if (MassShare(state, character, ground) < 1) {
    change = Min(kLightCarryRate * state.tick_seconds(), 1) *
             (state.motions[ground].linear_velocity - character.carried);
  }
  const Vec3 own = walk + Dot(stance.tread_gradient, walk) * stance.up;
  return motion.linear_velocity - own + stance.Level(change);
}

// Its contacts have no friction, so this stands in for the grip of its feet on a slope.
void HoldOnSlope(const State& state, const Character& character, uint32_t ground, Walker& walker) {
  const Vec3 weight = (1 / state.bodies[character.body].inverse_mass) * GravityOn(state, character);
  const Vec3 downhill = weight - Dot(weight, character.support) * character.support;
  walker.force -= downhill;
  walker.pressing = weight - downhill;
  if (!state.bodies[ground].dynamic() || !state.bodies[ground].awake()) return;
  walker.ground = ground;
  walker.ground_force = -MassShare(state, character, ground) * walker.force;
}

// Lighter ground gets no more speed than the character does.
void PushOff(const State& state, const Character& character, uint32_t ground, const Vec3& leap,
             Walker& walker) {
  if (!state.bodies[ground].dynamic()) return;
  const float mass =
      MassShare(state, character, ground) / state.bodies[character.body].inverse_mass;
  walker.ground = ground;
  walker.ground_force = (-mass / state.tick_seconds()) * leap;
}

}  // namespace

void KeepMomentumInAir(const State& state, const Walker& walker, const Vec3& velocity,
                       Character& character) {
  if (character.state.footing != Footing::kAirborne) return;
  const Stance stance(state, character);
  bool hangs = false;
  state.joints.ForEach(character.body,
                       [&](uint32_t joint, uint32_t) { hangs |= state.joints[joint].enabled; });
  const Vec3 change = stance.Level(velocity - walker.velocity);
  const Vec3 carried = stance.Level(character.carried);
  if (hangs) {
    character.carried += change;
  } else if (const float lost = -Dot(change, carried); lost > 0) {
    character.carried -= Min(lost / LengthSquared(carried), 1) * carried;
  }
}

void LeaveGround(Character& character) {
  character.state = {.id = character.state.id, .crouched = character.state.crouched};
  character.support = {};
}

// Against a dynamic body it speeds up by a force, which a change of velocity in the first sub-step
// would be several times over.
void Steering::LimitPushes(const State& state, const Character& character, const Stance& stance,
                           Vec3& change, Vec3& force) {
  const auto is_character = [&](BodyId id) { return state.character_slots.Find(id) != kNone; };
  pushed_.clear();
  state.pairs.ForEach(character.body, [&](uint32_t slot, uint32_t other) {
    const Pair& pair = state.pairs[slot];
    const Body& body = state.bodies[other];
    if (!body.dynamic() || body.id == character.state.ground) return;
    if (character.grounded() && is_character(body.id)) return;  // its stride stops short of one
    Vec3 toward;
    for (uint32_t next = pair.manifold; next != kNone; next = state.manifolds[next].next) {
      const Vec3 normal = (pair.a == other ? 1.0F : -1.0F) * state.manifolds[next].normal;
      const Vec3 level = stance.Level(normal);
      if (stance.Walkable(normal) || LengthSquared(level) < 0.01F) continue;
      if (-Dot(change, level) > Dot(change, toward)) toward = -Normalized(level);
    }
    if (toward != Vec3{}) pushed_.emplace_back(body.id, toward);
  });
  std::ranges::sort(pushed_, {}, &std::pair<BodyId, Vec3>::first);

  Vec3 held_back;
  for (const auto& [id, toward] : pushed_) {
    const Vec3 into = Max(Dot(change, toward), 0) * toward;
    change -= into;
    if (!is_character(id)) held_back += into;
  }
  const float mass = 1 / state.bodies[character.body].inverse_mass;
  force += AtMost((mass / state.tick_seconds()) * held_back, character.properties.max_push_force);
}

void Steering::Steer(const State& state, Character& character, Walker& walker) {
  const uint32_t ground = state.body_slots.Find(character.state.ground);
  walker.borne_up = IsBorneUp(state, character, Stance(state, character));
  if (ground == kNone || walker.borne_up) LeaveGround(character);
  NoticeKnock(state, Stance(state, character), character);

  const Stance stance(state, character);
  const Vec3& velocity = state.motions[character.body].linear_velocity;
  const Vec3 walk = stance.Level(velocity - character.carried);
  Vec3 change = Accelerate(state, stance, walk, character);
  LimitPushes(state, character, stance, change, walker.force);
  walker.earlier_walk = walk;
  walker.walk = walk + change;
  const float jump_speed = std::exchange(character.input.jump_speed, 0);
  if (!character.grounded()) {
    walker.velocity = velocity + change;
    return;
  }

  character.carried = Carry(state, character, stance, ground, walk);
  if (jump_speed > 0) {
    // A run up a slope may climb faster than the jump, which would then never leave the ground.
    const float climb = Dot(stance.tread_gradient, walker.walk);
    const Vec3 leap = Max(jump_speed, climb + jump_speed / 2) * stance.up;
    walker.velocity = character.carried + walker.walk + leap;
    PushOff(state, character, ground, leap, walker);
    return LeaveGround(character);
  }
  walker.velocity = character.carried + stance.AlongGround(walker.walk);
  HoldOnSlope(state, character, ground, walker);
}

}  // namespace taut
