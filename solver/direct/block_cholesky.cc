#include "solver/direct/block_cholesky.h"

#include <algorithm>
#include <functional>

#include "solver/core/tracked_array.h"

namespace taut {
namespace {

using Six = std::array<double, 6>;

Six Unpacked(const Vec6& v) { return {v[0], v[1], v[2], v[3], v[4], v[5]}; }
Vec6 Packed(const Six& x) { return Vec6::Of(Triple(x[0], x[1], x[2]), Triple(x[3], x[4], x[5])); }

}  // namespace

void BlockCholesky::Reset(uint32_t nodes) {
  adjacent_.resize(std::max<size_t>(adjacent_.size(), nodes));
  for (uint32_t node = 0; node < nodes; ++node) adjacent_[node].clear();
  degree_.assign(nodes, 0);
  rank_.assign(nodes, kNone);
  pivots_.resize(nodes);
  edge_count_ = 0;
}

uint32_t BlockCholesky::Connect(uint32_t a, uint32_t b) {
  if (adjacent_[a].size() > adjacent_[b].size()) std::swap(a, b);
  const auto known = std::ranges::find(adjacent_[a], b, &Neighbor::node);
  if (known != adjacent_[a].end()) return known->edge;
  adjacent_[a].push_back({b, edge_count_});
  adjacent_[b].push_back({a, edge_count_});
  ++degree_[a];
  ++degree_[b];
  return edge_count_++;
}

void BlockCholesky::Enqueue(uint32_t node) {
  queue_.emplace_back(degree_[node], node);
  std::ranges::push_heap(queue_, std::greater<>());
}

void BlockCholesky::Eliminate(uint32_t node) {
  rank_[node] = order_.size();
  const size_t first = later_.size();
  for (const Neighbor& neighbor : adjacent_[node]) {
    if (rank_[neighbor.node] != kNone) continue;
    --degree_[neighbor.node];
    for (size_t i = first; i < later_.size(); ++i) {
      updates_.push_back({later_[i], neighbor, Connect(later_[i].node, neighbor.node)});
    }
    later_.push_back(neighbor);
  }
  order_.push_back(
      {node, static_cast<uint32_t>(later_.size()), static_cast<uint32_t>(updates_.size())});
}

bool BlockCholesky::Plan(size_t max_updates) {
  order_.clear();
  later_.clear();
  updates_.clear();
  queue_.clear();
  // Trees fall away leaf by leaf, with no queue.
  for (uint32_t start = 0; start < degree_.size(); ++start) {
    for (uint32_t node = start; rank_[node] == kNone && degree_[node] <= 1;) {
      Eliminate(node);
      if (degree_[node] == 1) node = later_.back().node;
    }
  }
  for (uint32_t node = 0; node < degree_.size(); ++node) {
    if (rank_[node] == kNone) Enqueue(node);
  }
  while (order_.size() < degree_.size()) {
    std::ranges::pop_heap(queue_, std::greater<>());
    const auto [degree, node] = queue_.back();
    queue_.pop_back();
    if (rank_[node] != kNone || degree != degree_[node]) continue;
    if (updates_.size() + size_t{degree} * (degree - 1) / 2 > max_updates) return false;
    Eliminate(node);
    for (const Neighbor& neighbor : std::span(later_).last(degree)) Enqueue(neighbor.node);
  }
  for (Update& update : updates_) {
    if (Precedes(update.second.node, update.first.node)) std::swap(update.first, update.second);
  }
  edges_.resize(edge_count_);
  return true;
}

void BlockCholesky::ClearEdges() {
  std::ranges::fill(std::as_writable_bytes(std::span(edges_)), std::byte{});
}

// Row operations, and never an inverse of the block: its stiffnesses may span twelve decades.
bool BlockCholesky::FactorPivot(Pivot& pivot, std::span<const Neighbor> later) {
  Matrix6& rows = pivot.rows;
  std::array<Six, 6> factors;
#pragma GCC unroll 6
  for (int k = 0; k < 6; ++k) {
    if (!(rows[k][k] > 0)) return false;
    pivot.inverse[k] = 1 / rows[k][k];
    const Vec6 row = rows[k];
    rows[k] = pivot.inverse[k] * row;
    factors[k] = Unpacked(rows[k]);
#pragma GCC unroll 6
    for (int i = k + 1; i < 6; ++i) rows[i] -= factors[k][i] * row;
  }
  for (const Neighbor& neighbor : later) {
    Matrix6& block = edges_[neighbor.edge];
#pragma GCC unroll 6
    for (int i = 1; i < 6; ++i) {
      Vec6 row = block[i];
#pragma GCC unroll 6
      for (int k = 0; k < i; ++k) row -= factors[k][i] * block[k];
      block[i] = row;
    }
  }
  return true;
}

// from -= first^T D^-1 second.
void BlockCholesky::Subtract(const Pivot& pivot, uint32_t first_edge, uint32_t second_edge,
                             Matrix6& from) const {
  const Matrix6& second = edges_[second_edge];
  std::array<Six, 6> scaled;
  for (int k = 0; k < 6; ++k) scaled[k] = Unpacked(pivot.inverse[k] * edges_[first_edge][k]);
  for (int i = 0; i < 6; ++i) {
    Vec6 row = from[i];
#pragma GCC unroll 6
    for (int k = 0; k < 6; ++k) row -= scaled[k][i] * second[k];
    from[i] = row;
  }
}

bool BlockCholesky::Factor() {
  Step done = {};
  for (const Step& step : order_) {
    Pivot& pivot = pivots_[step.node];
    const auto later =
        std::span(later_).subspan(done.end_neighbor, step.end_neighbor - done.end_neighbor);
    if (!FactorPivot(pivot, later)) return false;
    for (const auto [node, edge] : later) Subtract(pivot, edge, edge, pivots_[node].rows);
    for (uint32_t i = done.end_update; i < step.end_update; ++i) {
      const Update& update = updates_[i];
      Subtract(pivot, update.first.edge, update.second.edge, edges_[update.edge]);
    }
    done = step;
  }
  return true;
}

void BlockCholesky::Solve(std::span<Vec6> x) const {
  uint32_t next = 0;
  for (const Step& step : order_) {
    const Pivot& pivot = pivots_[step.node];
    Six y = Unpacked(x[step.node]);
#pragma GCC unroll 6
    for (int k = 0; k < 6; ++k) {
#pragma GCC unroll 6
      for (int i = k + 1; i < 6; ++i) y[i] -= pivot.rows[k][i] * y[k];
      y[k] *= pivot.inverse[k];
    }
    x[step.node] = Packed(y);
    for (; next < step.end_neighbor; ++next) {
      const Matrix6& block = edges_[later_[next].edge];
      Vec6 rest = x[later_[next].node];
#pragma GCC unroll 6
      for (int k = 0; k < 6; ++k) rest -= y[k] * block[k];
      x[later_[next].node] = rest;
    }
  }
  for (size_t index = order_.size(); index-- > 0;) {
    const uint32_t node = order_[index].node;
    const Pivot& pivot = pivots_[node];
    Six sums = {};
    for (const uint32_t first = index > 0 ? order_[index - 1].end_neighbor : 0; next > first;) {
      const Neighbor& neighbor = later_[--next];
#pragma GCC unroll 6
      for (int k = 0; k < 6; ++k) sums[k] += Dot(edges_[neighbor.edge][k], x[neighbor.node]);
    }
    Six y = Unpacked(x[node]);
#pragma GCC unroll 6
    for (int k = 0; k < 6; ++k) y[k] -= pivot.inverse[k] * sums[k];
#pragma GCC unroll 6
    for (int k = 5; k > 0; --k) {
#pragma GCC unroll 6
      for (int i = 0; i < k; ++i) y[i] -= pivot.rows[i][k] * y[k];
    }
    x[node] = Packed(y);
  }
}

}  // namespace taut
