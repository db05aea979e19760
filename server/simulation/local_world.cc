#include "taut/local_world.h"

#include <utility>

#include "server/simulation/changes/encode_changes.h"
#include "server/simulation/codec/known_fields.h"
#include "server/simulation/prediction/players.h"
#include "server/simulation/reads/read.h"
#include "server/simulation/save/save_file.h"
#include "server/simulation/state_machine/simulation.h"

namespace taut {
namespace {

using google::protobuf::Message;

template <typename Request, typename... Others>
absl::StatusOr<std::unique_ptr<Message>> ReadAs(const simulation::Simulation& simulation,
                                                const Message& any) {
  if (const auto* request = google::protobuf::DynamicCastToGenerated<Request>(&any)) {
    auto response = simulation::Read(simulation, *request);
    TAUT_RETURN_IF_ERROR(response.status());
    return std::make_unique<typename decltype(response)::value_type>(*std::move(response));
  }
  if constexpr (sizeof...(Others) > 0) return ReadAs<Others...>(simulation, any);
  return absl::InvalidArgumentError(
      absl::StrCat(any.GetDescriptor()->name(), " is not a request that only reads a world"));
}

}  // namespace

struct LocalWorld::Impl {
  static absl::StatusOr<LocalWorld> Hold(absl::StatusOr<simulation::Simulation> made) {
    TAUT_RETURN_IF_ERROR(made.status());
    return LocalWorld::Hold(*std::move(made));
  }

  simulation::Simulation simulation;
  simulation::Report report;
};

absl::StatusOr<LocalWorld> LocalWorld::Create(const v1::Scene& scene, uint32_t history_ticks) {
  return Impl::Hold(simulation::Simulation::Create(scene, 0, std::nullopt, {}, history_ticks));
}

absl::StatusOr<LocalWorld> LocalWorld::Load(absl::string_view save) {
  return Impl::Hold(save::Load(save));
}

LocalWorld LocalWorld::Hold(simulation::Simulation simulation) {
  return LocalWorld(std::make_unique<Impl>(Impl{std::move(simulation)}));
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
  StepInPlace();
  return EncodeChanges();
}

v1::Changes LocalWorld::Flush() {
  FlushInPlace();
  return EncodeChanges();
}

void LocalWorld::StepInPlace() { impl_->simulation.Step(impl_->report); }
void LocalWorld::FlushInPlace() { impl_->simulation.Flush(impl_->report); }
const Changes& LocalWorld::changes() const { return impl_->report; }

v1::Changes LocalWorld::EncodeChanges(bool with_bodies) const {
  simulation::ChangeLists lists = simulation::ListsOf(impl_->report);
  if (!with_bodies) lists.bodies = {};
  return simulation::Encode(lists);
}

absl::StatusOr<v1::QueryResponse> LocalWorld::Query(const v1::QueryRequest& request) const {
  return simulation::Read(impl_->simulation, request);
}

absl::StatusOr<v1::DrawResponse> LocalWorld::Draw(const v1::DrawRequest& request) const {
  return simulation::Read(impl_->simulation, request);
}

absl::StatusOr<std::unique_ptr<Message>> LocalWorld::Read(const Message& request) const {
  TAUT_RETURN_IF_ERROR(simulation::CheckKnownFields(request, {v1::Query::descriptor()}));
  return ReadAs<v1::QueryRequest, v1::DrawRequest, v1::GetShapeRequest, v1::GetBodyRequest,
                v1::GetConstraintRequest, v1::GetGroupRequest, v1::ListShapesRequest,
                v1::ListBodiesRequest, v1::ListConstraintsRequest, v1::ListGroupsRequest,
                v1::ListRaisedRigsRequest, v1::ListIgnoredPairsRequest, v1::ListPrefabsRequest,
                v1::ListInstancesRequest, v1::ListSourcesRequest>(impl_->simulation, request);
}

v1::PlayerUpdate LocalWorld::UpdatePlayer(const v1::Player& player) {
  prediction::Players players;
  *players.Add() = player;
  return std::move(prediction::UpdatePlayers(impl_->simulation, players)[0]);
}

absl::StatusOr<std::string> LocalWorld::Save(bool with_history) {
  return save::Save(impl_->simulation, with_history);
}

v1::Version LocalWorld::version() const { return impl_->simulation.version(); }
const World& LocalWorld::world() const { return impl_->simulation.world(); }

}  // namespace taut
