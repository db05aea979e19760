#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "server/simulation/save/layout.h"
#include "server/simulation/save/save_file.h"
#include "tests/fuzz/promises.h"
#include "tests/fuzz/small_scenes.h"
#include "tests/fuzz/targets.h"
#include "tests/support/messages.h"
#include "tests/support/saves.h"

namespace taut::fuzz {
namespace {

using simulation::Simulation;

// Does as a forger would: when a refusal says what hash the objects give, it stores that one.
absl::StatusOr<Simulation> LoadForged(std::string bytes) {
  absl::StatusOr<Simulation> loaded = save::Load(bytes);
  for (const bool past : {false, true}) {
    const absl::string_view message = loaded.status().message();
    uint64_t hash = 0;
    if (!absl::StartsWith(message, past ? "past.hash: " : "present.hash: ") ||
        !absl::SimpleHexAtoi(message.substr(message.rfind(' ') + 1), &hash)) {
      continue;
    }
    bytes = test::WithObjects(bytes, [&](store::v1::Save& objects) {
      (past ? objects.mutable_past() : objects.mutable_present())->set_hash(hash);
    });
    loaded = save::Load(bytes);
  }
  return loaded;
}

bool RunSave(const std::string& input, bool thorough) {
  absl::StatusOr<Simulation> simulation = LoadForged(input);
  if (!simulation.ok()) return false;
  CheckState(*simulation);
  if (!thorough) return true;
  CheckSave(*simulation);
  // Taking things apart follows every link between them.
  v1::Rewind rewind;
  rewind.set_tick(simulation->oldest_tick());
  simulation->Rewind(rewind).IgnoreError();
  v1::Batch clear;
  clear.add_commands()->mutable_clear();
  Require(!simulation->Apply(clear).has_error(), "a loaded world can be cleared");
  simulation::Report report;
  simulation->Step(report);
  CheckState(*simulation);
  return true;
}

// All but a few changes keep the checksums right.
void MutateSave(std::string& input, const std::string& /*donor*/, Mutator& mutator) {
  absl::StatusOr<save::Container> container = save::Unpack(save::kSaveFile, input);
  if (!container.ok() || container->sections.empty() || mutator.OneIn(50)) {
    return mutator.MutateBytes(input);
  }
  std::vector<save::Section>& sections = container->sections;
  const size_t among = mutator.OneIn(4) ? sections.size() : std::min<size_t>(sections.size(), 2);
  save::Section& section = sections[mutator.Below(among)];
  std::string bytes(section.bytes);
  if (section.tag == save::kObjectsTag) {
    mutator.MutateEncoded(bytes, store::v1::Save());
  } else if (section.tag == save::kShapeTag) {
    mutator.MutateEncoded(bytes, v1::Shape());
  } else if (mutator.OneIn(2)) {
    mutator.MutateWord(bytes);
  } else {
    mutator.MutateBytes(bytes);
  }
  section.bytes = bytes;
  if (mutator.OneIn(50)) sections.erase(sections.begin() + (&section - sections.data()));
  input = save::Pack(save::kSaveFile, *container);
}

std::vector<std::string> SaveSeeds() {
  std::vector<std::string> seeds;
  const auto input = test::Parse<v1::Batch>(
      "tick: 3 source: 'a' request_id: 'r' commands { apply_force { id: 2 force { x: 1 } } }");
  for (const v1::Scene& scene : SmallScenes()) {
    const bool with_history = seeds.size() % 8 == 0;
    Simulation simulation =
        Simulation::Create(scene, 0, std::nullopt, {}, with_history ? 2 : 0).value();
    simulation::Report report;
    simulation.Step(report);
    if (seeds.size() % 4 == 0) simulation.Apply(input);
    const std::string bytes = save::Save(simulation, with_history).value();
    seeds.push_back(
        seeds.size() % 5 == 1 ? test::WithSimulationVersion(bytes, kSimulationVersion + 1) : bytes);
  }
  return seeds;
}

}  // namespace

const Target kSaves = {"saves", RunSave, MutateSave, SaveSeeds};

}  // namespace taut::fuzz
