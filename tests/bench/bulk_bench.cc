// Calls that make, change or copy a whole world, through a real tautd with one thread. Ten times
// the bodies should take about ten times as long.
#include <cstdio>
#include <exception>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/substitute.h"
#include "absl/time/clock.h"
#include "tests/e2e/server_fixture.h"

namespace taut::test {
namespace {

// Chains of ten, each hung from the world.
v1::Scene Chains(int bodies) {
  v1::Scene scene = RainScene(bodies);
  for (int i = 0; i < bodies; ++i) {
    v1::Constraint& link = *scene.add_constraints();
    link.set_id(i + 1);
    link.set_body_a(i % 10 == 0 ? 0 : i);
    link.set_body_b(i + 1);
    *link.mutable_ball_socket()->mutable_anchor() = scene.bodies(i).position();
  }
  return scene;
}

class Survey {
 public:
  void Run(int bodies) {
    bodies_ = bodies;
    const v1::Scene scene = Chains(bodies);
    TimeCopies(scene);
    TimeEdits(scene);
    Must(client_.DeleteWorld("w"));
  }

  void Print() const {
    std::printf("%-28s %10s %10s\n", "ms, with as many joints", "10,000", "100,000");
    for (const std::string& name : names_) {
      const std::vector<double>& times = times_.at(name);
      std::printf("%-28s %10.1f %10.1f\n", name.c_str(), times[0], times[1]);
    }
  }

 private:
  void Time(const std::string& name, const std::function<void()>& work) {
    const absl::Time start = absl::Now();
    work();
    if (!times_.contains(name)) names_.push_back(name);
    times_[name].push_back(absl::ToDoubleMilliseconds(absl::Now() - start));
  }

  void Step(const std::string& fields, const v1::Batch* batch = nullptr) {
    auto request = Parse<v1::StepRequest>("world: 'w' " + fields);
    if (batch != nullptr) *request.add_batches() = *batch;
    const v1::StepResponse response = Must(client_.Call(request));
    if (batch != nullptr) Must(client::StatusOf(response.results(0)));
  }
  void TimeBatch(const std::string& name, const v1::Batch& batch) {
    Time(name, [&] { Step("report: REPORT_EVENTS_ONLY", &batch); });
  }
  // $0 is each id in turn, and $1 a thousand times that.
  void TimeEach(const std::string& name, const std::string& command, int count = 0) {
    v1::Batch batch;
    for (int id = 1; id <= (count > 0 ? count : bodies_); ++id)
      ParseInto(absl::Substitute(command, id, 1000 * id), *batch.add_commands());
    TimeBatch(name, batch);
  }

  void TimeCopies(const v1::Scene& scene) {
    Time("CreateWorld", [&] { Must(client_.CreateWorld("w", scene)); });
    Time("first tick", [&] { Step("ticks: 1 report: REPORT_EVENTS_ONLY"); });
    Time("10 ticks", [&] { Step("ticks: 10 report: REPORT_EVENTS_ONLY"); });
    Time("10 ticks with changes", [&] { Step("ticks: 10"); });
    Time("a full report", [&] { Step("report: REPORT_FULL"); });
    Time("a watch's first state", [&] {
      client::Watch watch = client_.WatchWorld("w");
      while (Must(watch.Next())->more()) {
      }
    });
    std::string save;
    Time("SaveWorld", [&] { save = Must(client_.SaveWorld("w")).data(); });
    Time("LoadWorld", [&] { Must(client_.LoadWorld("copy", save)); });
    Time("DeleteWorld", [&] { Must(client_.DeleteWorld("copy")); });
    Time("ForkWorld", [&] { Must(client_.ForkWorld("w", "copy")); });
    Must(client_.DeleteWorld("copy"));
    Time("ExportScene", [&] { Must(client_.ExportScene("w")); });
    Time("ListBodies, all pages", [&] {
      Must(client::internal::ForEachPage(client_, Parse<v1::ListBodiesRequest>("world: 'w'"),
                                         [](const auto& /*page*/) {}));
    });
    Time("starting a history", [&] { SetHistory(30); });
    Time("10 ticks with it", [&] { Step("ticks: 10 report: REPORT_EVENTS_ONLY"); });
    Time("a rewind", [&] { Step("rewind { tick: 24 } report: REPORT_EVENTS_ONLY"); });
    SetHistory(0);
  }

  void SetHistory(int ticks) {
    Must(client_.Call(Parse<v1::UpdateWorldRequest>(
        absl::StrCat("world: 'w' update_mask { paths: 'history_ticks' } history_ticks: ", ticks))));
  }

  void TimeEdits(const v1::Scene& scene) {
    TimeEach("apply_impulse", "apply_impulse { id: $0 impulse { x: 1 } }");
    TimeEach("update_body", "update_body { body { id: $0 friction: 0.25 } }");
    TimeEach("update_constraint", "update_constraint { constraint { id: $0 break_force: 1e9 } }");
    TimeEach("delete_body", "delete_body { id: $0 }");
    v1::Batch creation;
    for (const v1::Body& body : scene.bodies())
      *creation.add_commands()->mutable_create_body() = body;
    for (const v1::Constraint& joint : scene.constraints())
      *creation.add_commands()->mutable_create_constraint() = joint;
    TimeBatch("create_body, _constraint", creation);
    TimeBatch("clear", BatchOf({"clear {}"}));
    v1::Batch prefab = BatchOf({"create_prefab { id: 1 }"});
    *prefab.mutable_commands(0)->mutable_create_prefab()->mutable_scene() = Chains(10);
    Step("", &prefab);
    TimeEach("spawn, of 10 each", "spawn { prefab: 1 id_base: $1 position { z: $0 } }",
             bodies_ / 10);
    TimeEach("delete_instance", "delete_instance { id: $1 }", bodies_ / 10);
  }

  client::PrivateServer server_ =
      Must(client::PrivateServer::Start({.executable = kReleaseTautd, .threads = 1}));
  client::Client client_ = Connect(server_.address());
  int bodies_ = 0;
  std::vector<std::string> names_;
  std::map<std::string, std::vector<double>> times_;
};

}  // namespace
}  // namespace taut::test

int main() try {
  taut::test::Survey survey;
  for (const int bodies : {10'000, 100'000}) survey.Run(bodies);
  survey.Print();
} catch (const std::exception& error) {
  std::fprintf(stderr, "bulk_bench: %s\n", error.what());
  return 1;
}
