// Kills a real tautd at random moments. The seed fixes the requests, and the delays of the kills.
#include <chrono>
#include <deque>
#include <map>
#include <random>
#include <thread>

#include "server/simulation/save/save_file.h"
#include "server/simulation/state_machine/simulation.h"
#include "tests/storage/fixture.h"
#include "tests/support/levels.h"

namespace taut::test {
namespace {

using client::PrivateServer;
using simulation::Simulation;

constexpr uint32_t kHistoryTicks = 16;
constexpr uint32_t kSpareShape = 9;

v1::Scene Arena() {
  v1::Scene scene = SmallScene();
  (*scene.add_shapes() = GroundMesh(2)).set_id(kSpareShape);
  return scene;
}

std::jthread KillSoon(pid_t pid, std::mt19937& random) {
  return std::jthread([pid, delay = std::chrono::microseconds(random() % 60'000)] {
    std::this_thread::sleep_for(delay);
    kill(pid, SIGKILL);
  });
}

template <typename Sources>
std::string Text(const Sources& sources) {
  std::string text;
  for (const v1::Source& source : sources) text += source.ShortDebugString() + "\n";
  return text;
}

// A client that predicts the world, and keeps each request until it is durable.
class Player {
 public:
  Player() {
    local_.KeepJournal(true);
    versions_[0] = WithoutEpoch(local_.version());
  }

  // False once the server is gone.
  bool Play(const client::Client& client) {
    Sent& sent = unconfirmed_.emplace_back(Sent{.request = Invent()});
    Predict(sent);
    const absl::StatusOr<v1::StepResponse> reply = client.Call(sent.request);
    if (absl::IsUnavailable(reply.status())) return false;
    Confirm(sent, Must(reply));
    std::erase_if(unconfirmed_, [&](const Sent& old) { return old.after <= durable_; });
    return true;
  }

  // Checks what a restarted server has, and sends what it may lack.
  void Resume(const client::Client& client) {
    const v1::World world = Must(client.GetWorld("w"));
    const uint64_t revision = world.version().revision();
    ASSERT_GE(revision, durable_);
    ASSERT_EQ(WithoutEpoch(world.version()), versions_.at(revision));
    EXPECT_EQ(world.durable_revision(), revision);
    const auto listed = Must(client.Call(Parse<v1::ListSourcesRequest>("world: 'w'")));
    EXPECT_EQ(Text(listed.sources()), sources_.lower_bound(revision)->second);

    for (Sent& sent : std::exchange(unconfirmed_, {})) {
      // It is safe to repeat the latest request, unless that is a rewind.
      const bool is_latest = sent.after == local_.version().revision();
      if (sent.after <= revision && (!is_latest || sent.request.has_rewind())) continue;
      sent.request.set_reply_before_durable(false);
      const v1::StepResponse reply = Must(client.Call(sent.request));
      for (const v1::BatchResult& result : reply.results()) {
        EXPECT_EQ(result.repeated_request(), revision > sent.before);
      }
      Confirm(sent, reply);
    }
  }

  uint64_t durable() const { return durable_; }

 private:
  struct Sent {
    v1::StepRequest request;
    uint64_t before = 0, after = 0;  // revisions
  };

  uint32_t Below(uint64_t bound) { return random_() % bound; }

  v1::StepRequest Invent() {
    v1::StepRequest request;
    request.set_world("w");
    request.set_reply_before_durable(Below(4) == 0);
    const uint64_t tick = local_.version().tick();
    const uint64_t past = tick - Below(tick - local_.oldest_tick() + 1);
    if (Below(12) == 0) {
      request.mutable_rewind()->set_tick(past);
      request.mutable_rewind()->set_keep_stamped(Below(2) == 0);
      return request;
    }
    for (uint32_t count = 1 + Below(3); count > 0; --count) {
      v1::Batch& batch = *request.add_batches() = InventBatch();
      batch.set_request_id(absl::StrCat("request ", ++sequence_));
      batch.set_source(absl::StrCat("player ", Below(3)));
      batch.set_sequence(sequence_);
      const bool pushes = batch.commands_size() > 0 && batch.commands(0).has_apply_impulse();
      if (pushes && Below(3) > 0) batch.set_tick(Below(2) == 0 ? past : tick + Below(5));
    }
    request.set_until_tick(tick + (Below(30) == 0 ? 700 : Below(4)));
    return request;
  }

  v1::Batch InventBatch() {
    const uint32_t kind = Below(100);
    if (kind < 5) return {};
    if (kind < 8) {
      return BatchOf({absl::StrCat("create_body { shape: 3 position { x: ", Below(40),
                                   " y: 1 z: ", 5 + Below(40), " } }")});
    }
    if (kind < 16) {
      v1::Batch batch;
      v1::Shape& shape = *batch.add_commands()->mutable_update_shape() =
          kind == 8 ? GroundField(300, Below(3)) : GroundMesh(2, Below(9));
      shape.set_id(kSpareShape);
      return batch;
    }
    return BatchOf({absl::StrCat("apply_impulse { id: ", 2 + Below(2), " impulse { y: 0.",
                                 Below(100), " } }")});
  }

  void Predict(Sent& sent) {
    sent.before = local_.version().revision();
    sources_[sent.before] = Text(local_.sources());
    const v1::StepRequest& request = sent.request;
    if (request.has_rewind()) Must(local_.Rewind(request.rewind()));
    for (const bool stamped : {true, false}) {
      for (const v1::Batch& batch : request.batches()) {
        if (batch.has_tick() == stamped) Must(client::StatusOf(local_.Apply(batch)));
      }
    }
    simulation::Report report;
    while (local_.version().tick() < request.until_tick()) local_.Step(report);
    local_.Flush(report);
    sent.after = local_.version().revision();
    sources_[sent.after] = Text(local_.sources());
    for (const auto& [entry, uploads, refused] : local_.TakeJournal()) {
      versions_[entry.revision()] = {entry.revision(), entry.tick(), entry.hash()};
    }
  }

  void Confirm(const Sent& sent, const v1::StepResponse& reply) {
    ASSERT_EQ(WithoutEpoch(reply.version()), versions_.at(sent.after));
    EXPECT_GE(reply.durable_revision(),
              sent.request.reply_before_durable() ? durable_ : sent.after);
    durable_ = reply.durable_revision();
  }

  std::mt19937 random_{1};
  Simulation local_ = Must(Simulation::Create(Arena(), 0, std::nullopt, {}, kHistoryTicks));
  std::map<uint64_t, std::tuple<uint64_t, uint64_t, uint64_t>> versions_;  // by revision
  std::map<uint64_t, std::string> sources_;  // at the revisions that end a request
  std::deque<Sent> unconfirmed_;
  uint64_t sequence_ = 0;
  uint64_t durable_ = 0;
};

TEST(KillTest, FiftyKillsLoseNothingThatWasAcknowledged) {
  const ScratchDirectory data;
  std::mt19937 random(2);
  Player player;
  for (int kills = 0; kills <= 50 && !HasFailure(); ++kills) {
    SCOPED_TRACE(absl::StrCat("after ", kills, " kills"));
    PrivateServer server = Must(PrivateServer::Start({.threads = 2, .data_dir = data.path()}));
    const client::Client client = Connect(server.address());
    if (kills == 0) {
      Must(client.CreateWorld("w", Arena(), v1::CLOCK_MANUAL, kHistoryTicks));
    } else {
      player.Resume(client);
    }
    ASSERT_TRUE(player.Play(client));
    const std::jthread killer = KillSoon(server.pid(), random);
    while (!HasFailure() && player.Play(client)) {
    }
  }
  EXPECT_GT(player.durable(), 50U);
}

// The world is known by its tick, which rises with each step and each replacement.
TEST(KillTest, AKillLeavesTheOldWorldOrTheNewOne) {
  constexpr int64_t kAbsent = -1;
  const ScratchDirectory data;
  std::mt19937 random(3);
  Simulation local = Must(Simulation::Create(SmallScene()));
  simulation::Report report;
  int64_t acknowledged = kAbsent;
  int64_t attempted = kAbsent;
  for (int kills = 0; kills <= 20; ++kills) {
    PrivateServer server = Must(PrivateServer::Start({.threads = 2, .data_dir = data.path()}));
    const client::Client client = Connect(server.address());
    const absl::StatusOr<v1::World> world = client.GetWorld("w");
    const int64_t found = absl::IsNotFound(world.status())
                              ? kAbsent
                              : static_cast<int64_t>(Must(world).version().tick());
    ASSERT_THAT(found, testing::AnyOf(acknowledged, attempted));
    attempted = found;

    const std::jthread killer = KillSoon(server.pid(), random);
    absl::Status status;
    while (status.ok()) {
      acknowledged = attempted;
      const uint32_t action = acknowledged == kAbsent ? 0 : random() % 4;
      local.Step(report);
      local.Step(report);
      if (action < 2) {
        attempted = local.version().tick();
        status = client.LoadWorld("w", Must(save::Save(local)), v1::CLOCK_MANUAL, true).status();
      } else if (action == 2) {
        ++attempted;
        status = client.Step("w", 1).status();
      } else {
        attempted = kAbsent;
        status = client.DeleteWorld("w");
      }
    }
    ASSERT_EQ(status.code(), Code::kUnavailable) << status;
  }
}

}  // namespace
}  // namespace taut::test
