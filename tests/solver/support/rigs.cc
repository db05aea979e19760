#include "tests/solver/support/rigs.h"

#include <array>
#include <cmath>
#include <vector>

#include "tests/solver/support/scenes.h"

namespace taut::testing {
namespace {

constexpr Vec3 kX = {1, 0, 0}, kY = {0, 1, 0}, kZ = {0, 0, 1};
constexpr uint32_t kOneMachine = 1000;

Position At(const Vec3& v) { return Position{} + v; }

// Turns Y to the unit vector `way`.
Quat Pointing(const Vec3& way) {
  if (way.y < -0.999F) return {1, 0, 0, 0};
  const Vec3 axis = Cross(kY, way);
  return Normalized(Quat{axis.x, axis.y, axis.z, 1 + way.y});
}

BodyId AddPart(Builder& b, ShapeId shape, float kg, const Vec3& center, const Quat& rotation = {}) {
  return b.Add({.properties = {.shape = shape, .mass = kg, .no_collide_group = kOneMachine},
                .position = At(center),
                .rotation = rotation});
}

BodyId AddRod(Builder& b, float radius, float kg, const Vec3& from, const Vec3& to) {
  return AddPart(b, b.Capsule(radius, Max(Length(to - from) / 2 - radius, 0)), kg,
                 0.5F * (from + to), Pointing(Normalized(to - from)));
}

// Returns the last link.
BodyId AddLine(Builder& b, BodyId parent, int links, float kg, const Vec3& from, const Vec3& step) {
  for (int i = 0; i < links; ++i) {
    const Vec3 start = from + static_cast<float>(i) * step;
    const BodyId link = AddRod(b, 0.04F, kg, start, start + step);
    b.Join(parent, link, BallSocketDef{At(start)});
    parent = link;
  }
  return parent;
}

// A cylinder and a piston, hinged at both ends, so that the loop has redundant rows.
void AddRam(Builder& b, BodyId base, const Vec3& from, BodyId arm, const Vec3& to, float speed) {
  const Vec3 middle = 0.5F * (from + to);
  const BodyId cylinder = AddRod(b, 0.08F, 8, from, middle);
  const BodyId piston = AddRod(b, 0.05F, 4, middle, to);
  b.Join(base, cylinder, HingeDef{At(from), kZ});
  b.Join(cylinder, piston,
         PrismaticDef{At(middle), Normalized(to - from), Limit{-0.4F, 0.4F}, Motor{speed, 2e6F}});
  b.Join(piston, arm, HingeDef{At(to), kZ});
}

// Round two wheels at x = -2 and 2, and along the floor.
void AddTrack(Builder& b, float z) {
  constexpr int kLinks = 36;
  constexpr float kRadius = 0.46F, kHalfArc = kPi * kRadius, kHalf = 4 + kHalfArc;
  const auto pin = [&](int link) {
    const float along = 2 * kHalf * static_cast<float>(link % kLinks) / kLinks;
    const float side = along < kHalf ? 1 : -1;
    const float s = along < kHalf ? along : along - kHalf;
    const Vec3 out = Rotate(FromRotationVector((Max(s - 4, 0) / kRadius) * kZ), -kRadius * kY);
    return side * (out + (Min(s, 4) - 2) * kX) + Vec3{0, kRadius + 0.03F, z};
  };
  const ShapeId shoe = b.Box(0.025F, 0.14F, 0.25F);
  std::array<BodyId, kLinks> links;
  for (int i = 0; i < kLinks; ++i) {
    const Vec3 way = Normalized(pin(i + 1) - pin(i));
    links[i] = b.Add({.properties = {.shape = shoe, .mass = 12, .friction = 1},
                      .position = At(0.5F * (pin(i) + pin(i + 1))),
                      .rotation = Pointing(way)});
  }
  for (int i = 0; i < kLinks; ++i) {
    b.Join(links[i], links[(i + 1) % kLinks], HingeDef{At(pin(i + 1)), kZ});
  }
}

JointDef RandomJoint(Random& random, const Vec3& anchor, const Vec3& way) {
  const Vec3 axis = Normalized(random.Within(1));
  switch (random.Below(7)) {
    case 0:
      return WeldDef{At(anchor)};
    case 1:
      return HingeDef{At(anchor), axis};
    case 2:
      return HingeDef{At(anchor), axis, Limit{-0.6F, 0.9F}};
    case 3:
      return RagdollDef{At(anchor), way, 0.9F, Limit{-0.5F, 0.5F}};
    case 4:
      return PrismaticDef{At(anchor), axis, Limit{-0.1F, 0.2F}};
    default:
      return BallSocketDef{At(anchor)};
  }
}

}  // namespace

BodyId AddLoadedChain(Builder& b, int links, float link_kg, float load_kg, const Vec3& way) {
  const BodyId last = AddLine(b, kWorldBody, links, link_kg, {}, 0.4F * way);
  const float length = 0.4F * static_cast<float>(links);
  const BodyId load = AddPart(b, b.Sphere(0.4F), load_kg, (length + 0.4F) * way);
  b.Join(last, load, BallSocketDef{At(length * way)});
  return load;
}

BodyId AddBoom(Builder& b) {
  const ShapeId section = b.Box(0.3F, 0.1F, 0.1F);
  BodyId last = kWorldBody;
  for (int i = 0; i < 9; ++i) {
    const Vec3 start = 0.6F * static_cast<float>(i) * kX;
    const BodyId body = AddPart(b, section, i < 8 ? 3 : 400, start + 0.3F * kX);
    b.Join(last, body, WeldDef{At(start)});
    last = body;
  }
  return last;
}

BodyId AddBridge(Builder& b) {
  const ShapeId plank = b.Box(0.23F, 0.04F, 1.2F);
  BodyId last = kWorldBody;
  Vec3 start;
  for (int i = 0; i < 24; ++i) {
    const Quat slope = FromRotationVector((0.03F * (static_cast<float>(i) - 11.5F)) * kZ);
    const Vec3 step = Rotate(slope, 0.5F * kX);
    const BodyId body = AddPart(b, plank, 6, start + 0.5F * step, slope);
    b.Join(last, body, HingeDef{At(start), kZ});
    last = body;
    start += step;
  }
  b.Join(kWorldBody, last, HingeDef{At(start), kZ});
  return b.Add(
      {.properties = {.shape = b.Box(0.6F, 0.4F, 0.6F), .mass = 1500}, .position = {5.3, 0, 0.1}});
}

BodyId AddBlast(Builder& b) {
  const BodyId trunk = b.Floor() + 1;
  AddPuppets(b, 1, 1, {0, 0.2, 0});
  Must(b.world.SetVelocity(trunk, {4, 8, -28}, {}));
  Must(b.world.SetVelocity(trunk + 3, {0, 35, -35}, {}));
  Must(b.world.SetVelocity(trunk + 9, {-8, 6, 36}, {}));
  return trunk;
}

BodyId AddTruckAndPuppet(Builder& b) {
  b.Floor();
  const BodyId chassis = AddPart(b, b.Box(3.5F, 0.15F, 1.8F), 1200, {-1.5F, 0.9F, 0});
  const ShapeId tyre = b.Sphere(0.4F);
  for (const float x : {-4.0F, 1.0F}) {
    for (const float z : {-1.5F, 1.5F}) {
      const Vec3 hub = {x, 0.4F, z};
      b.Join(chassis, AddPart(b, tyre, 15, hub),
             WheelDef{.anchor = At(hub),
                      .axis = kZ,
                      .reference = kY,
                      .suspension = Elasticity{4e4F, 4e3F},
                      .travel = Limit{-0.2F, 0.2F},
                      .steering = Servo{x > 0 ? 0.15F : 0, 5000},
                      .motor = {-12, 400}});
    }
  }
  const BodyId trunk = b.world.BodyIds().back() + 1;
  AddPuppets(b, 1, 1, {0, 5, 0});
  return trunk;
}

BodyId AddGrapple(Builder& b) {
  b.Floor();
  const Vec3 hook = {0, 7, 0};
  const Vec3 hand = {4, 1.2F, 2};
  const BodyId winch = AddPart(b, b.Sphere(0.1F), 1, hook);
  b.Join(kWorldBody, winch,
         PrismaticDef{At(hook), Normalized(Vec3{-1, 1, 0}), Limit{0, 6}, Motor{4, 2e4F}});
  const BodyId last = AddLine(b, winch, 16, 0.1F, hook, (1.0F / 16) * (hand - hook));
  const BodyId player = AddPart(b, b.Capsule(0.3F, 0.6F), 90, {4.2F, 0.9F, 2.1F});
  b.Join(last, player, BallSocketDef{At(hand)});
  return player;
}

BodyId AddBeast(Builder& b) {
  b.Floor();
  const BodyId torso = AddPart(b, b.Box(1, 0.6F, 0.6F), 800, {0, 2, 0});
  b.Join(kWorldBody, torso, HingeDef{{0, 2, 0}, Normalized(Vec3{0.2F, 1, 0}), {}, Motor{5, 2e4F}});
  BodyId tip = kWorldBody;
  for (const Vec3& way : {kX, Normalized(Vec3{-1, 0, 1})}) {
    tip = torso;
    for (int i = 0; i < 10; ++i) {
      const Vec3 start = Vec3{0, 2, 0} + (1 + 0.3F * static_cast<float>(i)) * way;
      const BodyId bone = AddRod(b, 0.05F, 0.4F, start, start + 0.3F * way);
      b.Join(tip, bone, RagdollDef{At(start), way, 0.35F, Limit{-0.2F, 0.2F}});
      tip = bone;
    }
  }
  return tip;
}

BodyId AddDigger(Builder& b) {
  b.Floor();
  const BodyId tracks = AddPart(b, b.Box(2.5F, 0.4F, 2.5F), 12000, {0, 0.4F, 0});
  const BodyId cab = AddPart(b, b.Box(1, 0.5F, 1), 3000, {0, 1.4F, 0});
  b.Join(tracks, cab, HingeDef{{0, 0.85, 0}, kY, {}, Motor{0.5F, 4e4F}});
  const Vec3 shoulder = {0.6F, 2, 0};
  const Vec3 elbow = {3.6F, 3.6F, 0};
  const Vec3 wrist = {5, 1.4F, 0};
  const BodyId boom = AddRod(b, 0.15F, 60, shoulder, elbow);
  const BodyId stick = AddRod(b, 0.12F, 30, elbow, wrist);
  b.Join(cab, boom, HingeDef{At(shoulder), kZ});
  b.Join(boom, stick, HingeDef{At(elbow), kZ});
  AddRam(b, cab, {1, 1, 0}, boom, {2.4F, 2.9F, 0}, 0.1F);
  AddRam(b, boom, {2, 3.5F, 0}, stick, {3.7F, 4.4F, 0}, -0.05F);
  const BodyId bucket = AddPart(b, b.Box(0.8F, 0.06F, 0.8F), 20, {5.3F, 0.5F, 0});
  b.Join(cab, bucket, AngularServoDef{{{}, 1e6F}});
  b.Join(stick, bucket, HingeDef{At(wrist), kZ});
  return b.Add({.properties = {.shape = b.Cube(0.4F), .mass = 1500}, .position = {5.3, 0.96, 0}});
}

BodyId AddTrackedVehicle(Builder& b) {
  b.Floor();
  const BodyId hull = AddPart(b, b.Box(2.2F, 0.25F, 0.9F), 6300, {0, 0.7F, 0});
  const ShapeId wheel = b.Add(CylinderDef{0.405F, 0.2F});
  for (const float z : {-1.3F, 1.3F}) {
    AddTrack(b, z);
    for (const float x : {-2.0F, -1.0F, 0.0F, 1.0F, 2.0F}) {
      const Vec3 hub = {x, 0.49F, z};
      b.Join(hull, AddPart(b, wheel, 85, hub, Pointing(kZ)),
             HingeDef{At(hub), kZ, {}, Motor{-4, 1500}});
    }
  }
  return hull;
}

BodyId AddRobotArm(Builder& b, float load_kg) {
  struct Part {
    float kg, length;
    Vec3 axis;
  };
  BodyId last = kWorldBody;
  Vec3 start;
  for (const auto& [kg, length, axis] : {Part{3.7F, 0.12F, kY},
                                         {8.4F, 0.43F, kZ},
                                         {2.3F, 0.39F, kZ},
                                         {1.2F, 0.11F, kZ},
                                         {1.2F, 0.1F, kY},
                                         {0.19F, 0.09F, kX}}) {
    const BodyId link = AddRod(b, 0.04F, kg, start, start + length * kX);
    b.Join(last, link, HingeDef{At(start), axis, Limit{-3, 3}, Servo{0, 2000}});
    last = link;
    start += length * kX;
  }
  const BodyId load = AddPart(b, b.Cube(0.06F), load_kg, start + 0.06F * kX);
  b.Join(last, load, WeldDef{At(start)});
  return load;
}

BodyId AddRandomRig(Builder& b, Random& random) {
  const bool hangs = !random.OneIn(3);
  const uint32_t decades = 1 + random.Below(4);
  const auto mass = [&] {
    float kg = 1;
    for (uint32_t i = random.Below(2 * decades + 1); i > 0; --i) kg *= std::sqrt(10.0F);
    return kg;
  };
  // The far end of each rod.
  std::vector<std::pair<BodyId, Vec3>> ends = {{kWorldBody, {}}};
  float lowest = 0;
  for (uint32_t left = 3 + random.Below(18); left > 0; --left) {
    const size_t on =
        ends.size() == 1 || !random.OneIn(4) ? ends.size() - 1 : 1 + random.Below(ends.size() - 1);
    const auto [parent, from] = ends[on];
    const Vec3 way = Normalized(random.Within(1));
    const Vec3 to = from + random.Between(0.2F, 0.9F) * way;
    const BodyId rod = AddRod(b, 0.06F, mass(), from, to);
    if (hangs || parent != kWorldBody) b.Join(parent, rod, RandomJoint(random, from, way));
    ends.emplace_back(rod, to);
    lowest = Min(lowest, to.y);
  }
  for (uint32_t loops = random.OneIn(2) ? 1 + random.Below(3) : 0; loops > 0; --loops) {
    const auto [first, from] = ends[1 + random.Below(ends.size() - 1)];
    const auto [second, to] = ends[1 + random.Below(ends.size() - 1)];
    if (Length(to - from) < 0.2F) continue;
    const BodyId rod = AddRod(b, 0.06F, mass(), from, to);
    b.Join(first, rod, BallSocketDef{At(from)});
    b.Join(second, rod, BallSocketDef{At(to)});
  }
  if (!hangs) b.Static(b.Box(50, 1, 50), {0, lowest - 2.5, 0});
  return ends[1].first;
}

void ChangeEveryJoint(Builder& b, const std::function<void(ConstraintDef&)>& change) {
  for (const ConstraintId id : b.world.ConstraintIds()) b.Change(id, change);
}

GroupId Regroup(Builder& b, const GroupDef& def) {
  const GroupId group = Must(b.world.CreateGroup(def));
  ChangeEveryJoint(b, [&](ConstraintDef& joint) { joint.group = group; });
  for (const BodyId id : b.world.BodyIds()) {
    b.Update(id, [&](BodyProperties& p) { p.group = p.motion == Motion::kDynamic ? group : 0; });
  }
  return group;
}

Worst Endure(Builder& b, int ticks) {
  Worst worst;
  const float start = b.Energy();
  const std::vector<ConstraintId> joints = b.world.ConstraintIds();
  for (int tick = 0; tick < ticks; ++tick) {
    b.Step();
    for (const ConstraintId id : joints) {
      const ConstraintState joint = b.Read(id);
      worst.gap = Max(worst.gap, joint.linear_error);
      worst.angle = Max(worst.angle, joint.angular_error);
    }
    const float change = b.Energy() - start;
    worst.gained = Max(worst.gained, change);
    worst.lost = Max(worst.lost, -change);
    for (const GroupId id : b.world.GroupIds()) {
      worst.fallbacks += Must(b.world.GetGroupState(id)).fallback != Fallback::kNone ? 1 : 0;
    }
  }
  return worst;
}

}  // namespace taut::testing
