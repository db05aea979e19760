// Predictors against their world, over links that delay, reorder, repeat and lose messages, while
// players join, edits come late, and faults are injected.
#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "server/simulation/prediction/wire.h"
#include "tests/history/playground.h"
#include "tests/history/seat.h"
#include "tests/solver/support/seeds.h"

namespace taut::test {
namespace {

using simulation::Simulation;

template <typename Message>
class Link {
 public:
  void Send(uint64_t arrival, Message message) { on_the_way_.emplace(arrival, std::move(message)); }

  void Deliver(uint64_t now, auto receive) {
    while (!on_the_way_.empty() && on_the_way_.begin()->first <= now)
      receive(on_the_way_.extract(on_the_way_.begin()).mapped());
  }

 private:
  std::multimap<uint64_t, Message> on_the_way_;
};

struct Remote : Seat {
  explicit Remote(uint32_t cell) : Seat(Playground::CharacterOf(cell), 6), cell(cell) {}

  uint32_t cell;
  Link<std::string> packets, feedback;
  Link<v1::Batch> inputs;
  std::multimap<uint64_t, uint64_t> hashes;  // that the world gave, by tick
  bool faulty = false;
};

class NetworkTest : public testing::TestWithParam<int> {
 protected:
  uint64_t now() const { return sim_.version().tick(); }
  bool OneIn(uint32_t count) { return rough_ && random_.Below(count) == 0; }

  template <typename Message>
  void Send(Link<Message>& link, const Message& message) {
    for (int copies = OneIn(10) ? 0 : OneIn(20) ? 2 : 1; copies > 0; --copies)
      link.Send(clock_ + (rough_ ? 2 + random_.Below(OneIn(10) ? 16 : 4) : 0), message);
  }

  void Join(size_t place) {
    Remote& remote = remotes_[place] = Remote(7 + 7 * place);
    remote.request.set_delay_ticks(std::array{10, 0, 14}[random_.Below(3)]);
    remote.request.set_kept_packets(32 * random_.Below(2));
    remote.request.mutable_interest()->set_margin(random_.Below(2));
    if (random_.Below(2) == 0) Must(remote.predictor.Preload(Playground::Scene()));
    Send(remote.feedback, remote.predictor.Join());
  }

  // The bodies that are out of step, and the edits that came before.
  std::string Explain(uint64_t tick, const std::string& bytes) {
    store::v1::Feedback feedback;
    prediction::Unseal("", bytes, bytes.size(), feedback).IgnoreError();
    std::string text = absl::StrJoin(Must(prediction::ReadIds("", feedback.desynced())), " ");
    for (const simulation::BatchPtr& batch : sim_.timeline().input_buffer().List(false)) {
      const v1::Batch parsed = batch->Parse();
      const bool walks =
          parsed.commands_size() == 1 && parsed.commands(0).has_set_character_input();
      if (batch->tick < tick && batch->tick + 12 >= tick && !walks)
        absl::StrAppend(&text, "\n", batch->tick, ": ", parsed.ShortDebugString());
    }
    return absl::StrCat("at tick ", tick, ", bodies ", text);
  }

  void RunPlayer(Remote& remote) {
    Predictor& predictor = remote.predictor;
    remote.packets.Deliver(clock_, [&](const std::string& packet) {
      // A whole state may take the place of a lost packet that had a shape.
      const absl::Status status = predictor.Receive(packet);
      if (!remote.faulty && FieldOf(status).find("shapes") == std::string::npos) {
        EXPECT_EQ(status, absl::OkStatus());
      }
    });
    const std::string bytes = predictor.TakeFeedback();
    if (!bytes.empty()) Send(remote.feedback, bytes);
    const PredictorStatus status = predictor.status();
    if (!status.ready) return;
    ASSERT_TRUE(remote.faulty || status.desyncs == 0) << Explain(status.confirmed_tick, bytes);
    if (status.in_step) {
      const auto [first, last] = remote.hashes.equal_range(status.confirmed_tick);
      ASSERT_TRUE(std::any_of(first, last,
                              [&](auto sent) { return sent.second == status.confirmed_hash; }));
      ++checks_;
    }
    if (!rough_ || status.tick > now() + 4) return;
    Send(remote.inputs,
         remote.Play(OneIn(10) ? random_.Next(/*for_stamp=*/true) : random_.Walk(remote.cell)));
    if (&remote == remotes_.data() && OneIn(30)) Inject(remote);
  }

