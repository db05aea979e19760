#include <array>
#include <memory>
#include <vector>

#include "tests/portability/scenes.h"
#include "tests/solver/support/scenes.h"

namespace taut::testing {
namespace {

BodyId AddVolume(Builder& b, ShapeId shape, const Position& at, const Volume& volume) {
  return b.Add({.properties = {.shape = shape,
                               .motion = Motion::kStatic,
                               .presence = Presence::kSensor,
                               .volume = volume},
                .position = at});
}

void Vehicles(Transcript& transcript) {
  Stage s(transcript);
  Random random(11);
  s.Static(s.Add(Terrain(16, 4, [](float x, float z) { return 0.002F * x * z; })), {});
  const ShapeId chassis = s.Box(0.9F, 0.5F, 2.1F);
  const auto kinds = std::to_array<VehicleProperties>(
      {{}, {.tracked = true}, {.cast = WheelCast::kCylinder, .assists = false, .downforce = 5}});
  std::vector<BodyId> cars;
  for (const VehicleProperties& kind : kinds) {
    const double x = 4.0 * static_cast<double>(cars.size()) - 4;
    cars.push_back(s.Add({.properties = {.shape = chassis,
                                         .mass = 1200,
                                         .vehicle = std::make_shared<VehicleProperties>(kind)},
                          .position = {x, 1, 0}}));
    s.Add({.properties = {.shape = s.Box(1.2F, 0.04F, 1), .mass = 40}, .position = {x, 0.1, 4}});
  }
  for (int round = 0; round < 6; ++round) {
    for (const BodyId car : cars) {
      VehicleInput input = {.throttle = round < 4 ? 1.0F : -1.0F,
                            .handbrake = round == 3 ? 1.0F : 0.0F};
      input.steering = random.Between(-1, 1);
      Must(s.world.SetVehicleInput(car, input));
    }
    s.Play(30);
    if (round == 2) s.Reload();
  }
}

void SurfacesAndVolumes(Transcript& transcript) {
  Stage s(transcript);
  Random random(12);
  s.Add({.properties = {.shape = s.Add(PlaneDef{50}),
                        .motion = Motion::kStatic,
                        .surface_velocity = {1, 0, 0},
                        .rolling_resistance = 0.05F,
                        .friction_combine = CombineRule::kMaximum}});
  s.Add(
      {.properties = {.shape = s.Box(3, 0.1F, 1), .motion = Motion::kStatic, .one_way = {0, 1, 0}},
       .position = {0, 2.5, 0}});
  const ShapeId cell = s.Box(2, 2, 4);
  AddVolume(s, cell, {-4, 0, 0}, Fluid{.current = {0, 0, 0.5F}});
  AddVolume(s, cell, {4, 2, 0}, Wind{.velocity = {0, 30, 5}});
  AddVolume(s, cell, {0, 6, 0}, GravityField{.attraction = 4});
  AddVolume(s, s.Box(1, 0.1F, 4), {}, LaunchPad{{0, 9, 1}, true});
  const std::array shapes = {s.Sphere(0.3F), s.Capsule(0.2F, 0.3F), s.Add(CylinderDef{0.3F, 0.2F}),
                             s.Add(TaperedCylinderDef{0.1F, 0.3F, 0.3F}),
                             s.Add(TaperedCapsuleDef{0.1F, 0.2F, 0.3F})};
  for (size_t i = 0; i < 20; ++i) {
    BodyDef def = {.properties = {.shape = shapes[i % shapes.size()],
                                  .density = 400,
                                  .scale = Splat(i % 2 == 0 ? 1 : 1.5F)}};
    def.position = Position{4.0 * static_cast<double>(i % 3) - 4, 2.2, 0} + random.Within(1.5F);
    def.rotation = random.Rotation();
    if (i == 0) def.properties.constant_force = def.properties.constant_torque = {0, 50, 0};
    s.Add(def);
  }
  s.Play(50);
  s.Reload();
  s.Play(50);
}

void Fractures(Transcript& transcript) {
  Stage s(transcript);
  s.Floor();
  CompoundDef wall;
  for (const float y : {0.25F, 0.75F, 1.25F}) {
    for (const float x : {-1.0F, 0.0F, 1.0F})
      wall.children.push_back({BoxDef{{0.5F, 0.25F, 0.1F}}, {x, y, 0}});
  }
  const BodyId id = s.Add(
      {.properties = {
           .shape = s.Add(wall), .report_contacts = true, .fracture = Fracture{100, 200, 0.3F}}});
  s.Dynamic(s.Sphere(0.2F), {0.1, 0.9, -3}, {0, 0, 25});
  s.Play(20);
  s.Reload();
  s.Play(10);
  Must(s.world.ShedChildren(id, {}));
  s.Play(30);
}

}  // namespace

std::span<const Scene> FeatureScenes() {
  static constexpr auto kScenes =
      std::to_array<Scene>({{"vehicles", Vehicles},
                            {"surfaces_and_volumes", SurfacesAndVolumes},
                            {"fractures", Fractures}});
  return kScenes;
}

}  // namespace taut::testing
