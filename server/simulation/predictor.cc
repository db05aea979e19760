#include "taut/predictor.h"

#include <utility>

#include "server/simulation/codec/known_fields.h"
#include "server/simulation/prediction/inbox.h"
#include "server/simulation/prediction/predicted_world.h"
#include "server/simulation/prediction/smoother.h"
#include "server/simulation/prediction/wire.h"
#include "server/simulation/state_machine/simulation.h"
#include "taut/embed/checks.h"
#include "taut/embed/float_environment.h"

namespace taut {

struct Predictor::Impl {
  absl::Status Apply(const store::v1::Packet& packet) {
    const bool was_in_step = world.in_step();
    TAUT_ASSIGN_OR_RETURN(desynced, world.Apply(packet));
    if (packet.has_checksums()) inbox.SetDesynced(packet.number(), desynced);
    if (was_in_step && !world.in_step()) ++desyncs;
    if (packet.has_epoch()) ++restarts;
    corrected = true;
    return absl::OkStatus();
  }

  // Packets that come together share one resimulation.
  void Reconcile() {
    if (std::exchange(corrected, false)) smoother.Correct(world.Present().BodyStates());
  }

  prediction::Smoother smoother;
  prediction::PredictedWorld world;
  prediction::Inbox inbox;
  bool corrected = false;
  uint64_t desyncs = 0, restarts = 0;
};

absl::StatusOr<Predictor> Predictor::Create(const PredictorOptions& options) {
  TAUT_RETURN_IF_ERROR(CheckRange("smoothing_seconds", options.smoothing_seconds, 0, 10));
  TAUT_RETURN_IF_ERROR(CheckRange("snap_distance", options.snap_distance, 0, 1e7));
  return Predictor(std::make_unique<Impl>(
      Impl{prediction::Smoother(options.smoothing_seconds, options.snap_distance)}));
}

Predictor::Predictor(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Predictor::Predictor(Predictor&&) noexcept = default;
Predictor& Predictor::operator=(Predictor&&) noexcept = default;
Predictor::~Predictor() = default;

absl::Status Predictor::Preload(const v1::Scene& scene) {
  const StandardFloatEnvironment environment;
  TAUT_RETURN_IF_ERROR(simulation::CheckKnownFields(scene));
  return impl_->world.shapes().Preload(scene);
}

std::string Predictor::Join() {
  impl_->inbox.AskForRestart();
  return TakeFeedback();
}

absl::Status Predictor::Receive(absl::string_view packet) {
  const StandardFloatEnvironment environment;
  return impl_->inbox.Receive(packet,
                              [&](const store::v1::Packet& next) { return impl_->Apply(next); });
}

std::string Predictor::TakeFeedback() {
  std::optional<store::v1::Feedback> feedback = impl_->inbox.TakeFeedback();
  if (!feedback) return {};
  if (feedback->restart()) impl_->world.shapes().ListContents(*feedback->mutable_contents());
  return prediction::Seal(*feedback);
}

absl::StatusOr<uint64_t> Predictor::Step(const v1::Batch& input) {
  const StandardFloatEnvironment environment;
  TAUT_RETURN_IF_ERROR(simulation::CheckKnownFields(input));
  impl_->Reconcile();
  const uint64_t tick = impl_->world.tick();
  TAUT_RETURN_IF_ERROR(impl_->world.Step(input));
  const World& present = impl_->world.Present();
  impl_->smoother.Advance(present.BodyStates(),
                          static_cast<float>(1 / present.settings().tick_rate));
  return tick;
}

std::vector<BodyState> Predictor::SmoothedBodies(float fraction) {
  const StandardFloatEnvironment environment;
  impl_->Reconcile();
  return impl_->smoother.Bodies(fraction >= 0 ? Min(fraction, 1) : 0);
}

const World& Predictor::world() {
  const StandardFloatEnvironment environment;
  impl_->Reconcile();
  return impl_->world.Present();
}

absl::StatusOr<LocalWorld> Predictor::Snapshot() {
  const StandardFloatEnvironment environment;
  impl_->Reconcile();
  auto opened = simulation::Simulation::Open({.present = impl_->world.SavePresent()});
  TAUT_RETURN_IF_ERROR(opened.status());
  return LocalWorld::Hold(*std::move(opened));
}

PredictorStatus Predictor::status() const {
  const prediction::PredictedWorld& world = impl_->world;
  return {.ready = world.ready(),
          .in_step = world.in_step(),
          .tick = world.tick(),
          .server_tick = world.server_tick(),
          .confirmed_tick = world.confirmed_tick(),
          .confirmed_hash = world.confirmed_hash(),
          .desyncs = impl_->desyncs,
          .restarts = impl_->restarts};
}

absl::Status Predictor::InjectDesync(const v1::Batch& batch) {
  const StandardFloatEnvironment environment;
  TAUT_RETURN_IF_ERROR(simulation::CheckKnownFields(batch));
  impl_->corrected = true;
  return impl_->world.EditConfirmed(batch);
}

}  // namespace taut
