#include "tests/solver/support/random_edits.h"

#include <array>

#include "tests/solver/support/any_joint.h"
#include "tests/solver/support/scenes.h"

namespace taut::testing {
namespace {

constexpr uint32_t kIds = 60;
constexpr uint32_t kShapes = 5;
constexpr ShapeId kStanding = kShapes + 1, kCrouching = kShapes + 2;

std::shared_ptr<const Shape> RandomShape(Random& random) {
  const float size = random.Between(0.2F, 0.7F);
  if (random.OneIn(3)) return Must(Shape::Create(SphereDef{size}));
  if (random.OneIn(5)) return Must(Shape::Create(CylinderDef{size, 0.3F}));
  if (random.OneIn(4)) {
    return Must(
        Shape::Create(CompoundDef{{{BoxDef{{size, 0.1F, 0.2F}}},
                                   {SphereDef{0.2F}, {size, 0.3F, 0}, {}, {.friction = 0.1F}}}}));
  }
  if (random.OneIn(2)) return Must(Shape::Create(CapsuleDef{size / 2, size}));
  return Must(Shape::Create(BoxDef{{size, 0.3F, 0.5F}}));
}

AxisLocks RandomLocks(Random& random) {
  return {random.OneIn(3), random.OneIn(3), random.OneIn(3),
          random.OneIn(2), random.OneIn(2), random.OneIn(2)};
}

BodyProperties RandomProperties(Random& random) {
  BodyProperties properties = {
      .shape = random.Below(kShapes + 1),
      .motion = random.OneIn(4) ? static_cast<Motion>(random.Below(3)) : Motion::kDynamic,
      .center_of_mass = random.OneIn(4) ? std::optional(random.Within(0.1F)) : std::nullopt,
      .restitution = random.OneIn(4) ? 0.5F : 0,
      .material = random.Below(4),
      .linear_damping = 1,
      .angular_damping = 2,
      .mask = random.OneIn(12) ? 2U : 3U,
      .no_collide_group = random.Below(8),
      .presence = random.OneIn(5) ? static_cast<Presence>(1 + random.Below(2)) : Presence::kSolid,
      .continuous = random.OneIn(3),
      .locks = random.OneIn(4) ? RandomLocks(random) : AxisLocks{},
      .report_contacts = random.OneIn(2),
      .report_hit_speed = random.OneIn(2) ? std::optional(random.Between(0, 2)) : std::nullopt,
      .report_sleep = random.OneIn(2),
      .group = random.Below(3),
      .tag = random.Below(1 << 30)};
  if (random.OneIn(4)) {
    properties.shape = kStanding;
    properties.character = {.crouch_shape = random.OneIn(4) ? random.Below(kShapes) : kCrouching};
  }
  return properties;
}

absl::Status ToggleReports(World& world, BodyId id) {
  absl::StatusOr<BodyInfo> body = world.GetBody(id);
  if (!body.ok()) return body.status();
  body->properties.report_contacts = !body->properties.report_contacts;
  body->properties.report_sleep = !body->properties.report_sleep;
  return world.UpdateBody(id, body->properties);
}

ConstraintDef RandomConstraint(Random& random, uint32_t id, BodyId parent, const Position& place) {
  return {.id = id,
          .body_a = parent,
          .body_b = id,
          .joint = AnyJoint(random.Below(std::variant_size_v<JointDef>), random, place),
          .group = random.Below(3),
          .collide_connected = random.OneIn(2),
          .break_force = random.OneIn(3) ? 5000 : kInfinity,
          .parent_dominates = random.OneIn(8),
          .report = random.OneIn(2),
          .stabilized = random.OneIn(3),
          .accurate = random.OneIn(6),
          .priority = static_cast<int>(random.Below(3))};
}

GroupDef RandomGroup(Random& random, GroupId id) {
  return {.id = id,
          .multiplier = static_cast<int>(1 + random.Below(4)),
          .solver = static_cast<GroupSolver>(random.Below(2)),
          .direct_motors = random.OneIn(2),
          .projection = static_cast<Projection>(random.Below(3)),
          .tolerance = random.OneIn(2) ? 1e-3F : 0,
          .work_budget = random.Below(2) * 3000,
          .report = random.OneIn(2)};
}

absl::Status Toggle(World& world, ConstraintId id) {
  absl::StatusOr<ConstraintDef> def = world.GetConstraint(id);
  if (!def.ok()) return def.status();
  def->enabled = !def->enabled;
  return world.UpdateConstraint(*def);
}

}  // namespace

absl::Status RandomEdit(World& world, Random& random) {
  const uint32_t id = 1 + random.Below(kIds);
  const uint32_t other = random.Below(kIds);
  const Position place = Position{0, 3, 0} + random.Within(3);
  const Quat rotation = random.Rotation();
  const Vec3 vector = random.Within(2);
  switch (random.Below(28)) {
    case 0:
      return world.DeleteBody(id);
    case 1:
      return world.UpdateBody(id, RandomProperties(random));
    case 2:
      return world.Teleport(id, place, rotation);
    case 3:
      return world.SetVelocity(id, random.OneIn(5) ? 50 * vector : Vec3{}, {});
    case 4:
      return world.ApplyForce(id, {.linear = 1000 * vector, .point = place});
    case 5:
      return world.ApplyImpulse(id, {.linear = 100 * vector});
    case 6:
      return world.SetKinematicTarget(id, place, rotation);
    case 7:
      return world.SetPairIgnored(id, other, random.OneIn(2));
    case 8:
    case 13:
      return world.CreateConstraint(RandomConstraint(random, id, other, place)).status();
    case 9:
      return Toggle(world, id);
    case 10:
      return world.DeleteConstraint(id);
    case 11:
      return world.UpdateGroup(RandomGroup(random, 1 + id % 2));
    case 14:
      return world.Project(1 + id % 2, static_cast<Projection>(other % 3));
    case 15:
      return world.ApplyRadialImpulse({.center = place, .radius = 3, .speed = 10 * vector.x});
    case 16:
      return world.SetPoses(std::array{id, other}, std::array{place, place + vector},
                            std::array{rotation, Quat{}});
    case 17:
      return ToggleReports(world, id);
    case 18:
    case 19:
    case 20:
      return world.SetCharacterInput(id, {vector, other % 3 == 0 ? 4.0F : 0, other % 2 == 0});
    case 12:
      return random.OneIn(8) ? world.UpdateShape(1 + id % kShapes, RandomShape(random))
                             : world.Wake(id);
    default:
      return world
          .CreateBody({.id = random.OneIn(20) ? 0 : id,
                       .properties = RandomProperties(random),
                       .position = place,
                       .rotation = rotation,
                       .asleep = random.OneIn(4)})
          .status();
  }
}

Builder Arena(SimdLevel simd) {
  Builder b({.max_distance = 15}, simd);
  AddDish(b, 12);
  Random random(1);
  for (ShapeId id = 1; id <= kShapes; ++id) Must(b.world.CreateShape(id, RandomShape(random)));
  Must(b.world.CreateShape(kStanding, Must(Shape::Create(CapsuleDef{0.3F, 0.5F}))));
  Must(b.world.CreateShape(kCrouching, Must(Shape::Create(CapsuleDef{0.3F, 0.1F}))));
  for (const GroupId id : {1, 2}) Must(b.world.CreateGroup({.id = id}));
  return b;
}

}  // namespace taut::testing
