#include "taut/local_world.h"

#include <utility>

#include "server/save/save_file.h"
#include "server/simulation/encode.h"
#include "server/simulation/known_fields.h"
#include "server/simulation/read.h"
#include "server/simulation/simulation.h"

namespace taut {

struct LocalWorld::Parts {
  static absl::StatusOr<LocalWorld> Hold(absl::StatusOr<simulation::Simulation> made) {
    TAUT_TRY(made.status());
    return LocalWorld(std::make_unique<Parts>(Parts{*std::move(made)}));
  }

  v1::Changes Changes() const { return simulation::Encode(simulation::ListsOf(report)); }

  simulation::Simulation simulation;
  simulation::Report report;
};

absl::StatusOr<LocalWorld> LocalWorld::Create(const v1::Scene& scene, uint32_t history_ticks) {
  TAUT_TRY(simulation::CheckKnownFields(scene));
  return Parts::Hold(simulation::Simulation::Create(scene, 0, std::nullopt, {}, history_ticks));
}

absl::StatusOr<LocalWorld> LocalWorld::Load(absl::string_view save) {
  return Parts::Hold(save::Load(save));
}

LocalWorld::LocalWorld(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}
LocalWorld::LocalWorld(LocalWorld&&) noexcept = default;
LocalWorld& LocalWorld::operator=(LocalWorld&&) noexcept = default;
LocalWorld::~LocalWorld() = default;

v1::BatchResult LocalWorld::Apply(const v1::Batch& batch) {
  return parts_->simulation.Apply(batch);
}
absl::Status LocalWorld::Rewind(const v1::Rewind& rewind) {
  return parts_->simulation.Rewind(rewind);
}

v1::Changes LocalWorld::Step() {
  parts_->simulation.Step(parts_->report);
  return parts_->Changes();
}

v1::Changes LocalWorld::Flush() {
  parts_->simulation.Flush(parts_->report);
  return parts_->Changes();
}

absl::StatusOr<v1::QueryResponse> LocalWorld::Query(const v1::QueryRequest& request) const {
  return simulation::Read(parts_->simulation, request);
}

absl::StatusOr<v1::DrawResponse> LocalWorld::Draw(const v1::DrawRequest& request) const {
  return simulation::Read(parts_->simulation, request);
}

absl::StatusOr<std::string> LocalWorld::Save(bool with_history) {
  return save::Save(parts_->simulation, with_history);
}

v1::Version LocalWorld::version() const { return parts_->simulation.version(); }
const World& LocalWorld::world() const { return parts_->simulation.world(); }

}  // namespace taut
