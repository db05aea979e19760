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

// Calls `visit(other, normal)` for each of the body's manifolds. The normal points away from it.
void ForEachTouchOf(const State& state, uint32_t slot, auto&& visit) {
  ForEachManifoldOf(state, slot, [&](uint32_t other, const Manifold& manifold) {
    visit(other, manifold.id_a == state.bodies[slot].id ? manifold.normal : -manifold.normal);
  });
}

// The limbs of one ragdoll differ by much, and its joints soak up what they do to each other.
float LeastRatioOf(const State& state, uint32_t heavy) {
  return state.joints.Degree(heavy) > 0 ? kGreatMassRatio : kBlowMassRatio;
}

bool IsBacked(const State& state, uint32_t slot, const Vec3& direction) {
  bool backed = false;
  ForEachTouchOf(state, slot, [&](uint32_t /*other*/, const Vec3& normal) {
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

void Blows::AddBlows(const State& state, const Link& link, uint32_t heavy, uint32_t island) {
  const bool from_a = heavy == link.a;
  const uint32_t other = from_a ? link.b : link.a;
  const float ratio = state.bodies[other].inverse_mass / state.bodies[heavy].inverse_mass;
  const bool may_crush = ratio >= LeastRatioOf(state, heavy);
  const bool may_land = roles_[heavy] == Role::kFalls && ratio >= kLandingMassRatio &&
                        PaceOf(state, other, island) < kRestingSpeed;
  if (!may_crush && !may_land) return;
  const BodyMotion& motion = state.motions[heavy];
  for (uint32_t next = link.item; next != kNone; next = state.manifolds[next].next) {
    const Manifold& manifold = state.manifolds[next];
    const Vec3 normal = from_a ? manifold.normal : -manifold.normal;
    const float speed =
        Dot(normal, motion.linear_velocity - grounds_[island] +
                        Cross(motion.angular_velocity, from_a ? manifold.arm_a : manifold.arm_b));
    if (speed >= (may_crush ? kLeastBlowSpeed : kLandingSpeed))
      blows_.push_back({island, speed * ratio, heavy, other, normal, blows_.size()});
  }
}

// Breadth first, and then by id.
void Blows::MarkPath(const State& state, const Blow& blow) {
  const float least_inverse_mass = Min(kBlowMassRatio * state.bodies[blow.heavy].inverse_mass,
                                       state.bodies[blow.light].inverse_mass / kBlowMassRatio);
  const size_t first = path_.size();
  const auto add = [&](uint32_t slot, const Vec3& normal) {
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

// Returns whether any body has one.
bool Blows::AssignRoles(const State& state, const Islands& islands) {
  const Vec3& gravity = state.settings.gravity;
  const Vec3 down = (1 / Max(Length(gravity), 1e-10F)) * gravity;
  lightest_.assign(islands.count(), 0);
  for (const uint32_t slot : islands.dynamic_bodies()) {
    float& lightest = lightest_[islands.IslandOf(slot)];
    // Seldom, so that the next body need not wait for this store.
    if (state.bodies[slot].inverse_mass > lightest) [[unlikely]]
      lightest = state.bodies[slot].inverse_mass;
  }
  roles_.resize(state.bodies.slots());
  bool any = false;
  for (const uint32_t slot : islands.dynamic_bodies()) {
    const uint32_t island = islands.IslandOf(slot);
    const Body& body = state.bodies[slot];
    const bool heavy =
        IsHeavy(body, island) && LeastRatioOf(state, slot) * body.inverse_mass <= lightest_[island];
    const bool falls =
        islands.size(island) > 1 && islands.size(island) <= kMaxLandingIsland &&
        !islands.has_joints(island) &&
        Dot(state.motions[slot].linear_velocity - grounds_[island], down) >= kLandingSpeed;
    const bool strikes = falls || (heavy && PaceOf(state, slot, island) >= kLeastBlowSpeed);
    roles_[slot] = falls ? Role::kFalls : strikes ? Role::kHeavy : Role::kNone;
    any |= strikes;
  }
  return any;
}

// Of each island's hardest, by different bodies. Only those are asked whether they are backed,
// which takes a walk over the light body's pairs.
void Blows::MarkPaths(const State& state) {
  std::ranges::sort(blows_, {}, [&](const Blow& blow) {
    return std::tuple(blow.island, -blow.hardness, state.bodies[blow.heavy].id,
                      ~state.bodies[blow.light].id, blow.place);
  });
  reached_.resize(std::max<size_t>(reached_.size(), state.bodies.slots()));
  size_t marked = 0;
  for (size_t i = 0; i < blows_.size(); ++i) {
    const Blow& blow = blows_[i];
    if (i > 0 && blow.island != blows_[i - 1].island) marked = 0;
    // A character's speed is its controller's to decide.
    if (marked == kMaxBlowsInIsland || roles_[blow.heavy] == Role::kNone ||
        state.character_slots.Find(state.bodies[blow.heavy].id) != kNone ||
        ContactToleranceOf(state, state.substep_settings, blow.heavy, blow.light) == kInfinity ||
        !IsBacked(state, blow.light, blow.direction))
      continue;
    MarkPath(state, blow);
    roles_[blow.heavy] = Role::kNone;
    ++marked;
  }
}

void Blows::Find(const State& state, Islands& islands) {
  for (const uint32_t slot : path_) reached_[slot] = 0;
  path_.clear();
  blows_.clear();
  FindGrounds(state, islands);
  if (!AssignRoles(state, islands)) return;
  for (const Link& link : islands.links()) {
    if (link.link_kind != LinkKind::kDynamicContact) continue;
    for (const uint32_t body : {link.a, link.b}) {
      if (roles_[body] != Role::kNone) AddBlows(state, link, body, islands.IslandOf(body));
    }
  }
  MarkPaths(state);
  if (path_.empty()) return;
  for (Link& link : islands.links())
    link.struck = link.link_kind != LinkKind::kJoint && Strike(link.a, link.b);
}

}  // namespace taut
