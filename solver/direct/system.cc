#include "solver/direct/system.h"

#include <algorithm>
#include <cmath>

#include "taut/limits.h"

namespace taut {
namespace {

// Of a weight to the lightest thing that it acts on. Rounding then costs that body 1e-4 of its
// mass.
constexpr double kMaxContrast = 1e12;
// Of a locked axis: so far above any weight that the other axes feel it as fixed.
constexpr double kLockedMass = 1e80;
}  // namespace

void System::Reset(uint32_t mover_count) {
  movers.assign(mover_count, {});
  velocities.assign(mover_count, {});
  terms.clear();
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

Term& System::AddTerm(uint32_t a, uint32_t b, int size) {
  Term& term = terms.emplace_back();
  term.a = a;
  term.b = b;
  term.size = size;
  if (a < movers.size() && b < movers.size()) term.edge = matrix_.Connect(a, b);
  return term;
}

bool System::Plan() { return matrix_.Plan(limits::kMaxDirectFill); }

void System::Weigh(Term& term, double wanted) const {
  term.mobility = 1 / (kMaxContrast * wanted);
  for (const auto& [a, b] : std::span(term.rows).first(term.size)) {
    double mobility = 0;
    if (term.a < movers.size()) mobility += Dot(a, movers[term.a].VelocityFor(a));
    if (term.b < movers.size()) mobility += Dot(b, movers[term.b].VelocityFor(b));
    term.mobility = std::max(term.mobility, mobility);
  }
  term.weight = std::min(wanted, kMaxContrast / term.mobility);
}

void System::Assemble(const Term& term) {
  const bool uniform = term.held() && !term.soft;
  const bool a_first = term.edge != kNone && matrix_.Precedes(term.a, term.b);
  Matrix3 stiffness;
  if (!uniform) stiffness = term.Stiffness();
  for (int i = 0; i < term.size; ++i) {
    const Term::Row row = term.rows[i];
    Term::Row weighed = {term.weight * row.a, term.weight * row.b};
    if (!uniform) {
      weighed = {};
      for (int j = 0; j < term.size; ++j) {
        weighed.a += stiffness(i, j) * term.rows[j].a;
        weighed.b += stiffness(i, j) * term.rows[j].b;
      }
    }
    if (term.a < movers.size()) AddOuter(row.a, weighed.a, matrix_.diagonal(term.a));
    if (term.b < movers.size()) AddOuter(row.b, weighed.b, matrix_.diagonal(term.b));
    if (term.edge == kNone) continue;
    AddOuter(a_first ? row.a : row.b, a_first ? weighed.b : weighed.a, matrix_.edge(term.edge));
  }
  work += 3 * static_cast<uint64_t>(term.size);
}

bool System::Factor() {
  matrix_.ClearEdges();
  for (uint32_t node = 0; node < movers.size(); ++node) {
    const Mover& mover = movers[node];
    const Matrix3 inertia = mover.inertia + mover.stiffening;
    Matrix6& block = matrix_.diagonal(node);
    for (int i = 0; i < 3; ++i) {
      block[i] = Vec6::Of(Triple(mover.mass * Triple::Unit(i)), Triple::Zero());
      block[3 + i] = Vec6::Of(Triple::Zero(), Triple(inertia.col(i)));
      if (!mover.locked) continue;
      const Triple held = kLockedMass * Triple::Unit(i);
      if (mover.free[i] == 0) block[i] += Vec6::Of(held, Triple::Zero());
      if (mover.free[3 + i] == 0) block[3 + i] += Vec6::Of(Triple::Zero(), held);
    }
  }
  for (const Term& term : terms) {
    if (term.held() || (term.grip == Grip::kSlipping && term.sideways > 0)) Assemble(term);
  }
  work += 3 * matrix_.blocks() + 7 * matrix_.products();
  factored_ = matrix_.Factor();
  return factored_;
}

void System::Substitute() {
  matrix_.Solve(sums_);
  for (size_t node = 0; node < movers.size(); ++node) {
    if (movers[node].locked) sums_[node] = movers[node].Free(sums_[node]);
  }
  std::fill(sums_.begin() + static_cast<ptrdiff_t>(movers.size()), sums_.end(), Vec6{});
  work += 2 * (matrix_.blocks() + terms.size());
  ++solves;
}

void System::MeasureRates() {
  for (Term& term : terms) term.rate = Along(term, velocities[term.a], velocities[term.b]);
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
  for (const Term& term : terms) Spread(term, term.impulse, sums_);
  return sums_;
}

void System::Relax(Term& term) {
  const Triple before = term.impulse;
  const auto push = [&](const Triple& change) {
    for (int i = 0; i < term.size; ++i) {
      const auto& [a, b] = term.rows[i];
      if (term.a < movers.size()) velocities[term.a] += change[i] * movers[term.a].VelocityFor(a);
      if (term.b < movers.size()) velocities[term.b] += change[i] * movers[term.b].VelocityFor(b);
    }
  };
  // No eigenvalue of the rows' mobility is above this, so the step cannot overshoot.
  double mobility = term.size * term.mobility;
  Triple miss = Along(term, velocities[term.a], velocities[term.b]) - term.target;
  if (term.soft) {
    miss += term.compliance * before;
    mobility += term.compliance.topLeftCorner(term.size, term.size).trace();
  }
  term.impulse -= miss / mobility;
  if (term.law == Law::kRange) {
    const double from_high = term.impulse[0] + (term.high - term.target[0]) / mobility;
    term.impulse[0] = std::max(term.impulse[0], 0.0) + std::min(from_high, 0.0);
  } else if (const double size = term.impulse.norm(); size > term.bound) {
    term.impulse *= term.bound / size;
  }
  push(term.impulse - before);
  work += term.size;
}

// W J (M + J^T W J)^-1 J^T passes impulses that move something, and stops those that cancel. Each
// round passes what the last one held back.
void System::RelieveLocks() {
  constexpr int kRounds = 3;
  const auto rigid = [](const Term& term) { return term.law == Law::kLock && !term.soft; };
  relieved_.assign(terms.size(), Triple::Zero());
  for (int round = 0; round < kRounds; ++round) {
    sums_.assign(velocities.size(), {});
    for (size_t i = 0; i < terms.size(); ++i) {
      if (rigid(terms[i])) Spread(terms[i], terms[i].impulse - relieved_[i], sums_);
    }
    Substitute();
    for (size_t i = 0; i < terms.size(); ++i) {
      const Term& term = terms[i];
      if (rigid(term)) relieved_[i] += term.weight * Along(term, sums_[term.a], sums_[term.b]);
    }
  }
  for (size_t i = 0; i < terms.size(); ++i) {
    if (rigid(terms[i])) terms[i].impulse = relieved_[i];
  }
}

}  // namespace taut
