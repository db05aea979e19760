#include "solver/impacts/impact_system.h"

#include <algorithm>
#include <cmath>

namespace taut {
namespace {

// Of the fastest hit: a phase ends when no row changes its rate by more.
constexpr float kTolerance = 1e-5F;
constexpr uint32_t kLeastRounds = 4;

float Along(const ImpactSystem::Jacobian& row, const TwistRow& a, const TwistRow& b) {
  return Dot(row.force, b.linear - a.linear) + Dot(row.torque_b, b.angular) -
         Dot(row.torque_a, a.angular);
}

}  // namespace

void ImpactSystem::Clear() {
  nodes_.clear();
  rows_.clear();
}

uint32_t ImpactSystem::AddNode(const TwistRow& velocity, const MassRow& mass, LockSet locks) {
  nodes_.push_back({velocity, velocity, mass, locks});
  return nodes_.size() - 1;
}

ImpactSystem::Row& ImpactSystem::AddRow(uint32_t a, uint32_t b, const Jacobian& jacobian) {
  const auto response = [&](const Node& node, const Vec3& force, const Vec3& torque) {
    return TwistRow{node.mass.inverse_mass * node.locks.FreeShift(force),
                    node.mass.inverse_inertia * torque};
  };
  Row& row = rows_.emplace_back(Row{a, b, jacobian,
                                    response(nodes_[a], -jacobian.force, -jacobian.torque_a),
                                    response(nodes_[b], jacobian.force, jacobian.torque_b)});
  // Locks can leave a row nothing to move but by rounding.
  const float least = 1e-6F * LengthSquared(jacobian.force) *
                      (nodes_[a].mass.inverse_mass + nodes_[b].mass.inverse_mass);
  const float inverse = Coupling(row, row);
  row.mass = inverse > Max(least, 1e-30F) ? 1 / inverse : 0;
  return row;
}

float ImpactSystem::Coupling(const Row& row, const Row& other) const {
  return Along(row.jacobian, other.response_a, other.response_b);
}

uint32_t ImpactSystem::AddPoint(uint32_t a, uint32_t b, const Manifold& manifold, uint32_t point,
                                float restitution) {
  const Vec3 bitangent = Cross(manifold.normal, manifold.tangent);
  const Vec3 aside = manifold.lever1[point] * bitangent - manifold.lever2[point] * manifold.tangent;
  const auto add = [&](const Vec3& force) -> Row& {
    return AddRow(
        a, b, {force, Cross(manifold.arm_a + aside, force), Cross(manifold.arm_b + aside, force)});
  };
  const uint32_t index = rows_.size();
  add(manifold.normal).restitution = restitution;
  rows_[index].friction = manifold.friction;
  if (manifold.friction == 0) return index;

  // One mass for both, from the larger eigenvalue, so that friction opposes the slip.
  add(manifold.tangent);
  Row& second = add(bitangent);
  Row& first = rows_[index + 1];
  const float k11 = Coupling(first, first);
  const float k22 = Coupling(second, second);
  const float largest = (k11 + k22) / 2 + Length({(k11 - k22) / 2, Coupling(first, second), 0});
  first.mass = second.mass = first.mass + second.mass > 0 ? 1 / largest : 0;
  return index;
}

uint32_t ImpactSystem::AddJointRow(uint32_t a, uint32_t b, const Jacobian& jacobian,
                                   bool only_pushes) {
  AddRow(a, b, jacobian).least = only_pushes ? 0 : -kInfinity;
  return rows_.size() - 1;
}

float ImpactSystem::RateOf(const Row& row) const {
  return Along(row.jacobian, nodes_[row.a].velocity, nodes_[row.b].velocity);
}

// Sets the row's impulse, and returns by how much that changed its rate.
float ImpactSystem::Push(Row& row, float impulse) {
  const float change = impulse - std::exchange(row.impulse, impulse);
  if (change == 0 || row.mass == 0) return 0;
  TwistRow& a = nodes_[row.a].velocity;
  TwistRow& b = nodes_[row.b].velocity;
  a = {a.linear + change * row.response_a.linear, a.angular + change * row.response_a.angular};
  b = {b.linear + change * row.response_b.linear, b.angular + change * row.response_b.angular};
  return std::fabs(change) / row.mass;
}

// One row, and its friction.
float ImpactSystem::Relax(size_t index) {
  Row& row = rows_[index];
  const float change = Push(row, Max(row.impulse - row.mass * RateOf(row), row.least));
  if (row.friction == 0) return change;
  Row& first = rows_[index + 1];
  Row& second = rows_[index + 2];
  Vec3 pull = {first.impulse - first.mass * RateOf(first),
               second.impulse - second.mass * RateOf(second), 0};
  const float limit = row.friction * row.impulse;
  if (LengthSquared(pull) > limit * limit) pull = (limit / Length(pull)) * pull;
  const float first_change = Push(first, pull.x);
  return std::max({change, first_change, Push(second, pull.y)});
}

void ImpactSystem::Iterate(bool with_hits, float tolerance, uint32_t budget) {
  for (uint32_t rounds = std::max(budget / rows(), kLeastRounds); rounds > 0; --rounds) {
    float change = 0;
    for (size_t i = 0; i<rows_.size(); i += rows_[i].friction> 0 ? 3 : 1) {
      if (with_hits || rows_[i].restitution == 0) change = Max(change, Relax(i));
    }
    if (change <= tolerance) return;
  }
}

void ImpactSystem::BeginPhase() {
  for (Row& row : rows_) {
    row.compression = std::exchange(row.impulse, 0);
    row.rate = RateOf(row);
  }
}

// Returns the share of the expansion that gives back no more energy than the compression took.
// Where every restitution is the same and nothing rubs, the first guess is the answer.
float ImpactSystem::Expand(float tolerance, uint32_t budget) {
  float lost = 0;
  float restitution = 0;
  for (const Row& row : rows_) {
    lost -= row.impulse * (row.rate + RateOf(row)) / 2;
    restitution = Max(restitution, row.restitution);
  }
  BeginPhase();
  for (Row& row : rows_) {
    if (row.restitution > 0) row.least = row.restitution * row.compression;
    Push(row, row.restitution > 0 ? row.least : restitution * row.compression);
  }
  Iterate(/*with_hits=*/true, tolerance, budget);

  // A share s of the expansion does the work s linear + s^2 quadratic.
  float linear = 0, quadratic = 0;
  for (const Row& row : rows_) {
    linear += row.impulse * row.rate;
    quadratic += row.impulse * (RateOf(row) - row.rate) / 2;
  }
  lost = Max(lost, 0);
  if (linear + quadratic <= lost) return 1;
  if (!(quadratic > 0)) return 0;
  const double root = std::sqrt(double{linear} * linear + 4.0 * quadratic * lost);
  return Clamp(static_cast<float>((root - linear) / (2.0 * quadratic)), 0, 1);
}

bool ImpactSystem::Solve(uint32_t budget) {
  float fastest = 0;
  for (const Row& row : rows_) {
    if (row.restitution > 0) fastest = Max(fastest, -RateOf(row));
  }
  if (!(fastest > 0)) return false;
  const float tolerance = kTolerance * fastest;

  // What the supports would do anyway, such as bearing weight, is no part of the impact.
  Iterate(/*with_hits=*/false, 10 * tolerance, budget / 2);
  for (Node& node : nodes_) node.start = node.velocity;
  BeginPhase();
  Iterate(/*with_hits=*/true, tolerance, budget);
  const auto was_hit = [](const Row& row) { return row.restitution > 0 && row.impulse > 0; };
  if (std::ranges::none_of(rows_, was_hit)) return false;
  const float share = Expand(tolerance, budget);
  for (Row& row : rows_) Push(row, share * row.impulse);
  return std::ranges::all_of(rows_, [](const Row& row) { return std::isfinite(row.impulse); });
}

TwistRow ImpactSystem::VelocityChangeOf(uint32_t node) const {
  const Node& own = nodes_[node];
  return {own.velocity.linear - own.start.linear, own.velocity.angular - own.start.angular};
}

}  // namespace taut
