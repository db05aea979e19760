#include "solver/direct/system.h"

#include <algorithm>
#include <cmath>

#include "solver/core/work_meter.h"
#include "taut/limits.h"

namespace taut {
namespace {

// Of a weight to the lightest thing that it acts on. Rounding then costs that body 1e-4 of its
// mass.
constexpr double kMaxContrast = 1e12;
// Of a locked axis: so far above any weight that the other axes feel it as fixed.
constexpr double kLockedMass = 1e80;

// A block's rows, times its stiffness.
template <int... kRows>
std::array<RowBlock::Row, sizeof...(kRows)> Weighed(const RowBlock& block) {
  using Row = RowBlock::Row;
  if (block.held() && !block.soft)
    return {Row{block.weight * block.rows[kRows].a, block.weight * block.rows[kRows].b}...};
  const Matrix3 stiffness = block.Stiffness();
  const auto row = [&](int i) {
    return Row{(... + (stiffness(i, kRows) * block.rows[kRows].a)),
               (... + (stiffness(i, kRows) * block.rows[kRows].b))};
  };
  return {row(kRows)...};
}

// m += J^T W J, for one side of each. A row of `m` is read and written once.
template <size_t kSize>
void AddOuters(const RowBlock& block, Vec6 RowBlock::Row::*left,
               const std::array<RowBlock::Row, kSize>& weighed, Vec6 RowBlock::Row::*right,
               Matrix6& m) {
#pragma GCC unroll 6
  for (int i = 0; i < 6; ++i) {
    Vec6 row = m[i];
#pragma GCC unroll 3
    for (size_t k = 0; k < kSize; ++k) row += (block.rows[k].*left)[i] * (weighed[k].*right);
    m[i] = row;
  }
}

}  // namespace

void Mover::SetMass(float inverse_mass, const Symmetric3& world_inverse_inertia, LockSet locks) {
  mass = 1.0 / inverse_mass;
  locked = locks.any();
  Matrix3 definite = inverse_inertia = Widened(world_inverse_inertia);
  if (locked) {
    free = Vec6::Of(locks.FreeShift(Splat(1)), locks.FreeTurn(Splat(1)));
    // Any moment will do about an axis that has no spin.
    definite.diagonal() += Triple::Ones() - free.angular();
  }
  inertia = InverseOfDefinite(definite);
}

void System::Reset(uint32_t mover_count) {
  movers.assign(mover_count, {});
  velocities.assign(mover_count, {});
  blocks.clear();
  matrix_.Reset(mover_count);
  factored_ = false;
  solves = 0;
  work = 0;
  max_work = limits::kMaxDirectWork;
}

uint32_t System::AddFixedNode() {
  velocities.emplace_back();
  return velocities.size() - 1;
}

RowBlock& System::AddBlock(uint32_t a, uint32_t b, int size) {
  RowBlock& block = blocks.emplace_back();
  block.a = a;
  block.b = b;
  block.size = size;
  if (a < movers.size() && b < movers.size()) block.edge = matrix_.Connect(a, b);
  return block;
}

bool System::Plan() { return matrix_.Plan(limits::kMaxDirectFill); }

void System::Weigh(RowBlock& block, double wanted) const {
  block.inverse_effective_mass = 1 / (kMaxContrast * wanted);
  for (const auto& [a, b] : std::span(block.rows).first(block.size)) {
    double inverse_effective_mass = 0;
    if (block.a < movers.size()) inverse_effective_mass += Dot(a, movers[block.a].VelocityFor(a));
    if (block.b < movers.size()) inverse_effective_mass += Dot(b, movers[block.b].VelocityFor(b));
    block.inverse_effective_mass = std::max(block.inverse_effective_mass, inverse_effective_mass);
  }
  block.weight = std::min(wanted, kMaxContrast / block.inverse_effective_mass);
}

void System::Assemble(const RowBlock& block) {
  const bool a_first = block.edge != kNone && matrix_.Precedes(block.a, block.b);
  const auto add = [&](const auto& weighed) {
    using Row = RowBlock::Row;
    if (block.a < movers.size())
      AddOuters(block, &Row::a, weighed, &Row::a, matrix_.diagonal(block.a));
    if (block.b < movers.size())
      AddOuters(block, &Row::b, weighed, &Row::b, matrix_.diagonal(block.b));
    if (block.edge == kNone) return;
    AddOuters(block, a_first ? &Row::a : &Row::b, weighed, a_first ? &Row::b : &Row::a,
              matrix_.edge(block.edge));
  };
  if (block.size == 1) add(Weighed<0>(block));
  if (block.size == 2) add(Weighed<0, 1>(block));
  if (block.size == 3) add(Weighed<0, 1, 2>(block));
  work += 3 * static_cast<uint64_t>(block.size);
}

bool System::Factor() {
  matrix_.ClearEdges();
  for (uint32_t node = 0; node < movers.size(); ++node) {
    const Mover& mover = movers[node];
    const Matrix3 inertia = mover.inertia + mover.stiffening;
    Matrix6& diagonal = matrix_.diagonal(node);
    for (int i = 0; i < 3; ++i) {
      diagonal[i] = Vec6::Of(Triple(mover.mass * Triple::Unit(i)), Triple::Zero());
      diagonal[3 + i] = Vec6::Of(Triple::Zero(), Triple(inertia.col(i)));
      if (!mover.locked) continue;
      const Triple held = kLockedMass * Triple::Unit(i);
      if (mover.free[i] == 0) diagonal[i] += Vec6::Of(held, Triple::Zero());
      if (mover.free[3 + i] == 0) diagonal[3 + i] += Vec6::Of(Triple::Zero(), held);
    }
  }
  for (const RowBlock& block : blocks) {
    if (block.held() || (block.active_state == ActiveState::kSlipping && block.sideways > 0))
      Assemble(block);
  }
  work += 3 * matrix_.blocks() + 7 * matrix_.products();
  SpendWork(matrix_.blocks() + matrix_.products());
  factored_ = matrix_.Factor();
  return factored_;
}

void System::Substitute() {
  matrix_.Solve(sums_);
  for (size_t node = 0; node < movers.size(); ++node) {
    if (movers[node].locked) sums_[node] = movers[node].Free(sums_[node]);
  }
  std::fill(sums_.begin() + static_cast<ptrdiff_t>(movers.size()), sums_.end(), Vec6{});
  work += 2 * (matrix_.blocks() + blocks.size());
  SpendWork(blocks.size());
  ++solves;
}

void System::MeasureRates() {
  for (RowBlock& block : blocks)
    block.rate = Along(block, velocities[block.a], velocities[block.b]);
}

double System::Energy() const {
  double sum = 0;
  for (size_t node = 0; node < movers.size(); ++node) {
    sum += Dot(velocities[node], movers[node].MomentumAt(velocities[node]));
  }
  return sum;
}

double System::FreeEnergy() const {
  double sum = 0;
  for (const Mover& mover : movers) sum += Dot(mover.momentum, mover.VelocityFor(mover.momentum));
  return sum;
}

std::span<const Vec6> System::SumImpulses() {
  sums_.assign(velocities.size(), {});
  for (const RowBlock& block : blocks) Spread(block, block.impulse, sums_);
  return sums_;
}

void System::Relax(RowBlock& block) {
  const Triple before = block.impulse;
  const auto push = [&](const Triple& change) {
    for (int i = 0; i < block.size; ++i) {
      const auto& [a, b] = block.rows[i];
      if (block.a < movers.size())
        velocities[block.a] += change[i] * movers[block.a].VelocityFor(a);
      if (block.b < movers.size())
        velocities[block.b] += change[i] * movers[block.b].VelocityFor(b);
    }
  };
  // No eigenvalue of the rows' inverse effective mass is above this, so the step cannot overshoot.
  double inverse_effective_mass = block.size * block.inverse_effective_mass;
  Triple miss = Along(block, velocities[block.a], velocities[block.b]) - block.target;
  if (block.soft) {
    miss += block.compliance * before;
    inverse_effective_mass += block.compliance.topLeftCorner(block.size, block.size).trace();
  }
  block.impulse -= miss / inverse_effective_mass;
  if (block.type == RowType::kRange) {
    const double from_high =
        block.impulse[0] + (block.high - block.target[0]) / inverse_effective_mass;
    block.impulse[0] = std::max(block.impulse[0], 0.0) + std::min(from_high, 0.0);
  } else if (const double size = block.impulse.norm(); size > block.bound) {
    block.impulse *= block.bound / size;
  }
  if (block.pulls_only) block.impulse[0] = std::min(block.impulse[0], 0.0);
  push(block.impulse - before);
  work += block.size;
}

// W J (M + J^T W J)^-1 J^T passes impulses that move something, and stops those that cancel. Each
// round passes what the last one held back.
void System::RelieveLocks() {
  constexpr int kRounds = 3;
  const auto rigid = [](const RowBlock& block) {
    return block.type == RowType::kLock && !block.soft;
  };
  relieved_.assign(blocks.size(), Triple::Zero());
  for (int round = 0; round < kRounds; ++round) {
    sums_.assign(velocities.size(), {});
    for (size_t i = 0; i < blocks.size(); ++i) {
      if (rigid(blocks[i])) Spread(blocks[i], blocks[i].impulse - relieved_[i], sums_);
    }
    Substitute();
    for (size_t i = 0; i < blocks.size(); ++i) {
      const RowBlock& block = blocks[i];
      if (rigid(block)) relieved_[i] += block.weight * Along(block, sums_[block.a], sums_[block.b]);
    }
  }
  for (size_t i = 0; i < blocks.size(); ++i) {
    if (rigid(blocks[i])) blocks[i].impulse = relieved_[i];
  }
}

}  // namespace taut
