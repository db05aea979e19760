#include <cmath>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "server/simulation/prediction/wire.h"
#include "tests/fuzz/promises.h"
#include "tests/fuzz/small_scenes.h"
#include "tests/fuzz/targets.h"
#include "tests/history/seat.h"

namespace taut::fuzz {
namespace {

using simulation::Simulation;

constexpr uint32_t kHistoryTicks = 16, kDelayTicks = 2;

// All but a few changes keep the checksum right.
void MutateSealed(std::string& bytes, google::protobuf::Message&& message, Mutator& mutator) {
  if (mutator.OneIn(50) ||
      !prediction::Unseal("", bytes, std::numeric_limits<size_t>::max(), message).ok())
    return mutator.MutateBytes(bytes);
  mutator.Mutate(message);
  bytes = prediction::Seal(message);
}

std::string& AnyOf(google::protobuf::RepeatedPtrField<std::string>& list, Mutator& mutator) {
  return list.empty() ? *list.Add() : list[static_cast<int>(mutator.Below(list.size()))];
}

void PushBodyTwo(Simulation& simulation, int ticks) {
  simulation::Report report;
  for (int i = 0; i < ticks; ++i) {
    simulation.Apply(test::BatchOf({"apply_force { id: 2 force { x: 1 } }"}));
    simulation.Step(report);
  }
}

test::Seat SeatAtBodyTwo() {
  test::Seat seat(2, 100);
  seat.request.set_delay_ticks(kDelayTicks);
  seat.request.set_kept_packets(2);
  return seat;
}

bool RunPackets(const std::string& input, bool thorough) {
  v1::PlayerUpdate update;
  if (!update.ParseFromString(input)) return false;
  Predictor predictor = Predictor::Create().value();
  bool accepted = true;
  for (const std::string& packet : update.packets()) accepted &= predictor.Receive(packet).ok();
  predictor.TakeFeedback();
  if (!thorough || !predictor.status().ready) return accepted;
  predictor.Step().IgnoreError();
  for (const BodyState& body : predictor.SmoothedBodies(0.5F)) {
    Require(std::isfinite(body.position.x + body.position.y + body.position.z),
            "every body has a place");
  }
  LocalWorld copy = Require(predictor.Snapshot(), "the prediction can be copied");
  Require(LocalWorld::Load(Require(copy.Save(), "it saves")), "its save loads");
  return accepted;
}

void MutatePackets(std::string& input, const std::string& /*donor*/, Mutator& mutator) {
  v1::PlayerUpdate update;
  if (!update.ParseFromString(input)) update.Clear();
  MutateSealed(AnyOf(*update.mutable_packets(), mutator), store::v1::Packet(), mutator);
  input = update.SerializeAsString();
}

std::vector<std::string> PacketSeeds() {
  std::vector<std::string> seeds;
  for (const v1::Scene& scene : SmallScenes()) {
    Simulation simulation = Simulation::Create(scene, 0, std::nullopt, {}, kHistoryTicks).value();
    test::Seat seat = SeatAtBodyTwo();
    v1::PlayerUpdate all;
    for (const int ticks : {6, 1}) {
      PushBodyTwo(simulation, ticks);
      all.mutable_packets()->MergeFrom(seat.Update(simulation).packets());
    }
    seeds.push_back(all.SerializeAsString());
  }
  return seeds;
}

// The world that every input is put to, and a request with the cursor of two ticks ago.
struct Served {
  Served()
      : simulation(
            Simulation::Create(SmallScenes()[0], 0, std::nullopt, {}, kHistoryTicks).value()) {
    test::Seat seat = SeatAtBodyTwo();
    for (const int ticks : {6, 8}) {
      PushBodyTwo(simulation, ticks);
      seat.Update(simulation);
    }
    PushBodyTwo(simulation, 2);
    request = seat.request;
  }

  Simulation simulation;
  v1::Player request;
};

Served& TheServed() {
  static Served served;
  return served;
}

bool RunFeedback(const std::string& input, bool /*thorough*/) {
  prediction::Players players;
  if (!players.Add()->ParseFromString(input)) return false;
  Simulation& simulation = TheServed().simulation;
  const std::string version = simulation.version().SerializeAsString();
  const prediction::PlayerUpdates updates = prediction::UpdatePlayers(simulation, players);
  Require(updates.size() == 1, "each player has an update");
  Require(simulation.version().SerializeAsString() == version, "the world stays as it is");
  CheckState(simulation);
  return !updates[0].has_error();
}

void MutateFeedback(std::string& input, const std::string& /*donor*/, Mutator& mutator) {
  v1::Player player;
  if (!player.ParseFromString(input)) player.Clear();
  if (mutator.OneIn(3)) {
    mutator.Mutate(player);
  } else if (mutator.OneIn(2)) {
    MutateSealed(*player.mutable_cursor(), store::v1::Cursor(), mutator);
  } else {
    MutateSealed(AnyOf(*player.mutable_feedback(), mutator), store::v1::Feedback(), mutator);
  }
  input = player.SerializeAsString();
}

std::vector<std::string> FeedbackSeeds() {
  std::vector<std::string> seeds;
  for (const char* text : {"restart: true", "number: 2 missing: 1", "number: 2 desynced: 2"}) {
    v1::Player player = TheServed().request;
    player.add_feedback(prediction::Seal(test::Parse<store::v1::Feedback>(text)));
    seeds.push_back(player.SerializeAsString());
  }
  return seeds;
}

}  // namespace

const Target kPackets = {"packets", RunPackets, MutatePackets, PacketSeeds};
const Target kFeedback = {"feedback", RunFeedback, MutateFeedback, FeedbackSeeds};

}  // namespace taut::fuzz
