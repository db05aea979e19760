// L D L^T of a sparse positive definite matrix of 6 x 6 blocks. A node of its graph is a block on
// the diagonal, and an edge is one off it.
//
// The node with the fewest neighbours goes first. That adds no edge to a tree and one for each node
// of a ring, so both take linear time.
#ifndef TAUT_SOLVER_DIRECT_BLOCK_CHOLESKY_H_
#define TAUT_SOLVER_DIRECT_BLOCK_CHOLESKY_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "solver/direct/algebra.h"

namespace taut {

class BlockCholesky {
 public:
  void Reset(uint32_t nodes);
  // Returns the edge between two different nodes, which may be there already.
  uint32_t Connect(uint32_t a, uint32_t b);
  // Chooses the order of elimination. False if that would change more than `max_updates` edges.
  bool Plan(size_t max_updates);

  // An edge's block has the rows of the one of its nodes that goes first.
  bool Precedes(uint32_t a, uint32_t b) const { return rank_[a] < rank_[b]; }
  void ClearEdges();
  Matrix6& diagonal(uint32_t node) { return pivots_[node].rows; }
  Matrix6& edge(uint32_t index) { return edges_[index]; }

  // In place. False if rounding has left the matrix indefinite.
  bool Factor();
  void Solve(std::span<Vec6> x) const;

  size_t blocks() const { return order_.size() + edges_.size(); }
  size_t products() const { return edges_.size() + updates_.size(); }

 private:
  struct Neighbor {
    uint32_t node, edge;
  };
  struct Pivot {
    Matrix6 rows;  // L^T in the upper triangle, once factored
    std::array<double, 6> inverse;
  };
  // Eliminating a node changes the edge between each two of its neighbours.
  struct Update {
    Neighbor first, second;
    uint32_t edge;
  };
  struct Step {
    uint32_t node, end_neighbor, end_update;
  };

  void Eliminate(uint32_t node);
  void Enqueue(uint32_t node);
  bool FactorPivot(Pivot& pivot, std::span<const Neighbor> later);
  void Subtract(const Pivot& pivot, uint32_t first_edge, uint32_t second_edge, Matrix6& from) const;

  std::vector<std::vector<Neighbor>> adjacent_;  // never shrinks, to keep its allocations
  std::vector<uint32_t> degree_, rank_;
  std::vector<std::pair<uint32_t, uint32_t>> queue_;  // degree and node; stale entries are skipped
  uint32_t edge_count_ = 0;

  std::vector<Step> order_;
  std::vector<Neighbor> later_;  // of each step, the neighbours that go after it
  std::vector<Update> updates_;
  std::vector<Pivot> pivots_;
  std::vector<Matrix6> edges_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_DIRECT_BLOCK_CHOLESKY_H_
