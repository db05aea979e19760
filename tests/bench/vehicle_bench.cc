// Times 200 default cars that drive in wide circles on rolling mesh terrain, on one thread.
#include <chrono>
#include <cmath>
#include <cstdio>
#include <memory>
#include <vector>

#include "tests/solver/support/builder.h"
#include "tests/solver/support/threads.h"

namespace taut::testing {
namespace {

constexpr int kCars = 200, kTicks = 600;

float Hills(float x, float z) { return std::sin(x / 9) * std::cos(z / 7); }

void Run(WheelCast cast) {
  Builder b;
  b.Static(b.Add(Terrain(500, 2, Hills)), {});
  const BodyProperties car = {
      .shape = b.Box(0.9F, 0.3F, 2.1F),
      .mass = 1500,
      .vehicle = std::make_shared<VehicleProperties>(VehicleProperties{.cast = cast})};
  std::vector<BodyId> ids;
  for (int i = 0; i < kCars; ++i) {
    const auto [row, column] = std::div(i, 15);
    const auto x = static_cast<float>(40 * column - 280), z = static_cast<float>(40 * row - 280);
    ids.push_back(b.Add({.properties = car, .position = {x, Hills(x, z) + 1, z}}));
    Must(b.world.SetVehicleInput(ids.back(), {.throttle = 0.3F, .steering = 0.15F}));
  }
  const auto start = std::chrono::steady_clock::now();
  for (int tick = 0; tick < kTicks; ++tick) b.world.Step();
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  float speed = 0;
  int upright = 0;
  for (const BodyId id : ids) {
    speed += Length(b[id].linear_velocity) / kCars;
    upright += Rotate(b[id].rotation, {0, 1, 0}).y > 0.8F ? 1 : 0;
  }
  std::printf("%-8s %.3f ms a tick, %.1f m/s, %d upright\n",
              cast == WheelCast::kRay ? "ray" : "cylinder", time.count() / kTicks, speed, upright);
}

}  // namespace
}  // namespace taut::testing

int main() {
  taut::testing::WithThreads(1, [] {
    taut::testing::Run(taut::WheelCast::kRay);
    taut::testing::Run(taut::WheelCast::kCylinder);
  });
}
