#include "solver/direct/rig.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "solver/rows/locks.h"
#include "solver/state/atom_kinds.h"
#include "taut/embed/rotation.h"

namespace taut {
namespace {

// Weights, in the rig's whole mass. A solve leaves the share (mass felt by a row) / weight of that
// row's error. But where rows are redundant, a misfit of e between them drags by weight * e^2.
constexpr double kTreeWeight = 1e7;
constexpr double kLoopWeight = 1e4;
// Rows that can let go are found in fewer steps if they are softer.
constexpr double kLimitWeight = 1e3;  // and drives
constexpr double kContactWeight = 1e2;

void Move(PoseRow& pose, const Vec3& shift, const Vec3& turn) {
  pose.shift += shift;
  // As the integrator does it; tan x / x = 1 + x^2 / 3 + 2 x^4 / 15.
  const Vec3 half = 0.5F * turn;
  const float x2 = Min(LengthSquared(half), 100);
  if (x2 == 0) return;
  const Vec3 tangent = (1 + x2 * (1.0F / 3 + x2 * (2.0F / 15))) * half;
  pose.rotation = Normalized(Quat{tangent.x, tangent.y, tangent.z, 1} * pose.rotation);
}

}  // namespace

Triple BlockSource::Error() const {
  if (role == Role::kLock) return {value[0] - low, value[1], value[2]};
  return {value[0] - std::clamp(value[0], low, high), 0, 0};
}

void Rig::Begin(const SolveContext& context, const AtomKernels& kernels,
                std::span<const uint32_t> bodies, std::span<const uint32_t> node_of) {
  kernels_ = &kernels;
  node_of_ = node_of;
  context_ = {context.state, context.settings, context.h, context.inverse_h};
  const State& state = *context.state;
  rigid_ = {.damping = 1, .bias_rate = context.settings.tau * context_.inverse_h};
  system.Reset(bodies.size());
  slots.assign(bodies.begin(), bodies.end());
  masses.assign(bodies.size(), {});
  turns.assign(bodies.size(), {});
  couplings_.clear();
  poses.clear();
  for (const uint32_t slot : bodies) poses.push_back({{}, state.motions[slot].rotation});
  locks_.clear();
  for (const uint32_t slot : bodies) locks_.push_back(state.bodies[slot].locks);
  has_locks_ = std::ranges::any_of(locks_, &LockSet::any);
  sources.clear();
  joints.clear();
  shadows_.clear();
}

uint32_t Rig::AddFixed(uint32_t slot) {
  slots.push_back(slot);
  poses.push_back({{}, state().motions[slot].rotation});
  masses.emplace_back();
  turns.emplace_back();
  locks_.emplace_back();
  return system.AddFixedNode();
}

RowBlock& Rig::AddBlock(uint32_t a, uint32_t b, int size, const BlockSource& source) {
  sources.push_back(source);
  return system.AddBlock(a, b, size);
}

void Rig::DropBlocksFrom(uint32_t first) {
  sources.resize(first);
  system.blocks.resize(first);
  system.Invalidate();
}

void Rig::AddAtom(const Atom& atom, const RigJoint& joint) {
  BlockSource source = {.angular = !IsLinear(atom.kind),
                        .kind = atom.kind,
                        .joint = static_cast<uint32_t>(joints.size()),
                        .feel = ResolveFeel(atom.feel, context_.settings, rigid_, context_.h)};
  const int size = RowCount(atom.kind);
  if (IsDrive(atom.kind)) {
    source.role = Role::kDrive;
  } else {
    source.elastic = source.feel.softness_kind != SoftnessKind::kRigid;
    if (size == 1) {
      source.low = atom.parameters[0];
      source.high = atom.parameters[1];
      if (source.low != source.high) source.role = Role::kLimit;
    }
  }
  RowBlock& block = AddBlock(joint.a, joint.b, size, source);
  for (int i = 0; i < size; ++i) block.impulse[i] = h() * Component(atom.force, i);
  if (source.role == Role::kLimit) block.type = RowType::kRange;
  if (source.role == Role::kDrive) {
    block.type = RowType::kBounded;
    block.bound = h() * (size == 1 ? atom.parameters[2] : atom.shape[3]);
    block.pulls_only = size == 1 && atom.parameters[3] > 0;
  }
}

void Rig::AddJoints(std::span<const uint32_t> joint_slots) {
  for (const uint32_t slot : joint_slots) {
    const Joint& record = state().joints[slot];
    const bool a_is_dynamic = state().bodies[record.a].dynamic();
    RigJoint joint = {.slot = slot,
                      .a = NodeOf(record.a, a_is_dynamic && !record.parent_dominates),
                      .b = NodeOf(record.b, state().bodies[record.b].dynamic()),
                      .first_block = static_cast<uint32_t>(sources.size())};
    if (a_is_dynamic && record.parent_dominates) shadows_.push_back(joint.a);
    for (uint32_t atom = record.first_atom; atom != kNone; atom = state().atoms[atom].next) {
      if (RowCount(state().atoms[atom].kind) > 0) AddAtom(state().atoms[atom], joint);
    }
    if (record.flags.coupling) couplings_.push_back(joints.size());
    joint.end_block = sources.size();
    joints.push_back(joint);
  }
  readings.resize(sources.size());
  BundleJoints();
  Survey();
}

void Rig::BundleJoints() {
  const auto signature = [&](uint32_t i) { return state().joints[joints[i].slot].signature; };
  order_.resize(joints.size());
  std::iota(order_.begin(), order_.end(), 0);
  const auto key = [&](uint32_t i) { return std::pair(signature(i), i); };
  if (!std::ranges::is_sorted(order_, {}, key)) std::ranges::sort(order_, {}, key);

  bundles_.clear();
  size_t bytes = 0;
  for (const uint32_t index : order_) {
    RigJoint& joint = joints[index];
    if (bundles_.empty() || bundles_.back().variant != signature(index) ||
        bundles_.back().count == kernels_->lane_count) {
      bundles_.emplace_back().variant = signature(index);
      bytes += kernels_->bytes_per_bundle(signature(index));
    }
    AtomBundle& bundle = bundles_.back();
    const uint32_t end = bundle.count == 0 ? kMaxLanes : bundle.count + 1;
    for (uint32_t lane = bundle.count++; lane < end; ++lane) {
      bundle.items[lane] = joint.slot;
      bundle.a[lane] = joint.a;
      bundle.b[lane] = joint.b;
      bundle.first_reading[lane] = joint.first_block;
    }
    for (uint32_t i = joint.first_block; i < joint.end_block; ++i) {
      bundle.has_feel |= sources[i].elastic || sources[i].role == Role::kDrive;
    }
    joint.bundle = bundles_.size() - 1;
  }
  lanes_.resize(std::max(lanes_.size(), bytes / sizeof(LaneBlock) + 1));
  auto* next = reinterpret_cast<std::byte*>(lanes_.data());
  for (AtomBundle& bundle : bundles_) {
    bundle.lanes = next;
    next += kernels_->bytes_per_bundle(bundle.variant);
    kernels_->load(context_, rigid_, bundle);
  }
}

// Finds the rig's size and mass, and whether joints close a loop, the fixed bodies being one.
void Rig::Survey() {
  roots_.resize(mover_count() + 1);
  std::iota(roots_.begin(), roots_.end(), 0);
  const auto root = [&](uint32_t node) {
    node = std::min(node, mover_count());
    while (roots_[node] != node) node = roots_[node] = roots_[roots_[node]];
    return node;
  };
  has_loop_ = false;
  float reach = 0;
  for (const RigJoint& joint : joints) {
    has_loop_ |= root(joint.a) == root(joint.b);
    roots_[root(joint.a)] = root(joint.b);
    const Joint& record = state().joints[joint.slot];
    reach = Max(reach, Max(Length(record.anchor_a), Length(record.anchor_b)));
  }
  mass_ = 0;
  float span = 0;
  for (const uint32_t slot : std::span(slots).first(mover_count())) {
    const Body& body = state().bodies[slot];
    const float least =
        std::min({body.inverse_moments.x, body.inverse_moments.y, body.inverse_moments.z});
    mass_ += 1.0 / body.inverse_mass;
    reach = Max(reach, least > 0 ? std::sqrt(body.inverse_mass / least) : body.outer_radius);
    span = Max(span, Length(state().motions[slot].center - state().motions[slots[0]].center));
  }
  extent_ = span + 2.0 * reach;
}

void Rig::Reweigh() {
  for (uint32_t node = 0; node < mover_count(); ++node) {
    const LockSet locks = locks_[node];
    if (locks.any()) masses[node].inverse_inertia = LockAxes(masses[node].inverse_inertia, locks);
    system.movers[node].SetMass(masses[node].inverse_mass, masses[node].inverse_inertia, locks);
  }
  system.Invalidate();
}

void Rig::Weigh(uint32_t first) {
  for (uint32_t i = first; i < sources.size(); ++i) {
    BlockSource& source = sources[i];
    if (has_locks_ && source.role == Role::kNormal) DropHeldRows(system.blocks[i], source);
    double weight = has_loop_ ? kLoopWeight : kTreeWeight;
    if (source.role != Role::kLock) weight = source.joint == kNone ? kContactWeight : kLimitWeight;
    const double lever = source.angular ? extent_ : 1;
    system.Weigh(system.blocks[i], weight * mass_ * lever * lever);
    if (i < readings.size()) TakeReading(i);
  }
}

SolveContext Rig::ContextAt(std::vector<PoseRow>& at) {
  CopyToShadows(at);
  SolveContext context = context_;
  context.rows.pose = at.data();
  context.rows.mass = masses.data();
  if (has_locks_) context.rows.locks = locks_.data();
  return context;
}

// As InertiaPair::Usable does for the iterative solver. A dropped row counts as met.
void Rig::DropHeldRows(RowBlock& block, BlockSource& source) {
  constexpr double kLeastShare = 1e-6;
  source.dropped = 0;
  if (!locks_[block.a].any() && !locks_[block.b].any()) return;
  for (int i = 0; i < block.size; ++i) {
    double inverse_effective_mass = 0, whole = 0;
    for (const auto& [node, row] :
         {std::pair(block.a, block.rows[i].a), std::pair(block.b, block.rows[i].b)}) {
      if (node >= mover_count()) continue;
      const Mover& mover = system.movers[node];
      inverse_effective_mass += Dot(row, mover.VelocityFor(row));
      whole += source.angular ? mover.inverse_inertia.trace() : 1 / mover.mass;
    }
    if (inverse_effective_mass > kLeastShare * whole) continue;
    source.dropped |= 1 << i;
    source.value[i] = block.size == 1 ? source.low : 0;
    block.rows[i] = {};
    block.impulse[i] = 0;
  }
}

CouplingReading Rig::ReadCouplingAt(const RigJoint& joint, std::span<const PoseRow> at,
                                    bool ahead) const {
  const auto pose_of = [&](uint32_t node) {
    const Vec3 further = ahead ? Narrowed(Triple(h() * system.velocities[node].angular())) : Vec3{};
    return CoupledPose{at[node].shift, at[node].rotation, turns[SourceOf(node)] + further};
  };
  return taut::ReadCoupling(state(), joint.slot, pose_of(joint.a), pose_of(joint.b));
}

void Rig::ReadCoupling(const RigJoint& joint) {
  const CouplingReading now = ReadCouplingAt(joint, poses, /*ahead=*/false);
  uint32_t atom = state().joints[joint.slot].first_atom;
  for (uint32_t i = joint.first_block; i < joint.end_block; ++i, atom = state().atoms[atom].next) {
    const CoupledRow& row = now.RowOf(sources[i].kind);
    AtomReading& reading = readings[i] = {};
    reading.rows[0] = {row.force_b, row.torque_a, row.torque_b};
    reading.force_a = row.force_a;
    reading.value.x = row.value;
    reading.arm_a = now.arm_a;
    reading.arm_b = now.arm_b;
    reading.speed.x = state().atoms[atom].parameters[1];
  }
}

void Rig::TakeReading(uint32_t index) {
  const AtomReading& reading = readings[index];
  RowBlock& block = system.blocks[index];
  BlockSource& source = sources[index];
  for (int i = 0; i < block.size; ++i) {
    const auto& [force, torque_a, torque_b] = reading.rows[i];
    block.rows[i] = RowBlock::RowOf(Widened(force), Widened(torque_a), Widened(torque_b));
  }
  if (IsCoupled(source.kind))
    block.rows[0].a = Vec6::Of(-reading.force_a, -reading.rows[0].torque_a);
  source.value = Widened(reading.value);
  if (has_locks_) DropHeldRows(block, source);

  // At rest the update in feel.h has damping * Jv + bias = -((1 - damping) K + compliance) p.
  const RowFeel& feel = source.feel;
  if (block.weight == 0 || feel.softness_kind == SoftnessKind::kRigid) return;
  if (feel.damping == 1 && feel.compliance == 0) return;
  const auto [xx, yy, zz] = reading.inverse_effective_mass;
  const auto [xy, xz, yz] = reading.coupling;
  const double leak = 1.0 - feel.damping;
  block.SetCompliance((leak * Widened(Symmetric3{xx, yy, zz, xy, xz, yz}) +
                       double{feel.compliance} * Matrix3::Identity()) /
                      std::max<double>(feel.damping, 1e-12));
}

void Rig::Linearize() {
  // An obstacle may have pushed a body along a locked axis.
  for (uint32_t node = 0; has_locks_ && node < mover_count(); ++node) {
    poses[node].shift = locks_[node].FreeShift(poses[node].shift);
  }
  const SolveContext context = ContextAt(poses);
  for (const AtomBundle& bundle : bundles_) kernels_->read(context, bundle, readings.data());
  for (const uint32_t joint : couplings_) ReadCoupling(joints[joint]);
  for (uint32_t i = 0; i < readings.size(); ++i) TakeReading(i);
  system.work += 3 * readings.size();
  system.Invalidate();
}

void Rig::Linearize(const RigJoint& joint) {
  kernels_->read(ContextAt(poses), bundles_[joint.bundle], readings.data());
  if (state().joints[joint.slot].flags.coupling) ReadCoupling(joint);
  for (uint32_t i = joint.first_block; i < joint.end_block; ++i) TakeReading(i);
  system.work += uint64_t{3} * (joint.end_block - joint.first_block);
}

void Rig::Foresee() {
  poses_ahead_ = poses;
  for (size_t node = 0; node < poses.size(); ++node) {
    const Vec6 step = h() * system.velocities[node];
    Move(poses_ahead_[node], Narrowed(step.linear()), Narrowed(step.angular()));
  }
  const SolveContext context = ContextAt(poses_ahead_);
  for (const AtomBundle& bundle : bundles_) {
    kernels_->foresee(context, bundle, readings.data());
  }
  for (const uint32_t index : couplings_) {
    const CouplingReading ahead = ReadCouplingAt(joints[index], poses_ahead_, /*ahead=*/true);
    for (uint32_t i = joints[index].first_block; i < joints[index].end_block; ++i)
      readings[i].ahead = {ahead.RowOf(sources[i].kind).value, 0, 0};
  }
  system.work += readings.size();
}

void Rig::Displace(uint32_t node, const Vec3& shift, const Vec3& turn) {
  Move(poses[node], locks_[node].FreeShift(shift), locks_[node].FreeTurn(turn));
  turns[node] += locks_[node].FreeTurn(turn);
}

}  // namespace taut
