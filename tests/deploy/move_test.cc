// `taut move` between two real servers, with a fault or a rival at each of its calls.
#include <csignal>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "tests/deploy/relay.h"
#include "tests/e2e/server_fixture.h"

namespace taut::test {
namespace {

using Direction = Relay::Direction;
using testing::HasSubstr;

// A tautd with a data directory, which can be reached directly or through a relay.
class Host {
 public:
  explicit Host(const Relay::Filter& filter) : relay_(Path("relay"), Path("socket"), filter) {
    Start();
  }

  void Start(const std::vector<std::string>& flags = {}) {
    std::vector<std::string> words = {kTautd,       "--listen",    direct(),
                                      "--data-dir", Path("data"),  "--threads",
                                      "1",          "--log-level", "warn"};
    words.insert(words.end(), flags.begin(), flags.end());
    Kill();
    process_.emplace(words).ReadAddress();
  }
  void Kill() { process_.reset(); }
  bool alive() const { return process_.has_value(); }

  std::string direct() const { return "unix:" + Path("socket"); }
  std::string relayed() const { return "unix:" + Path("relay"); }
  client::Client client() const { return Connect(direct()); }

  std::optional<v1::World> Find() const {
    absl::StatusOr<v1::World> world = client().GetWorld("w");
    if (absl::IsNotFound(world.status())) return std::nullopt;
    return Must(std::move(world));
  }
  bool Runs() const {
    const std::optional<v1::World> world = Find();
    return world && world->hold().empty();
  }
  bool Holds(const char* stage) const {
    return absl::StartsWith(Find().value_or(v1::World()).hold(), stage);
  }

 private:
  std::string Path(const char* name) const { return directory_.path() / name; }

  ScratchDirectory directory_;
  Relay relay_;
  std::optional<Process> process_;
};

class MoveTest : public testing::Test {
 protected:
  void SetUp() override { Create(); }

  void Create() {
    Must(source_.client().CreateWorld("w", SmallScene(), v1::CLOCK_MANUAL, /*history_ticks=*/8));
    version_ = Must(source_.client().Step("w", 20)).version();
  }

  static Exit Move(const std::string& from, const std::string& to) {
    return RunToEnd({kTaut, "move", "w", "--server", from, "--to", to});
  }
  Exit Move() { return Move(source_.relayed(), target_.relayed()); }

  static Exit Release(const Host& host, const char* flag = nullptr) {
    std::vector<std::string> words = {kTaut, "release", "w", "--server", host.direct()};
    if (flag != nullptr) words.emplace_back(flag);
    return RunToEnd(words);
  }

  // Moves, and asks `filter` at each request and reply whether the connection stays.
  Exit MoveThrough(const Relay::Filter& filter) {
    std::unique_lock lock(mutex_);
    filter_ = filter;
    Process mover({kTaut, "move", "w", "--server", source_.relayed(), "--to", target_.relayed()});
    mover_pid_ = mover.pid();
    lock.unlock();
    Exit exit = mover.Wait();
    lock.lock();
    filter_ = nullptr;
    return exit;
  }

  // As a filter, it also cuts the connection.
  bool KillMover() const {
    kill(mover_pid_, SIGKILL);
    return false;
  }

  void CutAfterCommit() {
    const Exit exit = MoveThrough([&](Direction) { return !source_.Holds("left") || KillMover(); });
    ASSERT_EQ(exit.status, 128 + SIGKILL);
  }

  // Moves again and again, with `fault` at a later call each time. It returns whether the
  // connection stays. After each, the world is whole, and one more move finishes the job.
  void AtEveryCall(
      Direction when, const std::function<bool()>& fault,
      const std::function<void()>& check = [] {}) {
    for (int chosen = 0;; ++chosen) {
      SCOPED_TRACE(absl::StrCat("call ", chosen));
      int calls = 0;
      const Exit exit =
          MoveThrough([&](Direction now) { return now != when || calls++ != chosen || fault(); });
      if (calls <= chosen) {
        EXPECT_EQ(exit.status, 0) << exit.err;
        EXPECT_GE(calls, 6);
        return;
      }
      for (Host* host : {&source_, &target_}) {
        if (!host->alive()) host->Start();
      }
      ASSERT_FALSE(source_.Runs() && target_.Runs());
      check();
      const Exit again = Move();
      ASSERT_EQ(again.status, 0) << again.err;
      ExpectMoved();
      ASSERT_EQ(target_.client().DeleteWorld("w"), absl::OkStatus());
      Create();
    }
  }

