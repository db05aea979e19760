// A world and its feed on one thread, with a clock that the test moves.
#ifndef TAUT_TESTS_STREAMS_FEED_HARNESS_H_
#define TAUT_TESTS_STREAMS_FEED_HARNESS_H_

#include <chrono>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "server/simulation/state_machine/simulation.h"
#include "server/watch/feed.h"
#include "tests/support/messages.h"

namespace taut::test {

inline v1::WatchWorldResponse Join(const watch::EncodedSnapshot& encoded) {
  v1::WatchWorldResponse whole;
  for (const auto& part : encoded.messages) EXPECT_TRUE(whole.MergeFromString(*part));
  whole.set_more(false);
  return whole;
}

struct Inbox : watch::Sink {
  bool HasRoom() override { return has_room; }
  void Send(watch::EncodedSnapshotPtr encoded) override { snapshots.push_back(std::move(encoded)); }

  std::vector<watch::EncodedSnapshotPtr> snapshots;
  bool has_room = true;
  uint64_t requests = 0;
};

struct FeedHarness {
  explicit FeedHarness(const v1::Scene& scene, uint32_t history_ticks = 0)
      : sim(Must(simulation::Simulation::Create(scene, 1, std::nullopt, {}, history_ticks))),
        pending(updates.Full(sim)) {
    Serve();
  }

  // What these two publish is merged until the feed is next served.
  const simulation::Report& Tick() {
    sim.Step(report);
    now += std::chrono::microseconds(16'667);
    return Publish();
  }
  const simulation::Report& Flush() {
    sim.Flush(report);
    return Publish();
  }

  void Serve() {
    if (pending) feed.Apply(*pending, now);
    pending.reset();
    while (!feed.Serve(now, [] { return false; })) {
    }
  }

  // These two need the feed to have been served. Its next serving obeys them.
  void Ask(const std::shared_ptr<Inbox>& inbox, const v1::WatchWorldRequest& request) {
    feed.HandleRequest(inbox, Must(watch::Decode(request, ++inbox->requests)));
  }
  std::shared_ptr<Inbox> Open(const v1::WatchWorldRequest& request) {
    auto inbox = std::make_shared<Inbox>();
    feed.Apply(watch::ReportingSetOf(sim));
    Ask(inbox, request);
    return inbox;
  }

  const simulation::Report& Publish() {
    const uint64_t published = pending ? pending->version.revision() : feed.revision();
    if (published == sim.version().revision()) return report;
    pending = pending ? updates.Extend(sim, *pending, report)
                      : updates.Next(sim, std::make_shared<simulation::Report>(report));
    return report;
  }

  simulation::Simulation sim;
  simulation::Report report;
  watch::UpdateBuilder updates;
  std::optional<watch::Update> pending;
  watch::Feed feed;
  Time now = Time() + std::chrono::hours(1);
};

}  // namespace taut::test

#endif  // TAUT_TESTS_STREAMS_FEED_HARNESS_H_
