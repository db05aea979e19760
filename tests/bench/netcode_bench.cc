// What late input costs a server, against the same input on time. The worlds take turns on one
// thread, so that a change in the machine's speed touches all alike.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <functional>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/simulation/changes/encode_changes.h"
#include "server/simulation/reads/queries.h"
#include "server/simulation/state_machine/simulation.h"
#include "tests/bench/match.h"
#include "tests/bench/timing.h"
#include "tests/history/seat.h"
#include "tests/solver/support/threads.h"
#include "tests/support/messages.h"

namespace taut::test {
namespace {

using simulation::Report;
using simulation::Resimulation;
using simulation::Simulation;

constexpr uint32_t kHistoryTicks = 60, kWarmTicks = 60;

// A world under a server's limits.
struct Hosted {
  Hosted(const v1::Scene& scene, Resimulation resimulation)
      : sim(Must(Simulation::Create(scene, 0, {}, {}, kHistoryTicks))) {
    sim.SetAdmission(simulation::Admission({}));
    sim.timeline().SetResimulation(resimulation);
  }

  v1::StepResponse Step(const v1::StepRequest& request) {
    v1::StepResponse reply;
    const double ms = testing::Milliseconds([&] {
      for (const bool stamped : {true, false}) {
        for (const v1::Batch& batch : request.batches()) {
          if (batch.has_tick() == stamped) *reply.add_results() = sim.Apply(batch);
        }
      }
      Must(sim.CheckTick());
      simulation::WorkGuard guard(*sim.admission(), simulation::WorkGuard::kInATick);
      Must(sim.TryStep(report, guard));
      *reply.mutable_changes() = simulation::Encode(simulation::ListsOf(report));
      *reply.mutable_answers() = simulation::Answer(sim, request.queries());
    });
    if (sim.version().tick() > kWarmTicks) total_ms += ms;
    return reply;
  }

