#include <algorithm>
#include <sstream>
#include <string>
#include <vector>

#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/util/delimited_message_util.h"
#include "server/simulation/reads/queries.h"
#include "server/simulation/save/export.h"
#include "server/simulation/save/save_file.h"
#include "taut/v1/world_service.pb.h"
#include "tests/fuzz/promises.h"
#include "tests/fuzz/targets.h"
#include "tests/history/random_commands.h"
#include "tests/save/every_feature.h"
#include "tests/support/messages.h"

namespace taut::fuzz {
namespace {

using simulation::Simulation;

// Longer inputs would be slower, and reach nothing new.
constexpr size_t kMaxSteps = 12;
constexpr uint32_t kMaxTicksEach = 3;

struct Session {
  v1::CreateWorldRequest create;
  std::vector<v1::StepRequest> steps;
};

Session ParseSession(const std::string& input) {
  using google::protobuf::util::ParseDelimitedFromZeroCopyStream;
  google::protobuf::io::ArrayInputStream stream(input.data(), static_cast<int>(input.size()));
  Session session;
  if (!ParseDelimitedFromZeroCopyStream(&session.create, &stream, nullptr)) return {};
  while (session.steps.size() < kMaxSteps) {
    v1::StepRequest step;
    if (!ParseDelimitedFromZeroCopyStream(&step, &stream, nullptr)) break;
    session.steps.push_back(std::move(step));
  }
  return session;
}

std::string BytesOf(const Session& session) {
  std::ostringstream bytes;
  google::protobuf::util::SerializeDelimitedToOstream(session.create, &bytes);
  for (const v1::StepRequest& step : session.steps) {
    google::protobuf::util::SerializeDelimitedToOstream(step, &bytes);
  }
  return bytes.str();
}

// Late batches are left to wait, so that they can share a correction as they do in a server. Taking
// an image would make it.
void ApplyChecked(Simulation& simulation, const v1::Batch& batch) {
  const simulation::DeferredSave before =
      batch.has_tick() ? nullptr : simulation.Capture(/*with_history=*/false);
  const v1::Version version = simulation.version();
  if (!simulation.Apply(batch).has_error() || !before) return;
  Require(simulation.version().SerializeAsString() == version.SerializeAsString() &&
              Require(save::Encode(before()), "it saves") ==
                  Require(save::Save(simulation), "it saves after a refusal"),
          "a refused batch changes nothing");
}

void RunStep(Simulation& simulation, const v1::StepRequest& step) {
  simulation::Report report;
  if (step.has_rewind()) simulation.Rewind(step.rewind()).IgnoreError();
  for (const v1::Batch& batch : step.batches()) ApplyChecked(simulation, batch);
  for (uint32_t i = 0; i < std::min(step.ticks(), kMaxTicksEach); ++i) simulation.Step(report);
  simulation.Flush(report);
  CheckState(simulation);
  if (simulation::CheckQueries(step.queries()).ok()) {
    Require(simulation::Answer(simulation, step.queries()).size() == step.queries_size(),
            "each query has an answer");
  }
}

bool RunCommands(const std::string& input, bool /*thorough*/) {
  const Session session = ParseSession(input);
  if (!Simulation::CheckHistoryTicks(session.create.history_ticks()).ok()) return false;
  const auto create = [&] {
    return Simulation::Create(session.create.scene(), 0, std::nullopt, {},
                              session.create.history_ticks());
  };
  absl::StatusOr<Simulation> simulation = create();
  if (!simulation.ok()) return false;
  simulation->KeepJournal(true);
  for (const v1::StepRequest& step : session.steps) RunStep(*simulation, step);

  Simulation recovered = Require(create(), "a scene that made a world makes another");
  simulation::Report report;
  for (const simulation::JournalEntry& entry : simulation->TakeJournal()) {
    const absl::Status replayed = recovered.Replay(entry, report);
    Require(replayed.ok(), "its journal replays: " + replayed.ToString());
  }
  Require(recovered.version().hash() == simulation->version().hash(), "its journal is whole");
  CheckSave(*simulation);
  return true;
}

void MutateCommands(std::string& input, const std::string& donor, Mutator& mutator) {
  Session session = ParseSession(input);
  const auto any_of = [&](Session& from) -> google::protobuf::Message& {
    if (from.steps.empty() || mutator.OneIn(6)) return from.create;
    return from.steps[mutator.Below(from.steps.size())];
  };
  Session other = ParseSession(donor);
  if (!other.steps.empty() && mutator.OneIn(12)) {
    const auto place = static_cast<ptrdiff_t>(mutator.Below(session.steps.size() + 1));
    session.steps.insert(session.steps.begin() + place,
                         other.steps[mutator.Below(other.steps.size())]);
  } else if (mutator.OneIn(4)) {
    mutator.Graft(any_of(other), any_of(session));
  }
  // A refused batch does not end the input, so several changes can be tried at once.
  for (size_t count = 1 + mutator.Below(4); count > 0; --count) mutator.Mutate(any_of(session));
  input = BytesOf(session);
}

v1::StepRequest EveryQuery() {
  return test::Parse<v1::StepRequest>(R"(
    ticks: 1
    queries { ray { origin { y: 5 } direction { y: -1 } max_distance: 10 } max_hits: 4 }
    queries { ray { origin { x: 5 y: 0.4 } direction { x: -1 } max_distance: 10 } at_tick: 2.5 }
    queries { cast { shape: 3 position { x: 0.2 y: 4 } direction { y: -1 } max_distance: 9 } }
    queries { overlap { inline_shape { box { half_extents { x: 2 y: 1 z: 2 } } } }
              filter { ignore: 5 sensors: true } }
    queries { closest { point { x: 1 y: 1 } max_distance: 5 } }
    queries { contacts { id: 5 } })");
}

Session RandomSession(uint32_t seed) {
  test::RandomCommands random(seed);
  Session session;
  session.create.set_history_ticks(seed % 3 == 0 ? 0 : 6);
  *session.steps.emplace_back().add_batches() = test::RandomCommands::NewLevel();
  for (uint32_t tick = 0; tick < 5; ++tick) {
    v1::StepRequest& step = session.steps.emplace_back();
    step.set_ticks(1);
    for (int i = 0; i < 2; ++i) *step.add_batches() = random.Next(/*for_stamp=*/false);
    if (tick % 2 == 0) continue;
    v1::Batch& stamped = *step.add_batches() = random.Next(/*for_stamp=*/true);
    stamped.set_tick(tick + random.Below(3) - 1);
    stamped.set_source("a");
    stamped.set_sequence(tick);
  }
  if (seed % 3 == 1) session.steps.back().mutable_rewind()->set_tick(2);
  session.steps.push_back(EveryQuery());
  return session;
}

// Each kind of joint in turn, between two bodies of the level.
void AddJointSessions(const v1::Scene& every_feature, std::vector<std::string>& seeds) {
  for (v1::Constraint joint : every_feature.constraints()) {
    joint.set_id(2);
    joint.set_body_a(5);
    joint.set_body_b(7);
    joint.set_group(seeds.size() % 2);
    Session session;
    v1::StepRequest& step = session.steps.emplace_back();
    *step.add_batches() = test::RandomCommands::NewLevel();
    *step.add_batches() = test::BatchOf({"update_group { group { id: 1 solver: SOLVER_DIRECT } }"});
    *step.add_batches()->add_commands()->mutable_create_constraint() = joint;
    step.set_ticks(kMaxTicksEach);
    seeds.push_back(BytesOf(session));
  }
}

std::vector<std::string> CommandSeeds() {
  std::vector<std::string> seeds(24);
  for (uint32_t seed = 0; seed < seeds.size(); ++seed) seeds[seed] = BytesOf(RandomSession(seed));

  Session session;
  simulation::Uploads uploads;
  *session.create.mutable_scene() =
      save::Export(test::EveryFeature().Capture(/*with_history=*/false)().present, uploads);
  session.steps.assign(2, EveryQuery());
  *session.steps[0].add_batches() = test::PlayAt(1);
  seeds.push_back(BytesOf(session));
  AddJointSessions(session.create.scene(), seeds);
  return seeds;
}

}  // namespace

const Target kCommands = {"commands", RunCommands, MutateCommands, CommandSeeds};

}  // namespace taut::fuzz
