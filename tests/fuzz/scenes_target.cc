#include <string>
#include <vector>

#include "google/protobuf/util/json_util.h"
#include "server/simulation/save/export.h"
#include "taut/client/scene_file.h"
#include "tests/fuzz/promises.h"
#include "tests/fuzz/targets.h"
#include "tests/save/every_feature.h"
#include "tests/support/messages.h"

namespace taut::fuzz {
namespace {

std::string JsonOf(const v1::Scene& scene, bool snake_case) {
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = snake_case;
  std::string json;
  Require(google::protobuf::util::MessageToJsonString(scene, &json, options).ok(), "it prints");
  return json;
}

bool RunScene(const std::string& input) {
  const absl::StatusOr<v1::Scene> scene = client::ParseScene(input);
  if (!scene.ok()) return false;
  absl::StatusOr<simulation::Simulation> simulation = simulation::Simulation::Create(*scene);
  if (!simulation.ok()) return false;
  CheckState(*simulation);
  simulation::Report report;
  for (int tick = 0; tick < 4; ++tick) simulation->Step(report);
  CheckSave(*simulation);
  CheckExport(*simulation);
  return true;
}

void MutateScene(std::string& input, const std::string& donor, Mutator& mutator) {
  absl::StatusOr<v1::Scene> scene = client::ParseScene(input);
  if (!scene.ok() || mutator.OneIn(3)) return mutator.MutateBytes(input);
  if (mutator.OneIn(4)) {
    mutator.Graft(client::ParseScene(donor).value_or(*scene), *scene);
  } else {
    mutator.Mutate(*scene);
  }
  input = JsonOf(*scene, mutator.OneIn(2));
}

std::vector<std::string> SceneSeeds() {
  simulation::Uploads uploads;
  const v1::Scene every_feature =
      save::Export(test::EveryFeature().Capture(/*with_history=*/false)().present, uploads);
  std::vector<std::string> seeds = {JsonOf(every_feature, true)};
  for (const char* example : {"door_and_press", "servo_arm", "arena/pieces"}) {
    const std::string path = TAUT_EXAMPLES "/" + std::string(example) + ".json";
    seeds.push_back(JsonOf(test::Must(client::LoadScene(path)), false));
  }
  // Small scenes run quickly. In these, each kind of shape touches a convex one.
  for (int i = 0; i < 10; ++i) {
    v1::Scene scene;
    *scene.add_shapes() = every_feature.shapes(i);
    scene.mutable_shapes(0)->set_id(1);
    *scene.add_shapes() = every_feature.shapes(1 + (i * 3 + 2) % 7);
    scene.mutable_shapes(1)->set_id(2);
    scene.MergeFrom(test::Parse<v1::Scene>(R"(
      groups { id: 1 solver: SOLVER_DIRECT projection: PROJECTION_PLAIN }
      bodies { id: 1 shape: 1 motion: MOTION_STATIC }
      bodies { id: 2 shape: 2 position { x: 0.1 y: 0.4 } continuous: true report_contacts: true }
      bodies { id: 3 shape: 2 position { y: 0.8 } linear_velocity { y: -9 } })"));
    v1::Constraint& joint = *scene.add_constraints();
    joint = every_feature.constraints((2 + 2 * i) % every_feature.constraints_size());
    joint.set_body_a(0);
    joint.set_body_b(3);
    joint.set_group(i % 2);
    seeds.push_back(JsonOf(scene, true));
  }
  return seeds;
}

}  // namespace

const Target kScenes = {"scenes", RunScene, MutateScene, SceneSeeds};

}  // namespace taut::fuzz
