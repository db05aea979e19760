#include "tests/fuzz/promises.h"

#include <cmath>

#include "server/simulation/save/export.h"
#include "server/simulation/save/save_file.h"

namespace taut::fuzz {

using simulation::Simulation;

void CheckState(const Simulation& simulation) {
  const World& world = simulation.world();
  Require(world.hash() == world.RecomputeHash(), "the running hash is that of the objects");
  const auto finite = [](const auto& v) {
    return std::isfinite(v.x) && std::isfinite(v.y) && std::isfinite(v.z);
  };
  for (const BodyState& body : world.BodyStates()) {
    Require(finite(body.position) && finite(body.rotation) && std::isfinite(body.rotation.w) &&
                finite(body.linear_velocity) && finite(body.angular_velocity),
            "a body's state is finite");
  }
}

void CheckSave(Simulation& simulation) {
  simulation::Report report;
  simulation.Flush(report);
  const std::string bytes = Require(save::Save(simulation, /*with_history=*/true), "it saves");
  Simulation copy = Require(save::Load(bytes, 0, SimdLevel::kScalar), "its save loads");
  Require(Require(save::Save(copy, /*with_history=*/true), "the copy saves") == bytes,
          "the copy saves to the same bytes");
  for (int tick = 0; tick < 2; ++tick) {
    simulation.Step(report);
    copy.Step(report);
    Require(copy.version().hash() == simulation.version().hash(),
            "the copy goes on alike, without SIMD");
  }
  CheckState(simulation);
}

void CheckExport(Simulation& simulation) {
  simulation::Uploads uploads;
  const v1::Scene scene =
      save::Export(simulation.Capture(/*with_history=*/false)().present, uploads);
  const WorldCounts made =
      Require(Simulation::Create(scene, 0, std::nullopt, uploads), "its export makes a world")
          .world()
          .counts();
  const WorldCounts had = simulation.world().counts();
  Require(made.bodies == had.bodies && made.constraints == had.constraints,
          "its export has every body and constraint");
}

}  // namespace taut::fuzz
