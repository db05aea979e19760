#include "solver/impacts/blows.h"

#include <algorithm>
#include <span>
#include <tuple>

#include "solver/contacts/contact_kernels.h"
#include "solver/contacts/manifolds_of.h"
#include "solver/state/tolerances.h"

namespace taut {
namespace {

constexpr float kBlowMassRatio = 1.5F;
// A body that lands on a resting stack of its like would rebound at an eighth of its speed.
constexpr float kLandingMassRatio = 0.25F;
constexpr float kLandingSpeed = 2, kRestingSpeed = 0.05F;  // m/s
// Bodies. In a larger island, looking for landings would cost too much.
constexpr uint32_t kMaxLandingIsland = 1024;
// These bound the work in a tumbling heap, which has blows everywhere and soaks them up.
constexpr size_t kMaxBlowsInIsland = 2, kMaxBodiesInPath = 24;
// Of the angle between a blow and a contact that passes it on.
constexpr float kLeastCosine = 0.3F;

// Calls `visit(other, normal, arm)` for each of the body's manifolds. The normal points away from
// it.
void ForEachTouchOf(const State& state, uint32_t slot, auto&& visit) {
  ForEachManifoldOf(state, slot, [&](uint32_t other, const Manifold& manifold) {
    manifold.id_a == state.bodies[slot].id ? visit(other, manifold.normal, manifold.arm_a)
                                           : visit(other, -manifold.normal, manifold.arm_b);
  });
}

// The limbs of one ragdoll differ by much, and its joints soak up what they do to each other.
float LeastRatioOf(const State& state, uint32_t heavy) {
  return state.joints.Degree(heavy) > 0 ? kGreatMassRatio : kBlowMassRatio;
}

bool IsBacked(const State& state, uint32_t slot, const Vec3& direction) {
  bool backed = false;
  ForEachTouchOf(state, slot, [&](uint32_t /*other*/, const Vec3& normal, const Vec3& /*arm*/) {
    backed |= Dot(normal, direction) > kLeastCosine;
  });
  return backed;
}

}  // namespace

bool Blows::IsHeavy(const Body& body, uint32_t island) const {
  return body.dynamic() && kBlowMassRatio * body.inverse_mass <= lightest_[island];
}

// An island's ground is the slowest of the fixed bodies that it touches.
void Blows::FindGrounds(const State& state, const Islands& islands) {
  grounds_.assign(islands.count(), {});
  if (islands.kinematic_bodies().empty()) return;
  std::ranges::fill(grounds_, Splat(kInfinity));
  for (const Link& link : islands.links()) {
    if (link.link_kind != LinkKind::kFixedContact) continue;
    const Vec3& velocity = state.motions[link.a].linear_velocity;
    Vec3& ground = grounds_[islands.IslandOf(link)];
    if (LengthSquared(velocity) < LengthSquared(ground)) ground = velocity;
  }
  std::ranges::replace(grounds_, Splat(kInfinity), Vec3{});
}

// No point of the body moves faster over the ground.
float Blows::PaceOf(const State& state, uint32_t slot, uint32_t island) const {
  const Travel& next = state.proxies[slot].next;
  const float seconds = state.tick_seconds();
  return (Length(next.shift - seconds * grounds_[island]) + next.turn) / seconds;
}

void Blows::FindHardestOf(const State& state, uint32_t heavy, uint32_t island, bool falls) {
  const BodyMotion& motion = state.motions[heavy];
  Blow hardest = {island, 0, heavy, heavy};
  ForEachTouchOf(state, heavy, [&](uint32_t other, const Vec3& normal, const Vec3& arm) {
    const float ratio = state.bodies[other].inverse_mass / state.bodies[heavy].inverse_mass;
    const float speed = Dot(
        normal, motion.linear_velocity - grounds_[island] + Cross(motion.angular_velocity, arm));
    const bool crushes = ratio >= LeastRatioOf(state, heavy) && speed >= kLeastBlowSpeed;
    const bool lands = falls && ratio >= kLandingMassRatio && speed >= kLandingSpeed &&
                       PaceOf(state, other, island) < kRestingSpeed;
    if (!crushes && !lands) return;
    if (std::pair(speed * ratio, state.bodies[other].id) <=
        std::pair(hardest.hardness, state.bodies[hardest.light].id))
      return;
    if (!IsBacked(state, other, normal) ||
        ContactToleranceOf(state, state.substep_settings, heavy, other) == kInfinity)
      return;
    hardest = {island, speed * ratio, heavy, other, normal};
  });
  // A character's speed is its controller's to decide.
  if (hardest.light != heavy && state.character_slots.Find(state.bodies[heavy].id) == kNone)
    blows_.push_back(hardest);
}

// Breadth first, and then by id.
void Blows::MarkPath(const State& state, const Blow& blow) {
  const float least_inverse_mass = Min(kBlowMassRatio * state.bodies[blow.heavy].inverse_mass,
                                       state.bodies[blow.light].inverse_mass / kBlowMassRatio);
  const size_t first = path_.size();
  const auto add = [&](uint32_t slot, const Vec3& normal, const Vec3& /*arm*/) {
    if (state.bodies[slot].inverse_mass < least_inverse_mass || slot == blow.heavy ||
        reached_[slot] != 0 || Dot(normal, blow.direction) < kLeastCosine)
      return;
    reached_[slot] = 1;
    path_.push_back(slot);
  };
  const auto add_beyond = [&](uint32_t slot) {
    const size_t known = path_.size();
    ForEachTouchOf(state, slot, add);
    std::ranges::sort(std::span(path_).subspan(known), {},
                      [&](uint32_t body) { return state.bodies[body].id; });
  };
  add_beyond(blow.heavy);
  for (size_t next = first; next < path_.size() && path_.size() < first + kMaxBodiesInPath; ++next)
    add_beyond(path_[next]);
}

void Blows::Find(const State& state, Islands& islands) {
  for (const uint32_t slot : path_) reached_[slot] = 0;
  path_.clear();
  blows_.clear();
  FindGrounds(state, islands);
  const Vec3& gravity = state.settings.gravity;
  const Vec3 down = (1 / Max(Length(gravity), 1e-10F)) * gravity;
  lightest_.assign(islands.count(), 0);
  for (const uint32_t slot : islands.dynamic_bodies()) {
    float& lightest = lightest_[islands.IslandOf(slot)];
    // Seldom, so that the next body need not wait for this store.
    if (state.bodies[slot].inverse_mass > lightest) [[unlikely]]
      lightest = state.bodies[slot].inverse_mass;
  }
  for (const uint32_t slot : islands.dynamic_bodies()) {
    const uint32_t island = islands.IslandOf(slot);
    const Body& body = state.bodies[slot];
    const bool heavy =
        IsHeavy(body, island) && LeastRatioOf(state, slot) * body.inverse_mass <= lightest_[island];
    const bool falls =
        islands.size(island) > 1 && islands.size(island) <= kMaxLandingIsland &&
        !islands.has_joints(island) &&
        Dot(state.motions[slot].linear_velocity - grounds_[island], down) >= kLandingSpeed;
    if (falls || (heavy && PaceOf(state, slot, island) >= kLeastBlowSpeed))
      FindHardestOf(state, slot, island, falls);
  }
  if (blows_.empty()) return;

  std::ranges::sort(blows_, {}, [&](const Blow& blow) {
    return std::tuple(blow.island, -blow.hardness, state.bodies[blow.heavy].id);
  });
  reached_.resize(std::max<size_t>(reached_.size(), state.bodies.slots()));
  for (size_t i = 0; i < blows_.size(); ++i) {
    if (i < kMaxBlowsInIsland || blows_[i - kMaxBlowsInIsland].island != blows_[i].island)
      MarkPath(state, blows_[i]);
  }
  for (Link& link : islands.links())
    link.struck = link.link_kind != LinkKind::kJoint && Strike(link.a, link.b);
}

}  // namespace taut
