#include <array>
#include <variant>

#include "taut/presets.h"
#include "tests/portability/scenes.h"
#include "tests/solver/support/any_joint.h"
#include "tests/solver/support/rigs.h"
#include "tests/solver/support/scenes.h"

namespace taut::testing {
namespace {

// Every kind, several times over, with random limits, drives and feel.
void PlayCatalogue(Transcript& transcript, const GroupDef& def, int copies) {
  Stage s(transcript);
  Random random(copies);
  const GroupId group = Must(s.world.CreateGroup(def));
  const ShapeId brick = s.Box(0.2F, 0.1F, 0.3F);
  const auto add = [&](const Position& place) {
    return s.Add({.properties = {.shape = brick, .locks = {.angular_x = random.OneIn(10)}},
                  .position = place + random.Within(0.4F),
                  .rotation = random.Rotation(),
                  .linear_velocity = random.Within(2),
                  .angular_velocity = random.Within(6)});
  };
  for (size_t i = 0; i < copies * std::variant_size_v<JointDef>; ++i) {
    const Position place = {3 * static_cast<double>(i), 0, 0};
    s.Add({.body_a = random.OneIn(2) ? kWorldBody : add(place),
           .body_b = add(place),
           .joint = AnyJoint(i / copies, random, place),
           .group = group,
           .collide_connected = random.OneIn(4),
           .break_force = random.OneIn(10) ? 500 : kInfinity,
           .parent_dominates = random.OneIn(8),
           .report = true,
           .stabilized = random.OneIn(4),
           .accurate = random.OneIn(12),
           .priority = static_cast<int>(random.Below(3))});
  }
  s.Play(15);
  s.Reload();
  ChangeEveryJoint(s, [&](ConstraintDef& joint) {
    joint.enabled = !random.OneIn(8);
    if (auto* hinge = std::get_if<HingeDef>(&joint.joint)) hinge->drive = Motor{2, 80};
    if (std::holds_alternative<WeldDef>(joint.joint)) joint.angular_feel = Oscillator{5, 0.3F};
  });
  Must(s.world.DeleteConstraint(s.world.ConstraintIds()[0]));
  s.Play(15);
}

void Joints(Transcript& transcript) { PlayCatalogue(transcript, {.report = true}, 8); }

void DirectJoints(Transcript& transcript) {
  PlayCatalogue(transcript, {.solver = GroupSolver::kDirect, .report = true}, 4);
}

void Levels(Transcript& transcript) {
  const auto levels = std::to_array<GroupDef>({
      {.multiplier = 3},
      {.solver = GroupSolver::kDirect},
      {.solver = GroupSolver::kDirect, .direct_motors = false},
      {.projection = Projection::kPlain},
      {.projection = Projection::kShock},
  });
  for (GroupDef def : levels) {
    def.report = true;
    for (const auto rig : {AddBridge, AddBlast, AddTruckAndPuppet, AddDigger}) {
      Stage s(transcript);
      rig(s);
      Regroup(s, def);
      s.Play(20);
    }
  }
}

void Tolerances(Transcript& transcript) {
  // Each budget holds the boom on another level.
  for (const uint32_t budget : {500, 4000, 0}) {
    for (const auto rig : {AddBoom, AddGrapple}) {
      Stage s(transcript);
      rig(s);
      Regroup(s, {.tolerance = 1e-3F, .work_budget = budget, .report = true});
      s.Play(25);
    }
  }
  Stage unloaded(transcript, {.allow_sleep = false});
  AddLoadedChain(unloaded, 3, 5, 5, {0, -1, 0});
  Regroup(unloaded, {.tolerance = 5e-3F, .report = true});
  unloaded.Play(400);

  for (uint32_t seed = 0; seed < 6; ++seed) {
    Stage s(transcript);
    Random random(seed);
    AddRandomRig(s, random);
    s.Play(60);
  }

  Stage blast(transcript);
  AddBlast(blast);
  Regroup(blast, {.tolerance = limits::kMinTolerance, .report = true});
  blast.Play(10);
}

void Fallbacks(Transcript& transcript) {
  Stage torn(transcript);
  const BodyId last = AddChain(torn, 4, {});
  const BodyId puller =
      torn.Add({.properties = {.motion = Motion::kKinematic}, .linear_velocity = {1, 0, 0}});
  torn.Join(puller, last, BallSocketDef{{2, 0, 0}});
  Regroup(torn, {.solver = GroupSolver::kDirect, .report = true});
  torn.Play(5);

  Stage net(transcript);
  AddSheet(net, 40);
  Regroup(net, {.solver = GroupSolver::kDirect, .report = true});
  net.Play(3);
}

void Authoring(Transcript& transcript) {
  Stage s(transcript);
  const BodyId trunk = s.Floor() + 1;
  AddPuppets(s, 2, 2, {0, 0.2, 0});
  const GroupId group = Regroup(s, {});
  Must(s.world.OptimizeMass({{trunk}, 2}));
  Must(s.world.OptimizeInertia({{trunk}}));
  for (const Projection projection : {Projection::kPlain, Projection::kShock}) {
    Must(s.world.Teleport(trunk, s[trunk].position + Vec3{0.3F, 0.5F, 0}, {0.1F, 0.2F, 0, 1}));
    Must(s.world.Project(group, projection));
    s.Play(15);
  }
  s.ReadBodies();
}

void Settings(Transcript& transcript) {
  Stage s(transcript);
  AddDrum(s, 3);
  AddBeast(s);
  AddRubble(s, 8, 2, {0, 1, 0});
  for (const Preset preset : {Preset::kFast, Preset::kFirm, Preset::kRigid}) {
    Must(s.world.SetSettings(WithPreset(preset, {.gravity = {1, -9, 2}})));
    s.Play(8);
  }
  for (const double tick_rate : {23.0, 144.0}) {
    Must(s.world.SetSettings({.tick_rate = tick_rate, .expected_tick_rate = 60}));
    s.Play(8);
  }
}

// Values from all over the accepted ranges. Some overflow, and CPUs differ in the NaNs they make.
void Extremes(Transcript& transcript) {
  for (uint32_t seed = 0; seed < 150; ++seed) {
    Random random(seed);
    const auto magnitude = [&](float least, uint32_t decades) {
      for (uint32_t i = random.Below(decades); i > 0; --i) least *= 10;
      return least * random.Between(1, 9);
    };
    Stage s(transcript, {.tick_rate = magnitude(1, 2),
                         .gravity = random.Within(magnitude(0.1F, 4)),
                         .tau = 1,
                         .damping = 1,
                         .max_push_speed = kInfinity,
                         .max_distance = limits::kMaxDistance,
                         // Such rigs would take the whole of their budgets, which is slow.
                         .tolerance = 0});
    BodyId last = s.Floor();
    const float spread = magnitude(1e-3F, 7);
    for (int i = 0; i < 6; ++i) {
      const Vec3 half = {magnitude(2e-4F, 7), magnitude(2e-4F, 7), magnitude(2e-4F, 7)};
      const BodyId body =
          s.Add({.properties = {.shape = s.Add(BoxDef{half}), .mass = magnitude(2e-6F, 17)},
                 .position = Position{} + random.Within(spread),
                 .rotation = random.Rotation(),
                 .linear_velocity = random.Within(magnitude(0.01F, 5)),
                 .angular_velocity = random.Within(magnitude(0.01F, 5))});
      const Position anchor = Position{} + random.Within(spread);
      s.Join(last, body, RagdollDef{anchor, {0, 1, 0}, 1, Limit{}});
      last = body;
    }
    s.Play(6);
  }
}

}  // namespace

std::span<const Scene> JointScenes() {
  static constexpr auto kScenes = std::to_array<Scene>({{"joints", Joints},
                                                        {"direct_joints", DirectJoints},
                                                        {"levels", Levels},
                                                        {"tolerances", Tolerances},
                                                        {"fallbacks", Fallbacks},
                                                        {"authoring", Authoring},
                                                        {"settings", Settings},
                                                        {"extremes", Extremes}});
  return kScenes;
}

}  // namespace taut::testing
