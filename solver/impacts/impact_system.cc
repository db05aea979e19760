#include "solver/impacts/impact_system.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "solver/core/packed_box.h"
#include "solver/direct/system.h"

namespace taut {
namespace {

// A phase ends when no row changes its rate by more than this share of the fastest hit, or after
// about this many updates of a row for each m/s of it: a faster hit shows more. Iterating is slower
// by the ratio of the masses, so that divides the first, and multiplies the second.
constexpr float kTolerance = 1e-3F;
constexpr float kUpdatesPerSpeed = 64;
constexpr float kMaxCountedSpeed = 16;  // m/s
constexpr float kMaxCountedRatio = 1000;
constexpr uint32_t kLeastRounds = 3;
// Among like masses these cost less than the direct solver, and mostly make it needless.
constexpr uint32_t kLeastExactRounds = 24;
// An error that passes in fewer rounds than this may be left that much larger.
constexpr float kSlowRounds = 64;
// The direct solver soon finds which points push, and then takes a step for each that slips. If it
// is stopped before the end, some slip too little.
constexpr int kFrictionSteps = 6;

template <int kLane>
Float4 Broadcast(Float4 v) {
  return Shuffle<kLane, kLane, kLane, kLane>(v);
}

// The sum of three vectors, each times one lane of `weights`.
Float4 Combine(Float4 x, Float4 y, Float4 z, Float4 weights) {
  return x * Broadcast<0>(weights) + y * Broadcast<1>(weights) + z * Broadcast<2>(weights);
}

// The vectors in the first three lanes, each in a register of its own.
std::array<Float4, 3> Transposed(const Vec3x4& v) {
  const Float4 zero = {};
  const Float4 low_xy = Shuffle<0, 4, 1, 5>(v.x, v.y);
  const Float4 low_z = Shuffle<0, 4, 1, 5>(v.z, zero);
  const Float4 high_xy = Shuffle<2, 6, 3, 7>(v.x, v.y);
  const Float4 high_z = Shuffle<2, 6, 3, 7>(v.z, zero);
  return {Shuffle<0, 1, 4, 5>(low_xy, low_z), Shuffle<2, 3, 6, 7>(low_xy, low_z),
          Shuffle<0, 1, 4, 5>(high_xy, high_z)};
}

}  // namespace

inline Float4 ImpactSystem::Block::Rates(const Velocity& of_a, const Velocity& of_b) const {
  return Combine(force.x, force.y, force.z, of_b.linear - of_a.linear) +
         (Combine(torque_b.x, torque_b.y, torque_b.z, of_b.angular) -
          Combine(torque_a.x, torque_a.y, torque_a.z, of_a.angular));
}

// In units of the normal row's, so that the determinant cannot overflow.
void ImpactSystem::Block::Couple() {
  for (int i = 0; i < 3; ++i) coupling[i] = mass * Rates(response_a[i], response_b[i]);
  const Vec3 x = Unpacked(coupling[0]), y = Unpacked(coupling[1]), z = Unpacked(coupling[2]);
  const float determinant = Dot(x, Cross(y, z));
  may_stick = determinant > 1e-4F * y.y * z.z;
  const float scale = may_stick ? 1 / determinant : 0;
  inverse = {scale * Packed(Cross(y, z)), scale * Packed(Cross(z, x)), scale * Packed(Cross(x, y))};
  const float largest = (y.y + z.z) / 2 + Length(Vec3{(y.y - z.z) / 2, y.z, 0});
  slide_mass = largest > 1e-6F ? 1 / largest : 0;
}

// The impulse of a point that cannot stick, from its rates times `mass`. Friction gets one mass for
// both directions, so that it comes to oppose the slip.
inline Float4 ImpactSystem::Block::Slide(Float4 rates) const {
  constexpr int kRounds = 2;
  Float4 now = impulse;
  for (int round = 0; round < kRounds; ++round) {
    const float normal = Max(now[0] - rates[0], least);
    rates += (normal - now[0]) * coupling[0];
    Float4 pull = now - slide_mass * rates;
    const float limit = friction * normal;
    pull *= Min(limit / std::sqrt(pull[1] * pull[1] + pull[2] * pull[2] + 1e-36F), 1);
    rates += Broadcast<1>(pull - now) * coupling[1] + Broadcast<2>(pull - now) * coupling[2];
    now = pull;
    now[0] = normal;
  }
  return now;
}

ImpactSystem::ImpactSystem() = default;
ImpactSystem::ImpactSystem(ImpactSystem&&) noexcept = default;
ImpactSystem::~ImpactSystem() = default;

void ImpactSystem::Clear() {
  nodes_.clear();
  blocks_.clear();
  rows_ = 0;
}

uint32_t ImpactSystem::AddNode(const TwistRow& velocity, const MassRow& mass, LockSet locks) {
  const Velocity packed = {Packed(velocity.linear), Packed(velocity.angular)};
  nodes_.push_back({packed, packed, packed, locks.FreeShift(Splat(mass.inverse_mass)),
                    mass.inverse_mass, mass.inverse_inertia, locks});
  return nodes_.size() - 1;
}

inline ImpactSystem::Block& ImpactSystem::AddBlock(uint32_t a, uint32_t b, const Vec3x4& force,
                                                   const Vec3x4& torque_a, const Vec3x4& torque_b) {
  Block& block = blocks_.emplace_back();
  const std::array<Float4, 3> forces = Transposed(force);
  const auto respond = [&](const Node& node, float sign, const Vec3x4& torque,
                           std::array<Velocity, 3>& responses) {
    const Symmetric3& m = node.inverse_inertia;
    const std::array<Float4, 3> turns =
        Transposed(Rotate({{m.xx, m.xy, m.xz}, {m.xy, m.yy, m.yz}, {m.xz, m.yz, m.zz}}, torque));
    for (int i = 0; i < 3; ++i)
      responses[i] = {sign * Packed(node.inverse_masses) * forces[i], sign * turns[i]};
  };
  respond(nodes_[a], -1, torque_a, block.response_a);
  respond(nodes_[b], 1, torque_b, block.response_b);
  block.force = force;
  block.torque_a = torque_a;
  block.torque_b = torque_b;
  block.impulse = Float4{};
  block.a = a;
  block.b = b;
  block.least = block.restitution = block.friction = 0;
  block.hits = false;
  block.belt = Float4{};
  // Locks can leave a row nothing to move but by rounding.
  const float least =
      1e-6F * Dot(force, force)[0] * (nodes_[a].inverse_mass + nodes_[b].inverse_mass);
  const float inverse = block.Rates(block.response_a[0], block.response_b[0])[0];
  block.mass = inverse > Max(least, 1e-30F) ? 1 / inverse : 0;
  ++rows_;
  return block;
}

uint32_t ImpactSystem::AddPoint(uint32_t a, uint32_t b, const Manifold& manifold, uint32_t point,
                                const Vec3& belt, bool hits) {
  const Vec3 bitangent = Cross(manifold.normal, manifold.tangent);
  const Vec3 aside = manifold.lever1[point] * bitangent - manifold.lever2[point] * manifold.tangent;
  const Vec3x4 force = Gather4(manifold.normal, manifold.tangent, bitangent, {});
  Block& block = AddBlock(a, b, force, Cross(Splat4(manifold.arm_a + aside), force),
                          Cross(Splat4(manifold.arm_b + aside), force));
  block.hits = hits;
  block.belt = Float4{0, belt.x, belt.y, 0};
  block.restitution = hits ? manifold.restitution : 0;
  if (manifold.friction > 0 && block.mass > 0) {
    block.friction = manifold.friction;
    block.Couple();
    rows_ += 2;
  }
  return blocks_.size() - 1;
}

uint32_t ImpactSystem::AddJointRow(uint32_t a, uint32_t b, const Jacobian& jacobian,
                                   bool only_pushes) {
  const auto alone = [](const Vec3& v) { return Gather4(v, {}, {}, {}); };
  AddBlock(a, b, alone(jacobian.force), alone(jacobian.torque_a), alone(jacobian.torque_b)).least =
      only_pushes ? 0 : -kInfinity;
  return blocks_.size() - 1;
}

inline Float4 ImpactSystem::RatesOf(const Block& block) const {
  return block.Rates(nodes_[block.a].velocity, nodes_[block.b].velocity) - block.belt;
}

inline void ImpactSystem::Push(Block& block, Float4 impulse) {
  const Float4 change = impulse - std::exchange(block.impulse, impulse);
  const auto push = [&](const std::array<Velocity, 3>& by_row, Velocity& velocity) {
    velocity.linear += Combine(by_row[0].linear, by_row[1].linear, by_row[2].linear, change);
    velocity.angular += Combine(by_row[0].angular, by_row[1].angular, by_row[2].angular, change);
  };
  push(block.response_a, nodes_[block.a].velocity);
  push(block.response_b, nodes_[block.b].velocity);
}

// Returns the square of the change in the rates. A point sticks if it can.
inline float ImpactSystem::Relax(Block& block) {
  const Float4 old = block.impulse;
  const Float4 rates = block.mass * RatesOf(block);
  if (block.mass == 0 || (old[0] == 0 && block.least == 0 && rates[0] >= 0)) return 0;
  Float4 impulse = {Max(old[0] - rates[0], block.least)};
  if (block.friction > 0) {
    impulse = old - Combine(block.inverse[0], block.inverse[1], block.inverse[2], rates);
    const float limit = block.friction * impulse[0];
    if (!(block.may_stick && impulse[0] >= block.least &&
          impulse[1] * impulse[1] + impulse[2] * impulse[2] <= limit * limit))
      impulse = block.Slide(rates);
  }
  Push(block, impulse);
  const Float4 change = (impulse - old) / block.mass;
  return SumOfThree(change * change);
}

// Returns the square of the last round's greatest change in a rate.
float ImpactSystem::Iterate(bool with_hits, float tolerance, uint32_t rounds) {
  float change = kInfinity;
  for (; rounds > 0 && change > tolerance * tolerance; --rounds) {
    change = 0;
    for (Block& block : blocks_) {
      if (with_hits || !block.hits) change = Max(change, Relax(block));
    }
  }
  return change;
}

void ImpactSystem::SolvePhase(float tolerance, uint32_t rounds) {
  const float change =
      solved_directly_ ? kInfinity : Iterate(/*with_hits=*/true, tolerance, rounds);
  // An error takes about the square of a stack's height in rounds to pass.
  const auto movers = static_cast<float>(MoverCount());
  const float bar = tolerance * Max(kSlowRounds / (movers * movers), 1);
  if (exact_ && movers > 1 && change > bar * bar) SolveDirectly();
}

// A point's least impulse is a block of its own, which is given, and counts for its friction.
void ImpactSystem::SolveDirectly() {
  constexpr double kWeight = 1e3;  // in the whole mass
  if (direct_ == nullptr) direct_ = std::make_unique<System>();
  System& system = *direct_;
  system.Reset(MoverCount());
  double mass = 0;
  for (uint32_t i = 0; i < nodes_.size(); ++i) {
    const Node& node = nodes_[i];
    if (i >= system.movers.size()) system.AddFixedNode();
    system.velocities[i] =
        Vec6::Of(Unpacked(node.phase_start.linear), Unpacked(node.phase_start.angular));
    if (i >= system.movers.size()) continue;
    Mover& mover = system.movers[i];
    mover.SetMass(node.inverse_mass, node.inverse_inertia, node.locks);
    mover.momentum = mover.MomentumAt(system.velocities[i]);
    mass += mover.mass;
  }
  const auto add = [&](const Block& block, RowType type, int first_row, int size) -> RowBlock& {
    RowBlock& added = system.AddBlock(block.a, block.b, size);
    added.type = type;
    for (int i = 0; i < size; ++i) {
      added.rows[i] = RowBlock::RowOf(Widened(LaneOf(block.force, first_row + i)),
                                      Widened(LaneOf(block.torque_a, first_row + i)),
                                      Widened(LaneOf(block.torque_b, first_row + i)));
    }
    system.Weigh(added, kWeight * mass);
    if (block.mass == 0) added.Mute();
    return added;
  };
  for (const Block& block : blocks_) {
    const uint32_t first = system.blocks.size();
    add(block, block.least < 0 ? RowType::kLock : RowType::kRange, 0, 1);
    if (block.least > 0) {
      RowBlock& given = add(block, RowType::kGiven, 0, 1);
      given.Mute();
      given.impulse[0] = block.least;
    }
    if (block.friction == 0) continue;
    const uint32_t supports = system.blocks.size() - first;
    RowBlock& friction = add(block, RowType::kBounded, 1, 2);
    friction.first_support = first;
    friction.supports = supports;
    friction.friction = block.friction;
  }
  if (!system.Plan() || !(system.Solve(kFrictionSteps) < kUnbounded)) return;

  solved_directly_ = true;
  for (uint32_t i = 0; i < system.movers.size(); ++i) {
    nodes_[i].velocity = {Packed(Storable(system.velocities[i].linear())),
                          Packed(Storable(system.velocities[i].angular()))};
  }
  auto solved = system.blocks.begin();
  for (Block& block : blocks_) {
    Triple impulse = solved++->impulse;
    if (block.least > 0) impulse += solved++->impulse;
    if (block.friction > 0) impulse.tail<2>() = solved++->impulse.head<2>();
    block.impulse = Packed(Storable(impulse));
  }
}

uint32_t ImpactSystem::MoverCount() const {
  return std::ranges::count_if(nodes_, [](const Node& node) { return node.inverse_mass > 0; });
}

float ImpactSystem::MassRatio() const {
  float least = kInfinity, most = 0;
  for (const Node& node : nodes_) {
    if (node.inverse_mass > 0) least = Min(least, node.inverse_mass);
    most = Max(most, node.inverse_mass);
  }
  return most > least ? Min(most / least, kMaxCountedRatio) : 1;
}

void ImpactSystem::BeginPhase() {
  for (Node& node : nodes_) node.phase_start = node.velocity;
  for (Block& block : blocks_) {
    block.compression = std::exchange(block.impulse, Float4{});
    block.rate = RatesOf(block);
  }
}

// Returns the share of the expansion that gives back no more energy than the compression took.
// Where every restitution is the same and nothing rubs, the first guess is the answer.
float ImpactSystem::Expand(float tolerance, uint32_t rounds) {
  float lost = 0;
  float restitution = 0;
  for (const Block& block : blocks_) {
    lost -= SumOfThree(block.impulse * (block.rate + RatesOf(block))) / 2;
    restitution = Max(restitution, block.restitution);
  }
  BeginPhase();
  if (restitution == 0) return 1;
  for (Block& block : blocks_) {
    Float4 guess = restitution * block.compression;
    if (block.restitution > 0) guess[0] = block.least = block.restitution * block.compression[0];
    Push(block, guess);
  }
  SolvePhase(tolerance, rounds);

  // A share s of the expansion does the work s linear + s^2 quadratic.
  float linear = 0, quadratic = 0;
  for (const Block& block : blocks_) {
    linear += SumOfThree(block.impulse * block.rate);
    quadratic += SumOfThree(block.impulse * (RatesOf(block) - block.rate)) / 2;
  }
  lost = Max(lost, 0);
  if (linear + quadratic <= lost) return 1;
  if (!(quadratic > 0)) return 0;
  const double root = std::sqrt(double{linear} * linear + 4.0 * quadratic * lost);
  return Clamp(static_cast<float>((root - linear) / (2.0 * quadratic)), 0, 1);
}

bool ImpactSystem::Solve(uint32_t budget, bool exact) {
  exact_ = exact;
  solved_directly_ = false;
  float fastest = 0;
  for (const Block& block : blocks_) {
    if (block.hits) fastest = Max(fastest, -RatesOf(block)[0]);
  }
  if (!(fastest > 0 && fastest < kInfinity)) return false;
  const float ratio = MassRatio();
  const float tolerance = kTolerance * fastest / ratio;
  const float updates = Min(kUpdatesPerSpeed * (1 + Min(fastest, kMaxCountedSpeed)) * ratio,
                            static_cast<float>(budget));
  const uint32_t rounds = std::max(static_cast<uint32_t>(updates) / rows_,
                                   exact && ratio < 2 ? kLeastExactRounds : kLeastRounds);

  // What the supports would do anyway, such as bearing weight, is no part of the impact.
  Iterate(/*with_hits=*/false, 4 * tolerance, rounds / 2);
  for (Node& node : nodes_) node.start = node.velocity;
  BeginPhase();
  SolvePhase(tolerance, rounds);
  const auto was_hit = [](const Block& b) { return b.hits && b.impulse[0] > 0; };
  if (std::ranges::none_of(blocks_, was_hit)) return false;
  const float share = Expand(tolerance, rounds);
  float total = 0;
  for (Block& block : blocks_) {
    if (share < 1) Push(block, share * block.impulse);
    total += SumOfThree(block.impulse);
  }
  return std::isfinite(total);
}

float ImpactSystem::ImpulseOf(uint32_t block) const {
  return blocks_[block].compression[0] + blocks_[block].impulse[0];
}

ImpactSystem::Jacobian ImpactSystem::JacobianOf(uint32_t block) const {
  const Block& own = blocks_[block];
  return {LaneOf(own.force, 0), LaneOf(own.torque_a, 0), LaneOf(own.torque_b, 0)};
}

TwistRow ImpactSystem::VelocityChangeOf(uint32_t node) const {
  const Node& own = nodes_[node];
  return {Unpacked(own.velocity.linear - own.start.linear),
          Unpacked(own.velocity.angular - own.start.angular)};
}

}  // namespace taut