  void Inject(Remote& remote) {
    const std::vector<BodyId> ids = remote.predictor.world().BodyIds();
    if (ids.empty()) return;
    const BodyId id = ids[random_.Below(ids.size())];
    const std::array faults = {absl::StrCat("apply_impulse { id: ", id, " impulse { y: 9 } }"),
                               absl::StrCat("update_body { body { id: ", id, " friction: 2 } }"),
                               absl::StrCat("delete_body { id: ", id, " }")};
    remote.faulty |= remote.predictor.InjectDesync(BatchOf({faults[random_.Below(3)]})).ok();
  }

  void Edit() {
    if (OneIn(3)) sim_.Apply(random_.Next(/*for_stamp=*/false));
    if (OneIn(4)) {
      v1::Batch batch = random_.Next(/*for_stamp=*/true);
      batch.set_tick(now() + 3 - random_.Below(20));
      batch.set_source("script");
      sim_.Apply(batch);
    }
    if (OneIn(300)) {
      v1::Rewind rewind;
      rewind.set_tick(std::max(sim_.oldest_tick(), now() - std::min<uint64_t>(now(), 10)));
      Must(sim_.Rewind(rewind, sim_.version().epoch() + 1));
    }
  }

  void RunServer() {
    prediction::Players players;
    for (Remote& remote : remotes_) {
      remote.inputs.Deliver(clock_, [&](const v1::Batch& batch) { sim_.Apply(batch); });
      remote.feedback.Deliver(
          clock_, [&](const std::string& bytes) { remote.request.add_feedback(bytes); });
      *players.Add() = remote.request;
    }
    Edit();
    sim_.Step(report_);
    if (OneIn(2)) return;
    const v1::Version before = sim_.version();
    const prediction::PlayerUpdates updates = prediction::UpdatePlayers(sim_, players);
    ASSERT_EQ(sim_.version().SerializeAsString(), before.SerializeAsString());
    for (size_t i = 0; i < remotes_.size(); ++i) {
      const v1::PlayerUpdate update = remotes_[i].Take(updates[static_cast<int>(i)]);
      ASSERT_EQ(update.error().message(), "");
      remotes_[i].hashes.emplace(update.confirmed_tick(), update.confirmed_hash());
      for (const std::string& packet : update.packets()) Send(remotes_[i].packets, packet);
    }
  }

  void Run(int ticks) {
    for (int i = 0; i < ticks && !HasFailure(); ++i, ++clock_) {
      SCOPED_TRACE(absl::StrCat("tick ", now()));
      if (OneIn(150)) Join(random_.Below(remotes_.size()));
      RunServer();
      for (Remote& remote : remotes_) RunPlayer(remote);
    }
  }

  Playground random_{static_cast<uint32_t>(GetParam())};
  Simulation sim_ = Must(Simulation::Create(Playground::Scene(), 1, {}, {}, 40));
  simulation::Report report_;
  std::array<Remote, 3> remotes_ = {Remote(0), Remote(0), Remote(0)};
  uint64_t clock_ = 0;
  bool rough_ = true;
  int checks_ = 0;
};

TEST_P(NetworkTest, PredictorsKeepTheWorldsBits) {
  for (size_t place = 0; place < remotes_.size(); ++place) Join(place);
  Run(250);
  ASSERT_GT(checks_, 300);
  rough_ = false;
  Run(60);
  if (HasFailure()) return;
  // With nothing left on the way, the prediction is the world's present, whatever the hashes say.
  for (Remote& remote : remotes_) {
    EXPECT_TRUE(remote.predictor.status().in_step);
    const World& predicted = remote.predictor.world();
    ASSERT_EQ(predicted.tick(), now());
    EXPECT_EQ(predicted.GetBody(remote.body).ok(), sim_.world().GetBody(remote.body).ok());
    for (const BodyState& body : predicted.BodyStates())
      EXPECT_TRUE(body == Must(sim_.world().GetBody(body.id)).state) << "body " << body.id;
  }
}

INSTANTIATE_TEST_SUITE_P(Seed, NetworkTest, testing::Range(0, SeedCount()));

}  // namespace
}  // namespace taut::test
