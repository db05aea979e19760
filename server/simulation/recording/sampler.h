// The part of recording that runs on a simulation's own thread. It copies, and encodes nothing.
#ifndef TAUT_SERVER_SIMULATION_RECORDING_SAMPLER_H_
#define TAUT_SERVER_SIMULATION_RECORDING_SAMPLER_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "server/simulation/state_machine/simulation.h"

namespace taut::recording {

// What a viewer needs besides poses.
struct Definitions {
  double tick_rate = 0;
  std::map<ShapeId, simulation::ShapePtr> shapes;  // all of the world's
  std::vector<BodyProperties> bodies;              // of each body in a report
};

Definitions DefinitionsOf(const World& world, std::span<const BodyState> bodies);

// Some changes to a simulation. Any thread may encode it.
struct Sample {
  v1::Version version;  // after them
  std::vector<simulation::JournalEntry> entries;
  simulation::Report report;
  std::optional<Definitions> definitions;  // if any may have changed
  simulation::DeferredSave keyframe;       // if one is due
  size_t bytes = 0;                        // roughly, that it keeps in memory
};

class Sampler {
 public:
  static constexpr uint64_t kTicksBetweenKeyframes = 600;  // at least

  // Only a keyframe. The simulation must have nothing left to report.
  Sample Begin(simulation::Simulation& simulation);
  // After a Step or a Flush, with its report and the journal since the previous sample.
  Sample Take(simulation::Simulation& simulation, std::span<const simulation::JournalEntry> entries,
              const simulation::Report& report);

 private:
  uint64_t edits_ = 0;
  // Since the last keyframe.
  uint64_t ticks_ = 0;
  size_t bytes_ = 0;
};

}  // namespace taut::recording

#endif  // TAUT_SERVER_SIMULATION_RECORDING_SAMPLER_H_
