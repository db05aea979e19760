#include "solver/world/fracture.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "solver/contacts/contact_kernels.h"
#include "solver/contacts/pair_collision.h"
#include "solver/core/work_meter.h"
#include "solver/events/pair_events.h"
#include "solver/geometry/compound.h"
#include "solver/rows/locks.h"
#include "solver/state/activity.h"
#include "solver/world/body_checks.h"
#include "solver/world/body_definition.h"
#include "solver/world/ids.h"
#include "solver/world/world_impl.h"
#include "taut/embed/float_environment.h"

namespace taut {
namespace {

using Children = std::vector<uint32_t>;  // places in the compound as it was created; ascending

const CompoundDef& WholeOf(const State& state, uint32_t slot) {
  return std::get<CompoundDef>(state.shapes->at(state.details[slot].properties.shape)->def());
}

Children ChildrenOf(const State& state, uint32_t slot) {
  Children children = state.details[slot].properties.children;
  if (!children.empty()) return children;
  children.resize(WholeOf(state, slot).children.size());
  std::iota(children.begin(), children.end(), 0);
  return children;
}

BodyId PieceId(const State& state, uint32_t slot, uint32_t child) {
  return state.details[slot].properties.fracture->first_piece_id + child;
}

// The body with only these children, and their share of a mass that was given.
absl::StatusOr<BodyProperties> PartOf(const State& state, uint32_t slot, Children children) {
  BodyProperties part = state.details[slot].properties;
  part.children = std::move(children);
  if (!part.mass) return part;
  TAUT_ASSIGN_OR_RETURN(shape, state.derived_shapes.Find(state.shapes->at(part.shape), part));
  part.mass = Max(*part.mass * shape->geometry().volume / state.bodies[slot].geometry->volume,
                  limits::kMinMass);
  return part;
}

absl::StatusOr<BodyDef> PieceOf(const State& state, uint32_t slot, uint32_t child) {
  TAUT_ASSIGN_OR_RETURN(part, PartOf(state, slot, {child}));
  const BodyMotion& motion = state.motions[slot];
  BodyDef piece = {PieceId(state, slot, child), part, Origin(state.bodies[slot], motion),
                   motion.rotation};
  BodyProperties& p = piece.properties;
  p.motion = Motion::kDynamic;
  p.fracture.reset();
  p.vehicle = nullptr;
  p.constant_force = p.constant_torque = {};
  TAUT_ASSIGN_OR_RETURN(definition, DefineBody(state, p));
  const Vec3 arm = Rotate(
      motion.rotation, definition.mass.properties.center_of_mass - state.bodies[slot].local_center);
  piece.linear_velocity = motion.linear_velocity + Cross(motion.angular_velocity, arm);
  piece.angular_velocity = motion.angular_velocity;
  TAUT_RETURN_IF_ERROR(CheckPose(state, piece.position, piece.rotation));
  TAUT_RETURN_IF_ERROR(CheckVelocity(p.motion, piece.linear_velocity, piece.angular_velocity));
  if (state.body_slots.Find(piece.id) == kNone) return piece;
  return FieldError("id", absl::StrCat("body ", piece.id, " already exists"),
                    absl::StatusCode::kAlreadyExists);
}

// It checks everything first, so that a failure changes nothing.
absl::Status Shed(World& world, uint32_t slot, Children shed) {
  State& state = WorldAccess::ImplOf(world).state;
  Children kept;
  std::ranges::set_difference(ChildrenOf(state, slot), shed, std::back_inserter(kept));
  const bool whole = kept.empty();
  if (whole) {
    kept = {shed.back()};
    shed.pop_back();
  }
  TAUT_ASSIGN_OR_RETURN(left, PartOf(state, slot, kept));
  BodyProperties rest = left;
  if (whole) {
    rest.motion = Motion::kDynamic;
    rest.fracture.reset();
  }
  TAUT_ASSIGN_OR_RETURN(definition, DefineBody(state, rest));
  if (!shed.empty())
    TAUT_RETURN_IF_ERROR(CheckRoom("children", "bodies", state.body_slots.size() + shed.size() - 1,
                                   limits::kMaxBodies));
  std::vector<BodyDef> pieces;
  for (const uint32_t child : shed) {
    SpendWork(kWorkOfAConvexPair);
    const absl::StatusOr<BodyDef> piece = PieceOf(state, slot, child);
    if (!piece.ok()) {
      return FieldError(
          "children",
          absl::StrCat("cannot make a body of child ", child, " (", piece.status().message(), ")"),
          piece.status().code());
    }
    pieces.push_back(*piece);
  }
  RedefineBody(state, slot, definition);
  // Within a tick, nothing would drop those that its new bounds do not allow.
  if (state.displaced.Contains(slot)) RemovePairsOf(state, slot);
  for (const BodyDef& piece : pieces) {
    TAUT_RETURN_IF_ERROR(world.CreateBody(piece).status());
    RaisePairEvent(state, EventKind::kChildShed, slot, state.body_slots.Find(piece.id));
  }
  return absl::OkStatus();
}

// What it would take to stop the manifold's fastest point that closes within the tick, were nothing
// else to act on the two bodies.
float ImpulseOfHit(const State& state, const AwakePair& pair, const Manifold& manifold) {
  const auto velocity = [&](uint32_t slot) {
    return TwistRow{state.motions[slot].linear_velocity, state.motions[slot].angular_velocity};
  };
  const Manifold::PerPoint parting = PartingOf(manifold, velocity(pair.a), velocity(pair.b));
  const float seconds = CollisionHorizon(state).seconds;
  float speed = 0;
  for (uint32_t i = 0; i < manifold.count; ++i) {
    if (manifold.separation[i] + seconds * parting[i] < 0) speed = Max(-parting[i], speed);
  }
  const auto inverse_mass = [&](uint32_t slot, const Vec3& arm) {
    const Vec3 torque = Cross(arm, manifold.normal);
    return state.bodies[slot].inverse_mass +
           Dot(torque, SpinFrom(torque, state.bodies[slot], state.motions[slot].rotation));
  };
  return (1 + manifold.restitution) * speed /
         (inverse_mass(pair.a, manifold.arm_a) + inverse_mass(pair.b, manifold.arm_b));
}

void AddStruck(const State& state, uint32_t slot, uint32_t part, const Vec3& arm,
               Children& struck) {
  const Body& body = state.bodies[slot];
  const BodyProperties& properties = state.details[slot].properties;
  const auto add = [&](uint32_t place) {
    struck.push_back(properties.children.empty() ? place : properties.children[place]);
  };
  add(part);
  const float radius = properties.fracture->radius;
  if (radius == 0) return;
  const Vec3 point = Unrotate(state.motions[slot].rotation, arm) + body.local_center;
  body.geometry->compound->Query(Grown({point, point}, radius), [&](uint32_t place) {
    const Aabb& bounds = body.geometry->compound->children[place].bounds;
    if (Length(point - Min(Max(point, bounds.min), bounds.max)) <= radius) add(place);
  });
}

void SortAndDropRepeats(Children& children) {
  std::ranges::sort(children);
  children.erase(std::unique(children.begin(), children.end()), children.end());
}

}  // namespace

bool ShedStruckChildren(World& world) {
  const State& state = WorldAccess::ImplOf(world).state;
  std::map<BodyId, Children> struck;
  for (const AwakePair& pair : state.awake_pairs) {
    if (pair.manifold == kNone || (!state.bodies[pair.a].brittle && !state.bodies[pair.b].brittle))
      continue;
    for (uint32_t next = pair.manifold; next != kNone; next = state.manifolds[next].next) {
      const Manifold& manifold = state.manifolds[next];
      const float impulse = ImpulseOfHit(state, pair, manifold);
      const auto strike = [&](uint32_t slot, uint32_t part, const Vec3& arm) {
        if (state.bodies[slot].brittle &&
            impulse > state.details[slot].properties.fracture->impulse)
          AddStruck(state, slot, part, arm, struck[state.bodies[slot].id]);
      };
      strike(pair.a, manifold.part_a, manifold.arm_a);
      strike(pair.b, manifold.part_b, manifold.arm_b);
    }
  }
  bool any = false;
  for (auto& [id, children] : struck) {
    const uint32_t slot = state.body_slots.Find(id);
    SortAndDropRepeats(children);
    // A child whose id is taken stays on.
    std::erase_if(children, [&](uint32_t child) {
      return state.body_slots.Find(PieceId(state, slot, child)) != kNone;
    });
    if (!children.empty()) any |= Shed(world, slot, std::move(children)).ok();
  }
  return any;
}

absl::Status World::ShedChildren(BodyId id, std::span<const uint32_t> children) {
  const StandardFloatEnvironment environment;
  const State& state = impl_->state;
  TAUT_ASSIGN_OR_RETURN(slot, FindBody(state, "id", id));
  if (!state.details[slot].properties.fracture)
    return FieldError("id", absl::StrCat("body ", id, " has no `fracture`"),
                      absl::StatusCode::kFailedPrecondition);
  if (children.size() > limits::kMaxCompoundChildren)
    return FieldError("children",
                      absl::StrCat("must have at most ", limits::kMaxCompoundChildren, " items"));
  const Children present = ChildrenOf(state, slot);
  for (size_t i = 0; i < children.size(); ++i) {
    if (std::ranges::binary_search(present, children[i])) continue;
    return FieldError(absl::StrCat("children[", i, "]"),
                      absl::StrCat("body ", id, " does not have child ", children[i]),
                      absl::StatusCode::kFailedPrecondition);
  }
  Children shed = children.empty() ? present : Children(children.begin(), children.end());
  SortAndDropRepeats(shed);
  return Shed(*this, slot, std::move(shed));
}

}  // namespace taut
