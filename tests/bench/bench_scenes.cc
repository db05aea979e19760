#include "tests/bench/bench_scenes.h"

#include <algorithm>
#include <array>

#include "tests/solver/support/scenes.h"

namespace taut::testing {
namespace {

constexpr float kDrumHalfSize = 9;

float DriftMillimeters(const Builder& builder, const States& start) {
  float worst = 0;
  for (const BodyState& body : start)
    worst = Max(worst, Length(builder[body.id].position - body.position));
  return 1000 * worst;
}

float GapMillimeters(const Builder& builder, const States& /*start*/) {
  return 1000 * builder.MeanGap();
}

float UnderDish(const Builder& builder, const States& start) {
  return std::count_if(start.begin() + 1, start.end(), [&](const BodyState& body) {
    const Vec3 at = builder[body.id].position - Position{};
    return at.y < DishHeight(at.x, at.z) - 0.3F;
  });
}

float OutsideDrum(const Builder& builder, const States& start) {
  return std::ranges::count_if(start, [&](const BodyState& body) {
    return Length(builder[body.id].position - Position{}) > 1.74F * kDrumHalfSize;
  });
}

constexpr std::array<BenchScene, 6> kScenes = {{
    {"walls",
     [](Builder& builder) {
       builder.Floor();
       const ShapeId cube = builder.Cube();
       for (int x = -4; x < 4; ++x) {
         for (int z = -4; z < 4; ++z) AddWall(builder, cube, 1, 12, {15.0 * x, 0, 5.0 * z});
       }
     },
     "mm worst drift", DriftMillimeters},
    {"pyramid",
     [](Builder& builder) {
       builder.Floor();
       AddPyramid(builder, 21);
     },
     "mm worst drift", DriftMillimeters},
    {"puppets",
     [](Builder& builder) {
       AddDish(builder, 60);
       AddPuppets(builder, 360, 6, {0, 2, 0});
     },
     "mm mean gap", GapMillimeters},
    {"sheet", [](Builder& builder) { AddSheet(builder, 60); }, "mm mean gap", GapMillimeters},
    {"rubble",
     [](Builder& builder) {
       AddDish(builder, 100);
       AddRubble(builder, 4000, 24, {0, 4, 0});
     },
     "under the ground", UnderDish},
    {"drum",
     [](Builder& builder) {
       AddDrum(builder, kDrumHalfSize);
       AddRubble(builder, 2000, 13, {0, -8, 0});
     },
     "escaped", OutsideDrum},
}};

}  // namespace

std::vector<BenchScene> ChooseScenes(std::span<char* const> names) {
  if (names.empty()) return {kScenes.begin(), kScenes.end()};
  std::vector<BenchScene> chosen;
  for (const std::string_view name : names) {
    const auto* scene = std::ranges::find(kScenes, name, &BenchScene::name);
    if (scene == kScenes.end()) return {};
    chosen.push_back(*scene);
  }
  return chosen;
}

}  // namespace taut::testing
