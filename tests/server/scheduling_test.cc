// Threads and clocks.
#include <atomic>
#include <chrono>
#include <set>
#include <thread>
#include <vector>

#include "gmock/gmock.h"
#include "oneapi/tbb/parallel_for.h"
#include "server/base/task_thread.h"
#include "server/scheduler/limits.h"
#include "server/scheduler/pacer.h"
#include "server/scheduler/scheduler.h"
#include "tests/support/waiting.h"

namespace taut::test {
namespace {

using scheduler::Scheduler;
using std::chrono::milliseconds;

class ThreadCountTest : public testing::TestWithParam<int> {};

TEST_P(ThreadCountTest, ALoopRunsOnExactlyThatManyThreadsAtOnce) {
  const int threads = GetParam();
  std::atomic<int> inside = 0;
  std::atomic<bool> all_met = false;
  std::atomic<bool> too_many = false;
  {
    Scheduler scheduler(threads);
    for (int task = 0; task < 3; ++task) {
      scheduler.Post([&] {
        tbb::parallel_for(0, 64, [&](int) {
          const int now = ++inside;
          if (now == threads) all_met = true;
          if (now > threads) too_many = true;
          EXPECT_TRUE(Eventually([&] { return all_met.load(); }));
          std::this_thread::sleep_for(milliseconds(1));
          --inside;
        });
      });
    }
  }
  EXPECT_TRUE(all_met);
  EXPECT_FALSE(too_many);
}

INSTANTIATE_TEST_SUITE_P(, ThreadCountTest, testing::Values(1, 2, 8));

TEST(SchedulerTest, AWaitingTaskNeverTakesUpAnothersWork) {
  static thread_local int running = 0;
  std::atomic<int> intrusions = 0;
  {
    Scheduler scheduler(4);
    for (int task = 1; task <= 100; ++task) {
      scheduler.Post([&, task] {
        if (running != 0) ++intrusions;
        running = task;
        tbb::parallel_for(0, 8, [&](int) {
          if (running != 0 && running != task) ++intrusions;
          std::this_thread::sleep_for(std::chrono::microseconds(200));
        });
        running = 0;
      });
    }
  }
  EXPECT_EQ(intrusions, 0);
}

TEST(SchedulerTest, TimedTasksRunInOrderAndNeverEarlyAndTheLastAreDropped) {
  std::vector<int> order;
  std::atomic<bool> done = false;
  {
    Scheduler scheduler(1);
    const Time start = Now();
    scheduler.PostAt(start + std::chrono::hours(1), true, [&] { order.push_back(4); });
    scheduler.PostAt(start + milliseconds(5), true, [&] {
      order.push_back(1);
      scheduler.PostAt(start + milliseconds(20), false, [&] {
        EXPECT_GE(Now(), start + milliseconds(20));
        order.push_back(3);
        done = true;
      });
      scheduler.PostAt(start + milliseconds(10), true, [&] { order.push_back(2); });
    });
    EXPECT_TRUE(Eventually([&] { return done.load(); }));
  }
  EXPECT_THAT(order, testing::ElementsAre(1, 2, 3));
}

TEST(SchedulerTest, ABriefTaskThatIsNotHoldsUpNoOther) {
  for (const int threads : {1, 2}) {
    std::atomic<int> others = 0;
    Scheduler scheduler(threads, /*max_overflow_threads=*/2 - threads);
    const Time start = Now() + milliseconds(5);
    scheduler.PostAt(start, true, [&] { EXPECT_TRUE(Eventually([&] { return others == 2; })); });
    scheduler.PostAt(start, true, [&] { ++others; });
    scheduler.PostAt(start + milliseconds(60), true, [&] { ++others; });
    EXPECT_TRUE(Eventually([&] { return others == 2; }));
  }
}

TEST(TaskThreadTest, RunsTasksInOrderOfTimeAndNeverEarly) {
  std::vector<int> order;
  std::atomic<bool> done = false;
  TaskThread thread;
  const Time start = Now();
  thread.RunAt(start + std::chrono::hours(1), [&] { order.push_back(3); });
  thread.RunSoon([&] {
    thread.RunAt(start + milliseconds(20), [&] {
      EXPECT_GE(Now(), start + milliseconds(20));
      order.push_back(2);
      done = true;
    });
    thread.RunAt(start + milliseconds(10), [&] { order.push_back(1); });
  });
  EXPECT_TRUE(Eventually([&] { return done.load(); }));
  thread.Stop();
  EXPECT_THAT(order, testing::ElementsAre(1, 2));
}

Time At(int ms) { return Time(milliseconds(ms)); }

TEST(PacerTest, TicksKeepToTheirGridAndALateOneIsAnOverrun) {
  scheduler::Pacer pacer;
  pacer.Start(At(0), 100);
  EXPECT_EQ(pacer.next_tick(), At(10));
  pacer.FinishTick(At(17), 100);
  EXPECT_EQ(pacer.next_tick(), At(20));
  EXPECT_EQ(pacer.overruns(), 0);
  pacer.FinishTick(At(35), 100);
  EXPECT_EQ(pacer.next_tick(), At(30));
  pacer.FinishTick(At(36), 50);
  EXPECT_EQ(pacer.next_tick(), At(50));
  EXPECT_EQ(pacer.overruns(), 1);
  EXPECT_EQ(pacer.skipped_ticks(), 0);
}

TEST(PacerTest, WorldsOfOneRateShareAFewPhases) {
  const auto period = std::chrono::nanoseconds(16'666'667);
  std::set<Time::duration> phases;
  for (int ms = 0; ms < 1000; ++ms) {
    scheduler::Pacer pacer;
    pacer.Start(At(ms), 60);
    EXPECT_GE(pacer.next_tick() - At(ms), period);
    EXPECT_LE(pacer.next_tick() - At(ms), period + period / (scheduler::kTickPhases - 1));
    phases.insert(pacer.next_tick().time_since_epoch() % period);
  }
  EXPECT_EQ(phases.size(), scheduler::kTickPhases);
}

TEST(PacerTest, ALongStallIsNotRepaid) {
  scheduler::Pacer pacer;
  pacer.Start(At(0), 100);
  pacer.FinishTick(At(1015), 100);
  int catch_up = 0;
  for (; pacer.next_tick() <= At(1015); ++catch_up) pacer.FinishTick(At(1015), 100);
  EXPECT_EQ(catch_up, scheduler::kMaxTicksBehind);
  EXPECT_EQ(pacer.skipped_ticks(), 100 - scheduler::kMaxTicksBehind);
  EXPECT_EQ(pacer.next_tick(), At(1020));
}

}  // namespace
}  // namespace taut::test
