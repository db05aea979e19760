#include "solver/direct/block_cholesky.h"

#include "gtest/gtest.h"
#include "tests/solver/support/builder.h"

namespace taut::testing {
namespace {

void AddOuter(const Vec6& a, const Vec6& b, Matrix6& m) {
  for (int i = 0; i < 6; ++i) m[i] += a[i] * b;
}

Vec6 AnyVec6(Random& random) { return Vec6::Of(random.Within(1), random.Within(1)); }

// The matrix is the identity plus an outer product for each spring, so its product with a known
// answer needs no matrix.
TEST(BlockCholesky, SolvesRandomGraphs) {
  for (uint32_t seed = 0; seed < 40; ++seed) {
    Random random(seed);
    const uint32_t nodes = 2 + random.Below(30);
    BlockCholesky matrix;
    matrix.Reset(nodes);
    std::vector<std::array<uint32_t, 3>> springs;
    for (uint32_t i = random.Below(3 * nodes); i > 0; --i) {
      const uint32_t a = random.Below(nodes);
      const uint32_t b = (a + 1 + random.Below(nodes - 1)) % nodes;
      springs.push_back({a, b, matrix.Connect(a, b)});
    }
    ASSERT_TRUE(matrix.Plan(1 << 20));
    matrix.ClearEdges();
    std::vector<Vec6> answer(nodes);
    for (uint32_t node = 0; node < nodes; ++node) {
      answer[node] = AnyVec6(random);
      for (int i = 0; i < 3; ++i) {
        matrix.diagonal(node)[i] = Vec6::Of(Triple(Triple::Unit(i)), Triple::Zero());
        matrix.diagonal(node)[3 + i] = Vec6::Of(Triple::Zero(), Triple(Triple::Unit(i)));
      }
    }
    std::vector<Vec6> x = answer;
    for (auto [a, b, edge] : springs) {
      if (matrix.Precedes(b, a)) std::swap(a, b);
      const Vec6 on_a = 100 * AnyVec6(random);
      const Vec6 on_b = 100 * AnyVec6(random);
      AddOuter(on_a, on_a, matrix.diagonal(a));
      AddOuter(on_b, on_b, matrix.diagonal(b));
      AddOuter(on_a, on_b, matrix.edge(edge));
      const double stretch = Dot(on_a, answer[a]) + Dot(on_b, answer[b]);
      x[a] += stretch * on_a;
      x[b] += stretch * on_b;
    }
    ASSERT_TRUE(matrix.Factor());
    matrix.Solve(x);
    for (uint32_t node = 0; node < nodes; ++node) {
      EXPECT_LT(Dot(x[node] - answer[node], x[node] - answer[node]), 1e-16) << seed;
    }
  }
}

TEST(BlockCholesky, TreesNeedNoFillAndRingsOneBlockForEachNode) {
  constexpr uint32_t kNodes = 500;
  Random random(1);
  BlockCholesky matrix;
  matrix.Reset(kNodes);
  for (uint32_t node = 1; node < kNodes; ++node) {
    matrix.Connect(random.OneIn(2) ? 0 : random.Below(node), node);
  }
  EXPECT_TRUE(matrix.Plan(0));

  for (const uint32_t allowed : {kNodes / 2, kNodes}) {
    matrix.Reset(kNodes);
    for (uint32_t node = 0; node < kNodes; ++node) matrix.Connect(node, (node + 1) % kNodes);
    EXPECT_EQ(matrix.Plan(allowed), allowed == kNodes);
  }
}

}  // namespace
}  // namespace taut::testing
