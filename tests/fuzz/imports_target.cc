#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "taut/importer/importer.h"
#include "tests/fuzz/input_file.h"
#include "tests/fuzz/promises.h"
#include "tests/fuzz/targets.h"
#include "tests/import/fixture.h"

namespace taut::fuzz {
namespace {

bool RunImport(const std::string& input, bool thorough) {
  // Splitting one mesh into hulls takes as long as reading thousands of files.
  const bool dynamic = std::hash<std::string>()(input) % 8192 == 0;
  const absl::StatusOr<importer::Level> level = importer::Import(
      WriteInputFile(input), {.merge = input.size() % 2 == 0, .dynamic = dynamic, .max_hulls = 2});
  if (level.ok() && thorough)
    CheckState(Require(simulation::Simulation::Create(level->scene), "its scene makes a world"));
  return level.ok();
}

// A GLB file's lengths would no longer fit after most changes to its text.
void MutateImport(std::string& input, const std::string& donor, Mutator& mutator) {
  if (absl::StartsWith(input, "glTF") && mutator.OneIn(2)) return mutator.MutateWord(input);
  mutator.MutateText(input, donor);
}

std::vector<test::Gltf> GltfSeeds() {
  std::vector<test::Gltf> files(7);
  files[1]
      .Add(std::vector<uint16_t>{0, 1, 2, 0},
           R"("type": "SCALAR", "componentType": 5123, "count": 4)")
      .Set("/meshes/0/primitives/0", R"({"attributes": {"POSITION": 0}, "indices": 1, "mode": 5})");
  files[2]
      .Set("/nodes/0", R"({"name": "a", "children": [1], "translation": [1, 2, 3],
                           "rotation": [0, 1, 0, 0], "scale": [1, -2, 1]})")
      .Set("/nodes/-", R"({"mesh": 0, "matrix": [2,0,0,0, 0,1,0,0, 0,0,1,0, 5,0,0,1]})");
  files[3]
      .Set("/materials", R"([{"name": "ice"}])")
      .Set("/meshes/0/primitives/0/material", "0")
      .Set("/extensionsUsed", R"(["KHR_mesh_quantization"])")
      .Set("/bufferViews/0/byteStride", "12");
  files[4]
      .Add(std::vector<uint8_t>{1}, R"("type": "SCALAR", "componentType": 5121, "count": 1)")
      .AddPoints({2, 0, 0})
      .Set("/accessors/0/sparse", R"({"count": 1, "values": {"bufferView": 2},
                                      "indices": {"bufferView": 1, "componentType": 5121}})");
  files[5]
      .Set("/extensions", R"({"KHR_implicit_shapes": {"shapes": [{"type": "capsule"}]},
          "KHR_physics_rigid_bodies": {"physicsMaterials": [{"restitution": 0.5}],
          "collisionFilters": [{"collisionSystems": ["a"], "collideWithSystems": ["b"]}],
          "physicsJoints": [{"limits": [{"linearAxes": [0, 1, 2], "max": 1}, {"angularAxes": [1], "min": -1}],
          "drives": [{"type": "angular", "mode": "force", "axis": 1, "damping": 2}]}]}})")
      .Set("/nodes/0/extensions/KHR_physics_rigid_bodies", R"({"motion": {"mass": 2},
          "collider": {"geometry": {"shape": 0}, "physicsMaterial": 0, "collisionFilter": 0},
          "trigger": {"geometry": {"node": 0, "convexHull": true}},
          "joint": {"connectedNode": 1, "joint": 0}})")
      .Set("/nodes/-", "{}")
      .Set("/scenes", "");
  files[6]
      .Set("/extensions/OMI_physics_shape/shapes",
           R"([{"type": "box", "box": {"size": [1, 2, 3]}}])")
      .Set(
          "/nodes/0/extensions/OMI_physics_body",
          R"({"motion": {"type": "dynamic", "inertiaDiagonal": [1, 2, 2]}, "collider": {"shape": 0}})");
  return files;
}

std::vector<std::string> ImportSeeds() {
  std::vector<std::string> seeds = {
      "v 0 0 1\nv 1 0 0\nv 0 0 0\nf 1 2 3\n",
      "solid a\nfacet\nouter loop\nvertex 0 0 1\nvertex 1 0 0\nvertex 0 0 0\nendloop\nendfacet\n",
      R"(<robot name="r"><link name="a"/><link name="c"/><link name="b">
         <inertial><mass value="1"/><inertia ixx="1" iyy="1" izz="1"/></inertial>
         <collision><geometry><cylinder radius="1" length="2"/></geometry></collision></link>
         <joint name="j" type="revolute"><parent link="a"/><child link="b"/><origin rpy="0 1 0"/>
         <limit lower="-1" upper="1"/><dynamics damping="1"/></joint>
         <joint name="k" type="prismatic"><parent link="b"/><child link="c"/><axis xyz="0 0 1"/>
         <limit upper="1"/><mimic joint="j" multiplier="2"/></joint></robot>)",
      "mtllib a.mtl\no a\nv 0 0 0\nv 0 0 2\nv 1 0 1\nv 2 0 2\nv 2 0 0\nvt 0 0\nvn 0 1 0\n"
      "usemtl ice\nf 1/1/1 2/1/1 3/1/1 4/1/1 5/1/1\ng b\nusemtl mud\nf -1 -2 \\\n -3\nl 1 2\np "
      "1\n"};
  for (const test::Gltf& file : GltfSeeds()) seeds.insert(seeds.end(), {file.Text(), file.Glb()});
  return seeds;
}

}  // namespace

const Target kImports = {"imports", RunImport, MutateImport, ImportSeeds};

}  // namespace taut::fuzz