  Simulation sim;
  Report report;
  double total_ms = 0;
};

struct Game {
  const char* name;
  v1::Scene scene;
  uint32_t ticks;
  uint32_t least_late, most_late;
  // Its stamped batches are the players'.
  std::function<v1::StepRequest(uint32_t tick)> next;
  std::function<void(const v1::StepResponse&)> observe = [](const v1::StepResponse&) {};
};

// One tick's request, as it comes on time and as it comes late.
struct Turn {
  v1::StepRequest on_time, late;
};

std::vector<Turn> Play(const Game& game) {
  Hosted world(game.scene, Resimulation::kCheapest);
  std::vector<Turn> turns;
  std::multimap<uint32_t, v1::Batch> in_flight;
  std::mt19937 random(1);
  for (uint32_t tick = 0; tick < game.ticks; ++tick) {
    const v1::StepRequest request = game.next(tick);
    game.observe(world.Step(request));
    v1::StepRequest& late = turns.emplace_back(Turn{request, request}).late;
    late.clear_batches();
    for (const v1::Batch& batch : request.batches()) {
      const uint32_t delay = game.least_late + random() % (game.most_late - game.least_late + 1);
      in_flight.emplace(batch.has_tick() ? std::min(tick + delay, game.ticks - 1) : tick, batch);
    }
    while (!in_flight.empty() && in_flight.begin()->first == tick)
      *late.add_batches() = in_flight.extract(in_flight.begin()).mapped();
  }
  return turns;
}

// Only two worlds take turns, since a third would empty the caches of both.
void Compare(const Game& game) {
  const std::vector<Turn> turns = Play(game);
  std::printf("%s\n", game.name);
  for (const Resimulation resimulation : {Resimulation::kCheapest, Resimulation::kWhole}) {
    Hosted on_time(game.scene, resimulation), late(game.scene, resimulation);
    for (const Turn& turn : turns) {
      on_time.Step(turn.on_time);
      late.Step(turn.late);
    }
    const simulation::CorrectionCounts counts = late.sim.timeline().corrections();
    const bool same = late.sim.version().hash() == on_time.sim.version().hash();
    std::printf(
        "  on time %.3f ms a tick; late %.2fx, with %d partial corrections of %.0f bodies each and "
        "%d whole; %s\n",
        on_time.total_ms / (game.ticks - kWarmTicks), late.total_ms / on_time.total_ms,
        static_cast<int>(counts.partial),
        static_cast<double>(counts.partial_bodies) / std::max<double>(counts.partial, 1),
        static_cast<int>(counts.whole), same ? "the same hash" : "DIFFERENT HASHES");
  }
}

v1::Batch InputOf(uint32_t tick, uint32_t player, const v1::Command& command) {
  v1::Batch batch;
  batch.set_tick(tick);
  batch.set_source(absl::StrCat("player-", player));
  batch.set_sequence(tick);
  *batch.add_commands() = command;
  return batch;
}

v1::Command RunInACircle(uint32_t tick, uint32_t body) {
  v1::Command command;
  v1::CharacterInput& input = *command.mutable_set_character_input();
  input.set_id(body);
  input.mutable_velocity()->set_x(5 * std::cos(0.05 * tick + body));
  input.mutable_velocity()->set_z(5 * std::sin(0.05 * tick + body));
  return command;
}

// Shape 2 is a crate, and shape 3 a player's capsule.
v1::Scene Field() {
  return Parse<v1::Scene>(R"(
      settings { allow_sleep: false }
      shapes { id: 1 box { half_extents { x: 200 y: 1 z: 200 } } }
      shapes { id: 2 box { half_extents { x: 0.4 y: 0.4 z: 0.4 } } }
      shapes { id: 3 capsule { radius: 0.3 half_height: 0.6 } }
      bodies { id: 1 shape: 1 motion: MOTION_STATIC position { y: -1 } })");
}

v1::Body& AddBody(v1::Scene& scene, uint32_t shape, double x, double y, double z) {
  v1::Body& body = *scene.add_bodies();
  body.set_id(scene.bodies_size());
  body.set_shape(shape);
  body.set_mass(shape == 3 ? 80 : 10);
  if (shape == 3) body.mutable_character();
  body.mutable_position()->set_x(x);
  body.mutable_position()->set_y(y);
  body.mutable_position()->set_z(z);
  return body;
}

// Piles of 40 in rows of six. The player is body 2, and the first crate body 3.
v1::Scene Piles(double spacing_x, double spacing_z) {
  v1::Scene scene = Field();
  AddBody(scene, 3, -6, 0.9, 0);
  for (int pile = 0; pile < 24; ++pile) {
    for (int i = 0; i < 40; ++i) {
      const int row = pile / 6, deep = i / 4 % 2, high = i / 8;
      AddBody(scene, 2, spacing_x * (pile % 6) + 0.81 * (i % 4), 0.4 + 0.8 * high,
              spacing_z * row + 0.81 * deep);
    }
  }
  return scene;
}

void ComparePiles(const char* name, const v1::Scene& scene, bool pushes) {
  Compare({name, scene, 460, 8, 8, [&](uint32_t tick) {
             v1::StepRequest request;
             *request.add_batches() =
                 InputOf(tick, 0,
                         pushes ? Parse<v1::Command>("apply_impulse { id: 35 impulse { y: 1 } }")
                                : RunInACircle(tick, 2));
             return request;
           }});
}

void CompareMatch() {
  Match match;
  const auto next = [&](uint32_t tick) {
    v1::StepRequest request = match.NextRequest();
    auto& commands = *request.mutable_batches(0)->mutable_commands();
    for (uint32_t player = 0; player < Match::kPlayers; ++player)
      *request.add_batches() = InputOf(tick, player, commands[static_cast<int>(player)]);
    commands.DeleteSubrange(0, Match::kPlayers);
    return request;
  };
  Compare({"the match, with all 32 players 3 to 10 ticks late", Match::Scene(), 900, 3, 10, next,
           [&](const v1::StepResponse& reply) { match.Observe(reply); }});
}

// Sixteen players with analogue sticks, among 144 crates that never sleep. Each predicts all of it.
void MeasurePrediction() {
  constexpr uint32_t kPlayers = 16, kCrates = 144, kTicks = 600, kTicksPerPacket = 2;
  v1::Scene scene = Field();
  for (uint32_t i = 0; i < kPlayers + kCrates; ++i) {
    const bool player = i < kPlayers;
    const uint32_t side = player ? 4 : 12, place = player ? i : i - kPlayers, row = place / side;
    const double spacing = 30.0 / side, offset = player ? 1.25 : 0;
    AddBody(scene, player ? 3 : 2, offset + spacing * (place % side), 0.9, offset + spacing * row);
  }
  Hosted world(scene, Resimulation::kCheapest);
  std::vector<Seat> seats;
  seats.reserve(kPlayers);
  for (uint32_t i = 0; i < kPlayers; ++i) seats.emplace_back(2 + i, 100);
  std::multimap<uint32_t, v1::Batch> in_flight;
  std::mt19937 random(1);
  double server_ms = 0, client_ms = 0;
  size_t joining_bytes = 0;
  Seat& watched = seats[0];
  for (uint32_t tick = 0; tick < kWarmTicks + kTicks; ++tick) {
    if (tick == kWarmTicks) server_ms = client_ms = static_cast<double>(watched.bytes = 0);
    for (const Seat& seat : seats) {
      v1::Batch input = InputOf(tick, seat.body, RunInACircle(tick, seat.body));
      in_flight.emplace(tick + 3 + random() % 8, std::move(input));
    }
    v1::StepRequest request;
    while (in_flight.begin()->first == tick)
      *request.add_batches() = in_flight.extract(in_flight.begin()).mapped();
    world.Step(request);
    if (tick % kTicksPerPacket != 0) continue;
    prediction::Players players;
    for (const Seat& seat : seats) *players.Add() = seat.request;
    prediction::PlayerUpdates updates;
    server_ms +=
        testing::Milliseconds([&] { updates = prediction::UpdatePlayers(world.sim, players); });
    for (uint32_t i = 0; i < kPlayers; ++i) seats[i].Take(updates[static_cast<int>(i)]);
    client_ms += testing::Milliseconds([&] {
      for (const std::string& packet : updates[0].packets())
        Must(watched.predictor.Receive(packet));
      while (watched.predictor.status().ready && watched.predictor.status().tick < tick + 10)
        watched.Play({});
    });
    if (joining_bytes == 0) joining_bytes = watched.bytes;
  }
  std::printf(
      "predicting 160 awake bodies, with 16 players 3 to 10 ticks late and 30 packets a second\n"
      "  %.1f kB/s to a player, %.1f kB to join, %d desyncs\n"
      "  a tick takes %.3f ms, and the packets %.3f ms more; a predictor 10 ticks ahead %.3f ms\n",
      static_cast<double>(watched.bytes) * 60 / kTicks / 1000,
      static_cast<double>(joining_bytes) / 1000,
      static_cast<int>(watched.predictor.status().desyncs), world.total_ms / kTicks,
      server_ms / kTicks, client_ms / kTicks);

  const auto run = [&] {
    v1::StepRequest request;
    const auto tick = static_cast<uint32_t>(world.sim.version().tick());
    for (const Seat& seat : seats)
      *request.add_batches() = InputOf(tick, seat.body, RunInACircle(tick, seat.body));
    world.Step(request);
    return watched.Exchange(world.sim);
  };
  size_t least = SIZE_MAX, most = 0, total = 0, trips = 0;
  for (uint32_t id = 2; id < 2 + kPlayers + kCrates; ++id) {
    for (int i = 0; i < 8; ++i) run();
    Must(watched.predictor.InjectDesync(
        BatchOf({absl::StrCat("apply_impulse { id: ", id, " impulse { y: 50 } }")})));
    for (int i = 0; i < 4 && watched.predictor.status().in_step; ++i) run();
    size_t bytes = 0;
    for (; !watched.predictor.status().in_step; ++trips) bytes += run();
    least = std::min(least, bytes);
    most = std::max(most, bytes);
    total += bytes;
  }
  std::printf(
      "  healing each body in turn: %zu bytes on average, from %zu to %zu, in %zu exchanges for "
      "160\n",
      total / (kPlayers + kCrates), least, most, trips);
}

void Run(const std::string& only) {
  if (only.empty() || only == "piles") {
    ComparePiles("one player 8 ticks late, beside 24 piles of 40 boxes", Piles(8, 8), false);
    ComparePiles("the same, pushing a box in one pile", Piles(8, 8), true);
    ComparePiles("the same, where the piles touch", Piles(3.24, 1.62), true);
  }
  if (only.empty() || only == "match") CompareMatch();
  if (only.empty() || only == "prediction") MeasurePrediction();
}

}  // namespace
}  // namespace taut::test

int main(int argc, char** argv) try {
  const std::string only = argc > 1 ? argv[1] : "";
  taut::testing::WithThreads(1, [&] { taut::test::Run(only); });
} catch (const std::exception& error) {
  std::fprintf(stderr, "netcode_bench: %s\n", error.what());
  return 1;
}
