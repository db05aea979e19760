// Times characters on a mesh, bodies on a height field, and the cooking of a large mesh, on one
// thread.
#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <utility>
#include <vector>

#include "tests/bench/timing.h"
#include "tests/solver/support/builder.h"
#include "tests/solver/support/threads.h"

namespace taut::testing {
namespace {

constexpr int kTicks = 300;

float Hills(float x, float z) { return 1.5F * std::sin(x / 6) * std::cos(z / 5); }

Position OverHills(float x, float z, float height) { return {x, Hills(x, z) + height, z}; }

// Each walks in a circle at 4 m/s, among blocks that it must step onto or go round.
void WalkCharacters() {
  constexpr int kCharacters = 500;
  Builder b;
  b.Static(b.Add(Terrain(256, 1, Hills)), {});
  const std::array blocks = {b.Box(1, 0.2F, 1), b.Box(1, 1.5F, 1)};
  const BodyProperties walker = {
      .shape = b.Capsule(0.3F, 0.6F), .mass = 80, .character = CharacterProperties{}};
  std::vector<BodyId> ids;
  for (int i = 0; i < kCharacters; ++i) {
    const auto [row, column] = std::div(i, 23);
    const auto x = static_cast<float>(9 * column - 100), z = static_cast<float>(9 * row - 100);
    b.Static(blocks[i % 2], OverHills(x + 4, z + 3, 0));
    ids.push_back(b.Add({.properties = walker, .position = OverHills(x, z, 1)}));
  }
  const double ms = Milliseconds([&] {
    for (int tick = 0; tick < kTicks; ++tick) {
      for (int i = 0; i < kCharacters; ++i) {
        const float heading = 0.02F * static_cast<float>(tick) + static_cast<float>(i);
        Must(
            b.world.SetCharacterInput(ids[i], {{4 * std::cos(heading), 0, 4 * std::sin(heading)}}));
      }
      b.world.Step();
    }
  });
  int above = 0;
  for (const BodyId id : ids) {
    const Position at = b[id].position;
    above += at.y > Hills(static_cast<float>(at.x), static_cast<float>(at.z)) ? 1 : 0;
  }
  std::printf("characters   %.3f ms a tick, %d above the ground\n", ms / kTicks, above);
}

void DropOnHeightField() {
  constexpr uint32_t kSamples = 256;
  constexpr int kBodies = 2000;
  Builder b({.allow_sleep = false});
  HeightFieldDef field = {kSamples, kSamples};
  for (uint32_t row = 0; row < kSamples; ++row) {
    for (uint32_t column = 0; column < kSamples; ++column)
      field.heights.push_back(Hills(static_cast<float>(column), static_cast<float>(row)));
  }
  b.Static(b.Add(field), {});
  const std::array shapes = {b.Box(0.4F, 0.4F, 0.4F), b.Sphere(0.4F), b.Capsule(0.3F, 0.4F)};
  for (int i = 0; i < kBodies; ++i) {
    const auto [row, column] = std::div(i, 45);
    b.Add({.properties = {.shape = shapes[(i + row) % 3]},
           .position = OverHills(static_cast<float>(40 + 4 * column),
                                 static_cast<float>(40 + 4 * row), 2)});
  }
  const double ms = Milliseconds([&] {
    for (int tick = 0; tick < kTicks; ++tick) b.world.Step();
  });
  int above = 0;
  for (const BodyState& body : b.world.BodyStates()) {
    const Position& at = body.position;
    above += at.y > Hills(static_cast<float>(at.x), static_cast<float>(at.z)) ? 1 : 0;
  }
  std::printf("height field %.3f ms a tick, %d above the ground\n", ms / kTicks, above);
}

void CookMesh() {
  MeshDef mesh = Terrain(708, 1, Hills);
  const size_t triangles = mesh.indices.size() / 3;
  const double ms = Milliseconds([&] { Must(Shape::Create(std::move(mesh))); });
  std::printf("cooking      %.0f ms for %zu triangles\n", ms, triangles);
}

}  // namespace
}  // namespace taut::testing

int main() {
  taut::testing::WithThreads(1, [] {
    taut::testing::WalkCharacters();
    taut::testing::DropOnHeightField();
    taut::testing::CookMesh();
  });
}
