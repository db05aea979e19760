#include <string>
#include <vector>

#include "google/protobuf/util/json_util.h"
#include "taut/scene_file.h"
#include "tests/fuzz/promises.h"
#include "tests/fuzz/small_scenes.h"
#include "tests/fuzz/targets.h"

namespace taut::fuzz {
namespace {

std::string JsonOf(const v1::Scene& scene, bool snake_case) {
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = snake_case;
  std::string json;
  Require(google::protobuf::util::MessageToJsonString(scene, &json, options).ok(), "it prints");
  return json;
}

bool RunScene(const std::string& input, bool thorough) {
  const absl::StatusOr<v1::Scene> scene = scene_file::ParseScene(input);
  if (!scene.ok()) return false;
  absl::StatusOr<simulation::Simulation> simulation = simulation::Simulation::Create(*scene);
  if (!simulation.ok()) return false;
  CheckState(*simulation);
  if (!thorough) return true;
  simulation::Report report;
  for (int tick = 0; tick < 4; ++tick) simulation->Step(report);
  CheckSave(*simulation);
  CheckExport(*simulation);
  return true;
}

// Only a change to the message finds the fields that no seed has, but printing it is slow.
void MutateScene(std::string& input, const std::string& donor, Mutator& mutator) {
  if (!mutator.OneIn(8)) return mutator.MutateText(input, donor);
  absl::StatusOr<v1::Scene> scene = scene_file::ParseScene(input);
  if (!scene.ok()) return mutator.MutateText(input, donor);
  mutator.Mutate(*scene);
  input = JsonOf(*scene, mutator.OneIn(2));
}

std::vector<std::string> SceneSeeds() {
  std::vector<std::string> seeds = {
      "\xEF\xBB\xBF{\"settings\": {\"max_push_speed\": Infinity,}, /* a */ // b\r\n}",
      std::string("\xFF\xFE{\0}\0", 6)};
  for (const v1::Scene& scene : SmallScenes())
    seeds.push_back(JsonOf(scene, seeds.size() % 4 != 0));
  return seeds;
}

}  // namespace

const Target kScenes = {"scenes", RunScene, MutateScene, SceneSeeds};

}  // namespace taut::fuzz
