#include "taut/local_world.h"

#include <utility>

#include "server/simulation/changes/encode_changes.h"
#include "server/simulation/codec/known_fields.h"
#include "server/simulation/reads/read.h"
#include "server/simulation/save/save_file.h"
#include "server/simulation/state_machine/simulation.h"

namespace taut {

struct LocalWorld::Impl {
  static absl::StatusOr<LocalWorld> Hold(absl::StatusOr<simulation::Simulation> made) {
    TAUT_RETURN_IF_ERROR(made.status());
    return LocalWorld(std::make_unique<Impl>(Impl{*std::move(made)}));
  }

  v1::Changes Changes() const { return simulation::Encode(simulation::ListsOf(report)); }

  simulation::Simulation simulation;
  simulation::Report report;
};

absl::StatusOr<LocalWorld> LocalWorld::Create(const v1::Scene& scene, uint32_t history_ticks) {
  TAUT_RETURN_IF_ERROR(simulation::CheckKnownFields(scene));
  return Impl::Hold(simulation::Simulation::Create(scene, 0, std::nullopt, {}, history_ticks));
}

absl::StatusOr<LocalWorld> LocalWorld::Load(absl::string_view save) {
  return Impl::Hold(save::Load(save));
}

LocalWorld::LocalWorld(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
LocalWorld::LocalWorld(LocalWorld&&) noexcept = default;
LocalWorld& LocalWorld::operator=(LocalWorld&&) noexcept = default;
LocalWorld::~LocalWorld() = default;

v1::BatchResult LocalWorld::Apply(const v1::Batch& batch) { return impl_->simulation.Apply(batch); }
absl::Status LocalWorld::Rewind(const v1::Rewind& rewind) {
  return impl_->simulation.Rewind(rewind);
}

v1::Changes LocalWorld::Step() {
  impl_->simulation.Step(impl_->report);
  return impl_->Changes();
}

v1::Changes LocalWorld::Flush() {
  impl_->simulation.Flush(impl_->report);
  return impl_->Changes();
}

absl::StatusOr<v1::QueryResponse> LocalWorld::Query(const v1::QueryRequest& request) const {
  return simulation::Read(impl_->simulation, request);
}

absl::StatusOr<v1::DrawResponse> LocalWorld::Draw(const v1::DrawRequest& request) const {
  return simulation::Read(impl_->simulation, request);
}

absl::StatusOr<std::string> LocalWorld::Save(bool with_history) {
  return save::Save(impl_->simulation, with_history);
}

v1::Version LocalWorld::version() const { return impl_->simulation.version(); }
const World& LocalWorld::world() const { return impl_->simulation.world(); }

}  // namespace taut
