#include "server/simulation/recording/sampler.h"

#include <utility>

namespace taut::recording {
namespace {

constexpr size_t kBytesOfAShape = 64;
constexpr size_t kSavedBytesOfAnObject = 1024;

size_t BytesOf(const auto& list) { return list.size() * sizeof(list[0]); }

size_t BytesOf(const Sample& sample) {
  const simulation::Report& report = sample.report;
  size_t bytes = sizeof(sample) + BytesOf(sample.entries) + BytesOf(report.bodies) +
                 BytesOf(report.removed_bodies) + BytesOf(report.constraints) +
                 BytesOf(report.characters) +
                 report.vehicles.size() * (sizeof(VehicleState) + 4 * sizeof(WheelState)) +
                 BytesOf(report.events) + BytesOf(report.dropped_batches);
  if (report.correction) bytes += BytesOf(report.correction->retracted_events);
  for (const simulation::JournalEntry& entry : sample.entries) {
    bytes += entry.entry.batch().size();
    for (const store::v1::RefusedBatch& refused : entry.refused) bytes += refused.ByteSizeLong();
  }
  if (const auto& definitions = sample.definitions) {
    bytes += kBytesOfAShape * definitions->shapes.size() + BytesOf(definitions->bodies);
  }
  return bytes;
}

}  // namespace

Definitions DefinitionsOf(const World& world, std::span<const BodyState> bodies) {
  Definitions definitions{.tick_rate = world.settings().tick_rate};
  for (const ShapeId id : world.ShapeIds()) {
    definitions.shapes.emplace_hint(definitions.shapes.end(), id, world.GetShape(id).value());
  }
  definitions.bodies.reserve(bodies.size());
  for (const BodyState& body : bodies) {
    definitions.bodies.push_back(world.GetBody(body.id).value().properties);
  }
  return definitions;
}

Sample Sampler::Begin(simulation::Simulation& simulation) {
  Sample sample{.keyframe = simulation.Capture(/*with_history=*/true)};
  sample.version = simulation.version();
  edits_ = simulation.edits();
  return sample;
}

Sample Sampler::Take(simulation::Simulation& simulation,
                     std::span<const simulation::JournalEntry> entries,
                     const simulation::Report& report) {
  Sample sample{simulation.version(), {entries.begin(), entries.end()}, report};
  if (std::exchange(edits_, simulation.edits()) != simulation.edits()) {
    sample.definitions = DefinitionsOf(simulation.world(), report.bodies);
  }
  sample.bytes = BytesOf(sample);
  bytes_ += sample.bytes;
  if (!entries.empty() && entries.back().entry.ticked()) ++ticks_;

  // A large world in which little moves would otherwise fill its file with keyframes.
  const WorldCounts counts = simulation.world().counts();
  const size_t saved = kSavedBytesOfAnObject * (counts.shapes + counts.bodies + counts.constraints);
  if (ticks_ >= kTicksBetweenKeyframes && bytes_ >= saved) {
    sample.keyframe = simulation.Capture(/*with_history=*/true);
    ticks_ = bytes_ = 0;
  }
  return sample;
}

}  // namespace taut::recording
