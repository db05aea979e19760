// A game client that simulates ahead of what it has heard. It loads the server's save, applies its
// own input at once, and guesses the other player's. The real input comes 8 ticks late and replaces
// the guess, after which the client has the server's bits again.
//
//   prediction [ADDRESS]     with no address, it starts a private server
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "taut/client/client.h"
#include "taut/client/private_server.h"
#include "taut/client/scene_file.h"
#include "taut/local_world.h"

namespace {

namespace v1 = taut::v1;
using taut::LocalWorld;

constexpr char kWorld[] = "prediction";
constexpr char kScene[] = R"({
  "shapes": [{"id": 1, "box": {"half_extents": {"x": 50, "y": 0.5, "z": 50}}},
             {"id": 2, "sphere": {"radius": 0.5}}],
  "bodies": [{"id": 1, "shape": 2, "mass": 1, "position": {"x": -2, "y": 1}},
             {"id": 2, "shape": 2, "mass": 1, "position": {"x": 2, "y": 1, "z": 0.3}},
             {"id": 3, "shape": 1, "motion": "MOTION_STATIC", "position": {"y": -0.5}}]})";
constexpr uint32_t kMe = 1, kOther = 2;
constexpr uint32_t kHistoryTicks = 60;
constexpr uint64_t kJoinTick = 20, kLastTick = 140, kDelayTicks = 8;

// A player's input for a tick. One with the same tick, source and sequence replaces another.
v1::Batch Input(uint32_t player, uint64_t tick, double push) {
  v1::Batch batch;
  batch.set_tick(tick);
  batch.set_source("player " + std::to_string(player));
  batch.set_sequence(tick);
  v1::ApplyImpulse& impulse = *batch.add_commands()->mutable_apply_impulse();
  impulse.set_id(player);
  impulse.mutable_impulse()->set_x(push);
  return batch;
}

// The other player's stick. The server gets it on time.
double OtherPush(uint64_t tick) { return tick < 70 ? -0.1 : 0.05; }

// Runs one tick. The other player is taken to hold the stick where it was last heard to be.
absl::StatusOr<v1::Changes> Predict(LocalWorld& local, const v1::Batch& mine) {
  const uint64_t now = local.version().tick();
  const uint64_t heard = now < kJoinTick + kDelayTicks ? kJoinTick : now - kDelayTicks;
  absl::Status status = taut::client::StatusOf(local.Apply(mine));
  // Those that the simulation has already cost nothing. Any others share one correction.
  for (uint64_t tick = heard; tick <= now; ++tick) {
    status.Update(taut::client::StatusOf(local.Apply(Input(kOther, tick, OtherPush(heard)))));
  }
  if (!status.ok()) return status;
  return local.Step();
}

absl::Status Play(const taut::client::Client& client) {
  if (const auto stepped = client.Step(kWorld, kJoinTick); !stepped.ok()) return stepped.status();
  const absl::StatusOr<v1::SaveWorldResponse> save = client.SaveWorld(kWorld);
  if (!save.ok()) return save.status();
  absl::StatusOr<LocalWorld> local = LocalWorld::Load(save->data());
  if (!local.ok()) return local.status();

  taut::client::StepStream stream = client.OpenStepStream();
  bool agreed = false;
  for (uint64_t tick = kJoinTick; tick < kLastTick; ++tick) {
    const v1::Batch mine = Input(kMe, tick, 0.1);
    const absl::StatusOr<v1::Changes> changes = Predict(*local, mine);
    if (!changes.ok()) return changes.status();
    if (changes->has_correction()) {
      std::printf("tick %3" PRIu64 ": late input for tick %" PRIu64 " moved %d of the bodies\n",
                  tick + 1, changes->correction().tick(), changes->correction().bodies_size());
    }

    v1::StepRequest request;
    request.set_world(kWorld);
    *request.add_batches() = mine;
    *request.add_batches() = Input(kOther, tick, OtherPush(tick));
    request.set_ticks(1);
    const absl::StatusOr<v1::StepResponse> reply = stream.Step(request);
    if (!reply.ok()) return reply.status();

    const uint64_t hash = local->version().hash();
    const bool agrees = hash == reply->version().hash();
    if (agrees != agreed || tick + 1 == kLastTick) {
      std::printf("tick %3" PRIu64 ": hash %016" PRIx64 " %s\n", tick + 1, hash,
                  agrees ? "is the server's" : "is mispredicted");
    }
    agreed = agrees;
  }
  return agreed ? absl::OkStatus()
                : absl::DataLossError("is the server of another simulation version?");
}

absl::Status RunOn(const std::string& address) {
  const taut::client::Client client(address);
  const absl::StatusOr<v1::Scene> scene = taut::client::ParseScene(kScene);
  if (!scene.ok()) return scene.status();
  absl::Status status =
      client.CreateWorld(kWorld, *scene, v1::CLOCK_MANUAL, kHistoryTicks).status();
  if (!status.ok()) return status;
  status = Play(client);
  status.Update(client.DeleteWorld(kWorld));
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  absl::Status status;
  if (argc > 1) {
    status = RunOn(argv[1]);
  } else {
    const auto server = taut::client::PrivateServer::Start();
    status = server.ok() ? RunOn(server->address()) : server.status();
  }
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.ToString().c_str());
  return status.ok() ? EXIT_SUCCESS : EXIT_FAILURE;
}