  void ExpectOnlyOn(const Host& host, const Host& other) const {
    EXPECT_FALSE(other.Find().has_value());
    const v1::World world = host.Find().value();
    EXPECT_EQ(world.hold(), "");
    EXPECT_EQ(world.version().tick(), version_.tick());
    EXPECT_EQ(world.version().hash(), version_.hash());
  }
  void ExpectMoved() const { ExpectOnlyOn(target_, source_); }

  static void ExpectRefusal(const Exit& exit, const std::string& words) {
    EXPECT_EQ(exit.status, 1);
    EXPECT_THAT(exit.err, HasSubstr(words));
  }

  std::mutex mutex_;
  Relay::Filter filter_;
  const Relay::Filter locked_filter_ = [this](Direction direction) {
    const std::lock_guard lock(mutex_);
    return !filter_ || filter_(direction);
  };
  Host source_{locked_filter_};
  Host target_{locked_filter_};
  pid_t mover_pid_ = 0;
  v1::Version version_;
};

TEST_F(MoveTest, TheWorldGoesOnAsItWouldHaveWithItsHistoryLeaseAndRequestIds) {
  const client::Client source = source_.client(), target = target_.client();
  Must(source.Call(Parse<v1::UpdateWorldRequest>("world: 'w' lease_seconds: 5000")));
  v1::Batch batch = BatchOf({"create_body { shape: 1 position { y: 30 } }"});
  batch.set_request_id("once");
  const v1::BatchResult first = Must(source.Apply("w", batch));
  version_ = Must(source.Step("w", 2)).version();
  Must(source.ForkWorld("w", "twin"));

  const Exit exit = Move();
  ASSERT_EQ(exit.status, 0) << exit.err;
  EXPECT_THAT(exit.out, HasSubstr(absl::StrCat(absl::Hex(version_.hash(), absl::kZeroPad16))));
  ExpectMoved();
  EXPECT_EQ(target_.Find()->lease_seconds(), 5000);
  EXPECT_EQ(Must(target.Apply("w", batch)).created_ids(0), first.created_ids(0));
  EXPECT_EQ(Must(target.Step("w", 3)).version().hash(),
            Must(source.Step("twin", 3)).version().hash());
  EXPECT_EQ(Must(target.Rewind("w", version_.tick() - 1)).version().tick(), version_.tick() - 1);
}

TEST_F(MoveTest, ARealTimeWorldTicksOnFromWhereItStopped) {
  Must(source_.client().Call(Parse<v1::UpdateWorldRequest>("world: 'w' clock: CLOCK_REAL_TIME")));
  ASSERT_NO_FATAL_FAILURE(CutAfterCommit());
  const v1::Version stopped = source_.Find()->version();
  EXPECT_EQ(target_.Find()->version().hash(), stopped.hash());
  ASSERT_EQ(Move().status, 0);
  EXPECT_FALSE(source_.Find().has_value());
  EXPECT_TRUE(Eventually([&] { return target_.Find()->version().tick() > stopped.tick() + 2; }));
}

TEST_F(MoveTest, SurvivesTheMoversDeathAtEveryCall) {
  AtEveryCall(Direction::kReply, [&] { return KillMover(); });
}

TEST_F(MoveTest, SurvivesTheSourcesDeathAtEveryCall) {
  AtEveryCall(Direction::kReply, [&] {
    source_.Kill();
    return false;
  });
}

TEST_F(MoveTest, SurvivesTheTargetsDeathAtEveryCall) {
  AtEveryCall(Direction::kReply, [&] {
    target_.Kill();
    return false;
  });
}

TEST_F(MoveTest, SurvivesTheLossOfEveryRequest) {
  AtEveryCall(Direction::kRequest, [] { return false; });
}

TEST_F(MoveTest, AnInterruptAtAnyCallLeavesTheWorldRunning) {
  AtEveryCall(
      Direction::kRequest, [&] { return kill(mover_pid_, SIGINT) == 0; },
      [&] { EXPECT_TRUE(source_.Runs() || target_.Runs()); });
}

// The rival either gives the move up, or is refused. Ticks that it then runs must not be lost.
TEST_F(MoveTest, AReleaseAtAnyCallLosesNoTick) {
  int released = 0;
  AtEveryCall(Direction::kRequest, [&] {
    if (Release(source_).status != 0) return true;
    ++released;
    version_ = Must(source_.client().Step("w", 1)).version();
    return true;
  });
  EXPECT_GE(released, 3);
}

TEST_F(MoveTest, ARivalMoveElsewhereAtAnyCallLeavesOneWorldRunning) {
  Host third(locked_filter_);
  int won = 0, lost = 0;
  const auto rival = [&] {
    ++(Move(source_.direct(), third.direct()).status == 0 ? won : lost);
    return true;
  };
  AtEveryCall(Direction::kRequest, rival, [&] {
    EXPECT_EQ(source_.Runs() + target_.Runs() + third.Runs(), 1);
    // A copy may be left over. It is cleared by a move from the same address.
    if (third.Runs()) {
      EXPECT_EQ(Move(third.direct(), source_.direct()).status, 0);
    }
  });
  EXPECT_GE(won, 3);
  EXPECT_GE(lost, 1);
}

TEST_F(MoveTest, RefusesATakenNameTheSameServerAndOneThatIsDown) {
  ExpectRefusal(Move(source_.direct(), source_.relayed()), "already has a world named w");
  Must(target_.client().CreateWorld("w"));
  ExpectRefusal(Move(), "already has a world named w");
  EXPECT_EQ(target_.Find()->counts().bodies(), 0);
  ASSERT_EQ(target_.client().DeleteWorld("w"), absl::OkStatus());

  target_.Kill();
  ExpectRefusal(Move(source_.direct(), target_.direct()), target_.direct());
  target_.Start();
  ExpectOnlyOn(source_, target_);
}

TEST_F(MoveTest, ATargetWithoutRoomLeavesTheWorldRunningWhereItWas) {
  target_.Start({"--max-worlds", "1"});
  Must(target_.client().CreateWorld("other"));
  ExpectRefusal(Move(), "w goes on at " + source_.relayed());
  ExpectOnlyOn(source_, target_);
}

TEST_F(MoveTest, RefusesAWorldThatIsMissingOrHeldForAnotherReason) {
  Must(source_.client().Call(Parse<v1::UpdateWorldRequest>("world: 'w' hold: 'for an audit'")));
  ExpectRefusal(Move(), "held as 'for an audit'");
  ExpectRefusal(Release(source_), "--force");
  EXPECT_EQ(Release(source_, "--delete").status, 0);
  ExpectRefusal(Move(), "no world is named w");
}

TEST_F(MoveTest, ACommittedMoveGoesNowhereElseAndIsReleasedOnlyByForce) {
  ASSERT_NO_FATAL_FAILURE(CutAfterCommit());
  const Host third(locked_filter_);
  ExpectRefusal(Move(source_.direct(), third.direct()), "has left for " + target_.relayed());
  ExpectRefusal(Move(third.direct(), target_.direct()), "release --force");
  ExpectRefusal(Release(source_), "another server may be running it");
  ExpectRefusal(Release(target_), "another server may be running it");

  EXPECT_EQ(Release(target_, "--delete").status, 0);
  ExpectRefusal(Move(), "no longer has it");
  EXPECT_EQ(Release(source_, "--force").status, 0);
  ExpectOnlyOn(source_, target_);
  ExpectRefusal(Release(source_, "--delete"), "is not held");
}

}  // namespace
}  // namespace taut::test
