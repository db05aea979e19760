#include "solver/impacts/impact_system.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace taut {
namespace {

// A phase ends when no row changes its rate by more than this share of the fastest hit, or after
// about this many updates of a row for each m/s of it: a faster hit shows more. Iterating is slower
// by the ratio of the masses, so that divides the first, and multiplies the second.
constexpr float kTolerance = 1e-3F;
constexpr float kUpdatesPerSpeed = 64;
constexpr float kMaxCountedSpeed = 16;  // m/s
// No number of rounds that is affordable would carry an impact through a body this much lighter.
constexpr float kHopelessRatio = 1000;
constexpr uint32_t kLeastRounds = 3;

// The impulse (normal, friction) of one point whose rates are `rates` at `impulse`. It sticks if it
// can. Otherwise friction gets one mass for both directions, so that it comes to oppose the slip.
Vec3 SolvePoint(const Symmetric3& k, float friction, float least, Vec3 rates, Vec3 impulse) {
  const Vec3 x = {k.xx, k.xy, k.xz}, y = {k.xy, k.yy, k.yz}, z = {k.xz, k.yz, k.zz};
  const float determinant = Dot(x, Cross(y, z));
  if (determinant > 1e-4F * k.xx * k.yy * k.zz) {
    const Vec3 stuck =
        impulse - (1 / determinant) * Vec3{Dot(rates, Cross(y, z)), Dot(rates, Cross(z, x)),
                                           Dot(rates, Cross(x, y))};
    if (stuck.x >= least && Length({stuck.y, stuck.z, 0}) <= friction * stuck.x) return stuck;
  }
  const float largest = (k.yy + k.zz) / 2 + Length({(k.yy - k.zz) / 2, k.yz, 0});
  const float slide_mass = largest > 1e-6F ? 1 / largest : 0;
  for (int round = 0; round < 3; ++round) {
    const float normal = Max(impulse.x - rates.x / k.xx, least);
    rates += (normal - impulse.x) * x;
    Vec3 pull = {0, impulse.y - slide_mass * rates.y, impulse.z - slide_mass * rates.z};
    if (const float size = Length(pull); size > friction * normal)
      pull = (friction * normal / size) * pull;
    rates += (pull.y - impulse.y) * y + (pull.z - impulse.z) * z;
    impulse = {normal, pull.y, pull.z};
  }
  return impulse;
}

inline float Along(const ImpactSystem::Jacobian& row, const TwistRow& a, const TwistRow& b) {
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
  if (manifold.friction == 0 || rows_[index].mass == 0) return index;
  add(manifold.tangent);
  add(bitangent);
  const std::span<Row> three = std::span(rows_).subspan(index);
  // In units of the normal row's, so that the determinant cannot overflow.
  const auto coupling = [&](int i, int j) { return three[0].mass * Coupling(three[i], three[j]); };
  three[0].friction = manifold.friction;
  three[0].coupling = {
      1, coupling(1, 1), coupling(2, 2), coupling(0, 1), coupling(0, 2), coupling(1, 2)};
  return index;
}

uint32_t ImpactSystem::AddJointRow(uint32_t a, uint32_t b, const Jacobian& jacobian,
                                   bool only_pushes) {
  AddRow(a, b, jacobian).least = only_pushes ? 0 : -kInfinity;
  return rows_.size() - 1;
}

inline float ImpactSystem::RateOf(const Row& row) const {
  return Along(row.jacobian, nodes_[row.a].velocity, nodes_[row.b].velocity);
}

inline void ImpactSystem::Push(Row& row, float impulse) {
  const float change = impulse - std::exchange(row.impulse, impulse);
  TwistRow& a = nodes_[row.a].velocity;
  TwistRow& b = nodes_[row.b].velocity;
  a = {a.linear + change * row.response_a.linear, a.angular + change * row.response_a.angular};
  b = {b.linear + change * row.response_b.linear, b.angular + change * row.response_b.angular};
}

// These two return by how much they changed the rates.
float ImpactSystem::Relax(Row& row) {
  const float impulse = Max(row.impulse - row.mass * RateOf(row), row.least);
  if (impulse == row.impulse) return 0;
  const float change = std::fabs(impulse - row.impulse) / row.mass;
  Push(row, impulse);
  return change;
}

float ImpactSystem::RelaxWithFriction(size_t index) {
  Row& row = rows_[index];
  Row& first = rows_[index + 1];
  Row& second = rows_[index + 2];
  const float rate = RateOf(row);
  if (row.impulse == 0 && rate >= 0) return 0;
  const Vec3 old = {row.impulse, first.impulse, second.impulse};
  const Vec3 impulse = SolvePoint(row.coupling, row.friction, row.least,
                                  row.mass * Vec3{rate, RateOf(first), RateOf(second)}, old);
  Push(row, impulse.x);
  Push(first, impulse.y);
  Push(second, impulse.z);
  return Length(impulse - old) / row.mass;
}

void ImpactSystem::Iterate(bool with_hits, float tolerance, uint32_t rounds) {
  for (; rounds > 0; --rounds) {
    float change = 0;
    for (size_t i = 0, size = 0; i < rows_.size(); i += size) {
      size = rows_[i].friction > 0 ? 3 : 1;
      if (!with_hits && rows_[i].restitution > 0) continue;
      change = Max(change, size == 3 ? RelaxWithFriction(i) : Relax(rows_[i]));
    }
    if (change <= tolerance) return;
  }
}

float ImpactSystem::MassRatio() const {
  float least = kInfinity, most = 0;
  for (const Node& node : nodes_) {
    if (node.mass.inverse_mass > 0) least = Min(least, node.mass.inverse_mass);
    most = Max(most, node.mass.inverse_mass);
  }
  return most > least && most < kHopelessRatio * least ? most / least : 1;
}

void ImpactSystem::BeginPhase() {
  for (Row& row : rows_) {
    row.compression = std::exchange(row.impulse, 0);
    row.rate = RateOf(row);
  }
}

// Returns the share of the expansion that gives back no more energy than the compression took.
// Where every restitution is the same and nothing rubs, the first guess is the answer.
float ImpactSystem::Expand(float tolerance, uint32_t rounds) {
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
  Iterate(/*with_hits=*/true, tolerance, rounds);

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
  if (!(fastest > 0 && fastest < kInfinity)) return false;
  const float ratio = MassRatio();
  const float tolerance = kTolerance * fastest / ratio;
  const float updates = Min(kUpdatesPerSpeed * (1 + Min(fastest, kMaxCountedSpeed)) * ratio,
                            static_cast<float>(budget));
  const uint32_t rounds = std::max(static_cast<uint32_t>(updates) / rows(), kLeastRounds);

  // What the supports would do anyway, such as bearing weight, is no part of the impact.
  Iterate(/*with_hits=*/false, 4 * tolerance, rounds / 2);
  for (Node& node : nodes_) node.start = node.velocity;
  BeginPhase();
  Iterate(/*with_hits=*/true, tolerance, rounds);
  const auto was_hit = [](const Row& row) { return row.restitution > 0 && row.impulse > 0; };
  if (std::ranges::none_of(rows_, was_hit)) return false;
  const float share = Expand(tolerance, rounds);
  for (Row& row : rows_) Push(row, share * row.impulse);
  return std::ranges::all_of(rows_, [](const Row& row) { return std::isfinite(row.impulse); });
}

TwistRow ImpactSystem::VelocityChangeOf(uint32_t node) const {
  const Node& own = nodes_[node];
  return {own.velocity.linear - own.start.linear, own.velocity.angular - own.start.angular};
}

}  // namespace taut
