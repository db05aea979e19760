// How worlds share a machine, and what the operator is told of it.
#include <atomic>
#include <filesystem>
#include <future>
#include <memory>
#include <mutex>
#include <numeric>
#include <string>
#include <vector>

#include "server/host/host.h"
#include "server/scheduler/machine.h"
#include "server/worlds/tick_admission.h"
#include "tests/e2e/process.h"
#include "tests/limits/scenes.h"
#include "tests/support/waiting.h"

namespace taut::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

scheduler::CgroupLimits LimitsOf(const std::vector<std::pair<std::string, std::string>>& files) {
  const ScratchDirectory root;
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root.path() / name).parent_path());
    root.Write(name, text);
  }
  return scheduler::ReadCgroupLimits(root.path());
}

TEST(CgroupTest, TheTightestQuotaOfEitherVersionCounts) {
  const scheduler::CgroupLimits two =
      LimitsOf({{"proc/self/cgroup", "0::/pods/mine\n"},
                {"sys/fs/cgroup/pods/cpu.max", "250000 100000\n"},
                {"sys/fs/cgroup/pods/memory.max", "max\n"},
                {"sys/fs/cgroup/pods/mine/cpu.max", "800000 100000\n"},
                {"sys/fs/cgroup/pods/mine/memory.max", "1000000\n"}});
  EXPECT_EQ(two.memory_bytes, 1'000'000);
  EXPECT_EQ(scheduler::ThreadsWithin(two, 64), 2);
  EXPECT_EQ(scheduler::ThreadsWithin(two, 1), 1);

  const scheduler::CgroupLimits one =
      LimitsOf({{"proc/self/cgroup", "4:memory:/docker/a\n2:cpu,cpuacct:/docker/a\n"},
                {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n"},
                {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
                {"sys/fs/cgroup/memory/memory.limit_in_bytes", "4096\n"}});
  EXPECT_EQ(one.memory_bytes, 4096);
  EXPECT_EQ(scheduler::ThreadsWithin(one, 64), 1);

  const scheduler::CgroupLimits none =
      LimitsOf({{"proc/self/cgroup", "1:cpu:/\n0::/\nnonsense\n"},
                {"sys/fs/cgroup/cpu.max", "max 100000\n"},
                {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n"},
                {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}});
  EXPECT_EQ(scheduler::ThreadsWithin(none, 64), 64);
  EXPECT_EQ(scheduler::ThreadsWithin(LimitsOf({}), 64), 64);
}

TEST(OverflowThreadsTest, TakeTheTasksBehindLongTurnsUpToTheirNumber) {
  std::atomic<int> running = 0;
  std::atomic<bool> released = false;
  scheduler::Scheduler scheduler(2, /*max_overflow_threads=*/3);
  for (int i = 0; i < 7; ++i) {
    scheduler.Post([&] {
      EXPECT_TRUE(++running <= 5 || released);
      EXPECT_TRUE(Eventually([&] { return released.load(); }));
    });
  }
  EXPECT_TRUE(Eventually([&] { return running >= 5; }));
  EXPECT_GE(scheduler.displaced_turns(), 3);
  released = true;
}

TEST(TickAdmissionTest, HaltsOnlyAGrowingWorldWhileMemoryIsShort) {
  constexpr size_t kBudget = size_t{1} << 40;
  scheduler::MemoryBudget memory(kBudget);
  auto small = Must(simulation::Simulation::Create(SmallScene()));
  auto large = Must(simulation::Simulation::Create(RainScene(kManyBodies)));
  worlds::TickAdmission of_small(small, memory), of_large(large, memory);
  // A refusal has the allocator give back what is free, which must not happen later.
  EXPECT_FALSE(memory.Reserve(kBudget).ok());
  auto nearly_all = Must(memory.Reserve(kBudget - memory.resident_bytes() - (2 << 20)));
  EXPECT_EQ(of_small.Check(), absl::OkStatus());
  EXPECT_THAT(std::string(of_large.Check().message()), HasSubstr("--max-memory"));
  EXPECT_TRUE(of_large.next_try());
  nearly_all = nullptr;
  EXPECT_EQ(of_large.Check(), absl::OkStatus());
}

class StatsTest : public testing::Test {
 protected:
  template <typename Response, typename Request>
  absl::StatusOr<Response> Ask(const Request& request) {
    const auto promise = std::make_shared<std::promise<absl::StatusOr<Response>>>();
    auto reply = promise->get_future();
    host_.Handle(request, taut::Call<Response>{[promise](absl::StatusOr<Response> r) {
                   promise->set_value(std::move(r));
                 }});
    return reply.get();
  }
  absl::Status Create(const std::string& text, const v1::Scene& scene = {}) {
    auto request = Parse<v1::CreateWorldRequest>(text);
    *request.mutable_scene() = scene;
    return Ask<v1::CreateWorldResponse>(request).status();
  }
  absl::Status Step(const std::string& text) {
    return Ask<v1::StepResponse>(Parse<v1::StepRequest>(text)).status();
  }
  std::vector<std::string> Notices() {
    const std::lock_guard lock(mutex_);
    return notices_;
  }
  static uint64_t Ticks(const worlds::Totals& totals) {
    return std::accumulate(totals.ticks.begin(), totals.ticks.end(), uint64_t{0});
  }

  std::mutex mutex_;
  std::vector<std::string> notices_;
  host::Host host_{1,
                   SupportedSimdLevels().back(),
                   {{.max_contacts = 20}},
                   [this](const std::string& world, const std::string& message) {
                     const std::lock_guard lock(mutex_);
                     notices_.push_back(world + ": " + message);
                   }};
};

TEST_F(StatsTest, DescribeEachWorldAndOutliveIt) {
  v1::Scene scene = SmallScene();
  scene.mutable_bodies(2)->mutable_linear_velocity()->set_x(20);
  Must(Create("world: 'w'", scene));
  Must(Step("world: 'w' ticks: 10 batches { commands { delete_body { id: 99 } } }"));
  EXPECT_EQ(Step("world: 'w' ticks: 100001").code(), Code::kResourceExhausted);

  const worlds::HostStats stats = host_.Stats();
  ASSERT_EQ(stats.worlds.size(), 1);
  const worlds::WorldStats& world = stats.worlds[0];
  EXPECT_EQ(world.name, "w");
  EXPECT_EQ(Ticks(world.totals), 10);
  const auto& stages = world.totals.stage_seconds;
  EXPECT_THAT(stages, testing::Each(testing::Gt(0)));
  EXPECT_GE(world.totals.tick_seconds, std::accumulate(stages.begin(), stages.end(), 0.0));
  EXPECT_EQ(world.totals.failed_batches, 1);
  EXPECT_EQ(world.totals.refusals, 1);
  EXPECT_EQ(world.bodies, 4);
  EXPECT_GE(world.awake_bodies, 2);
  EXPECT_EQ(world.constraints, 1);
  EXPECT_EQ(world.contacts, 1);
  EXPECT_GT(world.group_error, 0);
  EXPECT_GT(world.memory_bytes, 0);
  EXPECT_GT(stats.memory_bytes, world.memory_bytes);
  EXPECT_GT(stats.max_memory_bytes, stats.memory_bytes);

  Must(Ask<v1::DeleteWorldResponse>(Parse<v1::DeleteWorldRequest>("world: 'w'")));
  EXPECT_THAT(host_.Stats().worlds, testing::IsEmpty());
  EXPECT_EQ(Ticks(host_.Stats().totals), 10);
}

TEST_F(StatsTest, TheOperatorHearsOfHaltsAndExpiries) {
  Must(Create("world: 'w'", LandingScene(30)));
  Must(Step("world: 'w' ticks: 100"));
  EXPECT_TRUE(host_.Stats().worlds[0].halted);
  Must(Step("world: 'w' batches { commands { clear {} } }"));
  EXPECT_FALSE(host_.Stats().worlds[0].halted);
  Must(Create("world: 'brief' lease_seconds: 1"));
  ASSERT_TRUE(Eventually([&] { return Notices().size() == 3; }));
  EXPECT_THAT(Notices(),
              ElementsAre(HasSubstr("--max-contacts"), "w: it is within its limits again",
                          "brief: it is deleted: its lease ran out"));
  EXPECT_EQ(host_.Stats().expired_worlds, 1);
}

TEST_F(StatsTest, ADrainingHostServesItsWorldsAndTakesNoMore) {
  Must(Create("world: 'w'"));
  host_.Drain();
  EXPECT_EQ(Create("world: 'late'").code(), Code::kUnavailable);
  Must(Step("world: 'w' ticks: 1"));
  EXPECT_EQ(host_.WorldCount(), 1);
}

TEST_F(StatsTest, ARequestThatWouldSwellIsRefusedUnparsed) {
  v1::CreateWorldRequest request;
  *request.mutable_scene() = RainScene(kManyBodies);
  Must(host_.CheckRoomToParse(request.SerializeAsString(), *request.GetDescriptor()));
  // Empty bodies, of two bytes each.
  std::string scene(host_.limits().max_request_bytes / 2, '\0');
  for (size_t i = 0; i < scene.size(); i += 2) scene[i] = v1::Scene::kBodiesFieldNumber << 3 | 2;
  EXPECT_TRUE(Refused(host_.CheckRoomToParse(scene, *v1::Scene::descriptor()),
                      Code::kResourceExhausted, "request"));
}

}  // namespace
}  // namespace taut::test
