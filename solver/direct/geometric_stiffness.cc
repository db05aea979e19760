#include "solver/direct/geometric_stiffness.h"

#include <algorithm>
#include <cmath>

namespace taut {
namespace {

// Two solves are stable from 1 up. The rest is for loads that grow within a sub-step.
constexpr double kMargin = 1.25;
// Of (h w)^2. A spring that is slower needs no help.
constexpr double kHarmless = 0.5;
// In a sub-step. A load that turns nothing this far can wait for the next one.
constexpr double kNotableTurn = 0.05;  // rad
constexpr int kMaxRetries = 4;

double Quickness(const Mover& mover, const Matrix3& spring) {
  return mover.inverse_inertia.cwiseProduct(spring).sum();
}

void AddSpring(double load, const Vec3& arm, Matrix3& spring) {
  const Triple r = Widened(arm);
  const double length = r.norm();
  if (length == 0) return;
  spring -= (load / length) * (r * r.transpose());
  spring.diagonal().array() += load * length;
}

bool IsRope(AtomKind kind) { return CoordinateOf(kind) == Coordinate::kDistance; }

double LengthOf(const AtomReading& rope) { return std::max<double>(std::fabs(rope.value.x), 1e-3); }

// The force of a rope acts along it, so its arm on A ends where the rope does.
Vec3 ArmOnA(const BlockSource& source, const AtomReading& reading) {
  if (!IsRope(source.kind)) return reading.arm_a;
  return reading.arm_a - reading.value.x * reading.rows[0].force;
}

}  // namespace

void GeometricStiffness::Begin(Rig& rig) {
  loads_.assign(rig.readings.size(), 0);
  tethers_.clear();
  active_ = false;
  for (uint32_t i = 0; i < rig.readings.size(); ++i) {
    if (!IsRope(rig.sources[i].kind)) continue;
    tethers_.push_back({i, static_cast<uint32_t>(rig.sources.size())});
    rig.AddBlock(rig.system.blocks[i].a, rig.system.blocks[i].b, 2, {.role = Role::kTether}).Mute();
  }
}

void GeometricStiffness::ForgetLoads() { std::ranges::fill(loads_, 0); }

void GeometricStiffness::NoteLoads(const Rig& rig) {
  for (size_t i = 0; i < loads_.size(); ++i) {
    if (!rig.sources[i].angular)
      loads_[i] = std::max(loads_[i], rig.system.blocks[i].impulse.norm());
  }
}

void GeometricStiffness::SumSprings(const Rig& rig) {
  springs_.assign(rig.slots.size(), Matrix3::Zero());
  for (size_t i = 0; i < loads_.size(); ++i) {
    if (loads_[i] == 0) continue;
    const double load = kMargin * rig.h() * loads_[i];
    AddSpring(load, ArmOnA(rig.sources[i], rig.readings[i]), springs_[rig.system.blocks[i].a]);
    AddSpring(load, rig.readings[i].arm_b, springs_[rig.system.blocks[i].b]);
  }
}

double GeometricStiffness::SpringOf(const Rig& rig, const Tether& tether) const {
  return kMargin * rig.h() * loads_[tether.rope] / LengthOf(rig.readings[tether.rope]);
}

void GeometricStiffness::Apply(Rig& rig) {
  System& system = rig.system;
  SumSprings(rig);
  active_ = false;
  for (uint32_t node = 0; node < rig.mover_count(); ++node) {
    Mover& mover = system.movers[node];
    const double quickness = Quickness(mover, springs_[node]);
    mover.stiffened = quickness > kHarmless;
    mover.stiffening = (mover.stiffened ? 1 - kHarmless / quickness : 0) * springs_[node];
    active_ |= mover.stiffened;
  }
  for (const Tether& tether : tethers_) {
    const AtomReading& rope = rig.readings[tether.rope];
    RowBlock& block = system.blocks[tether.block];
    const Vec3 arm_a = ArmOnA(rig.sources[tether.rope], rope);
    const Vec3 across = Perpendicular(rope.rows[0].force);
    int row = 0;
    for (const Vec3& way : {across, Cross(rope.rows[0].force, across)}) {
      block.rows[row++] = RowBlock::RowOf(Widened(way), Widened(Cross(arm_a, way)),
                                          Widened(Cross(rope.arm_b, way)));
    }
    system.Weigh(block, system.blocks[tether.rope].weight);
    block.Mute();
    const double spring = SpringOf(rig, tether) - kHarmless / (2 * block.inverse_effective_mass);
    if (spring <= 0) continue;
    static_cast<BlockTarget&>(block) = {};
    block.SetCompliance(Matrix3::Identity() / spring);
    active_ = true;
  }
  system.Invalidate();
}

void GeometricStiffness::ClearReference(Rig& rig) const {
  for (Mover& mover : rig.system.movers) mover.reference.setZero();
  for (const Tether& tether : tethers_) rig.system.blocks[tether.block].target.setZero();
}

void GeometricStiffness::ReferTo(Rig& rig, std::span<const Vec6> velocities) const {
  for (uint32_t node = 0; node < rig.mover_count(); ++node) {
    rig.system.movers[node].reference = velocities[node].angular();
  }
  for (const Tether& tether : tethers_) {
    RowBlock& block = rig.system.blocks[tether.block];
    block.target = System::Along(block, velocities[block.a], velocities[block.b]);
  }
}

bool GeometricStiffness::Outgrown(Rig& rig) {
  const System& system = rig.system;
  const double notable = kNotableTurn / rig.h();
  const auto lacks = [](double needed, double present) { return needed > 2 * present + 2; };
  bool summed = false;
  for (uint32_t node = 0; node < rig.mover_count(); ++node) {
    if (system.velocities[node].angular().squaredNorm() < notable * notable) continue;
    if (!std::exchange(summed, true)) SumSprings(rig);
    const Mover& mover = system.movers[node];
    if (lacks(Quickness(mover, springs_[node]), Quickness(mover, mover.stiffening))) return true;
  }
  return std::ranges::any_of(tethers_, [&](const Tether& tether) {
    const RowBlock& block = system.blocks[tether.block];
    return block.rate.norm() > notable * LengthOf(rig.readings[tether.rope]) &&
           lacks(SpringOf(rig, tether) * block.inverse_effective_mass,
                 block.held() ? block.gain(0, 0) * block.inverse_effective_mass : 0);
  });
}

double GeometricStiffness::Solve(Rig& rig) {
  for (int retries = 0;; ++retries) {
    const double miss = rig.system.Solve();
    if (miss == kUnbounded) return miss;
    NoteLoads(rig);
    if (retries == kMaxRetries || !Outgrown(rig)) return miss;
    Apply(rig);
  }
}

}  // namespace taut
