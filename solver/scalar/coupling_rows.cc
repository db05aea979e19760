#include "solver/scalar/coupling_rows.h"

#include "solver/rows/softness.h"
#include "solver/state/object_hash.h"
#include "solver/state/tolerances.h"

namespace taut {
namespace {

TwistRow Change(float impulse, PackedTwist now, const PackedTwist& before) {
  now.linear = impulse * (now.linear - before.linear);
  now.angular = impulse * (now.angular - before.angular);
  return now.Unpacked();
}

// The impulse that one end of a range asks for, as RowSolver and LaneFeel have it for joints.
float Wanted(const Softness& softness, float inverse_h, float mass, float rate, float gap,
             bool locked, float impulse) {
  if (!locked && gap > kClosedGap) return impulse - mass * (rate + gap * inverse_h);
  const float push =
      Clamp(softness.bias_rate * gap, -softness.max_push_speed, softness.max_push_speed);
  return softness.damping * (impulse - mass * rate) - mass * push;
}

float NextImpulse(const Atom& atom, const Softness& softness, const SolveContext& context,
                  float mass, float rate, float value, float impulse) {
  if (IsDrive(atom.kind)) {
    const float limit = context.h * atom.parameters[2];
    return Clamp(impulse - mass * (rate - atom.parameters[1]), -limit, limit);
  }
  const float low = atom.parameters[0], high = atom.parameters[1];
  const bool locked = low == high;
  return Max(Wanted(softness, context.inverse_h, mass, rate, value - low, locked, impulse), 0) -
         Max(Wanted(softness, context.inverse_h, mass, -rate, high - value, locked, -impulse), 0);
}

}  // namespace

void CouplingRows::Add(const ScalarJob& job, const Link& link) {
  const State& state = job.state();
  const Joint& joint = state.joints[link.item];
  const auto first = static_cast<uint32_t>(rows_.size());
  for (uint32_t atom = joint.first_atom; atom != kNone && !job.components.Solves(link);
       atom = state.atoms[atom].next) {
    if (RowCount(state.atoms[atom].kind) == 0) break;
    rows_.push_back({.atom = atom, .impulse = job.context.h * state.atoms[atom].force.x});
  }
  Coupling& coupling = couplings_.emplace_back(Coupling{{job, link.a, !joint.parent_dominates},
                                                        {job, link.b},
                                                        link,
                                                        first,
                                                        static_cast<uint32_t>(rows_.size())});
  Refresh(job, 0, coupling);
  for (const Row& row : std::span(rows_).subspan(first))
    row.row.Push(row.impulse, coupling.a, coupling.b);
}

void CouplingRows::Refresh(const ScalarJob& job, float seconds, Coupling& coupling) {
  const auto pose_of = [&](const RowBody& body) {
    const TwistRow travel = body.TravelAt(seconds);
    return CoupledPose{travel.linear, body.RotationAt(seconds), travel.angular};
  };
  const CouplingReading reading =
      ReadCoupling(job.state(), coupling.link.item, pose_of(coupling.a), pose_of(coupling.b));
  coupling.arm_b = reading.arm_b;
  coupling.progress = reading.progress;
  coupling.path_normal = reading.path_normal;
  for (uint32_t i = coupling.first_row; i < coupling.end_row; ++i) {
    Row& row = rows_[i];
    const CoupledRow& now = reading.RowOf(job.state().atoms[row.atom].kind);
    const ScalarRow before = std::exchange(
        row.row,
        {coupling.a, {now.force_a, now.torque_a}, coupling.b, {now.force_b, now.torque_b}});
    row.owed_a = Change(row.impulse, row.row.of_a, before.of_a);
    row.owed_b = Change(row.impulse, row.row.of_b, before.of_b);
    row.value = now.value;
  }
}

void CouplingRows::AddUpLoad(Coupling& coupling) const {
  for (uint32_t i = coupling.first_row; i < coupling.end_row; ++i) {
    const auto [force, torque] = rows_[i].row.of_b.Unpacked();
    coupling.force_sum += rows_[i].impulse * force;
    coupling.torque_sum += rows_[i].impulse * (torque - Cross(coupling.arm_b, force));
  }
}

void CouplingRows::Run(const ScalarJob& job, const Pass& pass) {
  const State& state = job.state();
  if (pass.kind == PassKind::kPrepare) {
    couplings_.clear();
    rows_.clear();
    if (state.couplings == 0) return;
    return job.ForEachLink(LinkKind::kJoint, [&](const Link& link) {
      if (state.joints[link.item].flags.coupling) Add(job, link);
    });
  }
  if (rows_.empty()) return;
  const bool biased = pass.kind == PassKind::kBiased;
  const Softness softness = biased ? SoftnessOf(job.context, LinkKind::kJoint, 1) : Softness{};
  for (Coupling& coupling : couplings_) {
    const std::span<Row> rows =
        std::span(rows_).first(coupling.end_row).subspan(coupling.first_row);
    if (rows.empty()) continue;
    const RowBody &a = coupling.a, &b = coupling.b;
    if (!biased && !pass.repeat) Refresh(job, job.SecondsAt(pass), coupling);
    if (biased && !pass.repeat && pass.substep > 0) {
      AddUpLoad(coupling);
      for (const Row& row : rows) {
        a.Add(-1, a.ResponseTo(row.owed_a));
        b.Add(1, b.ResponseTo(row.owed_b));
      }
    }
    Softness own = softness;
    own.max_push_speed =
        state.joints[coupling.link.item].flags.mending ? 1 : state.settings.max_push_speed;
    for (Row& row : rows) {
      const float impulse = NextImpulse(state.atoms[row.atom], own, job.context, row.row.mass(),
                                        row.row.Rate(a, b), row.value, row.impulse);
      row.row.Push(impulse - row.impulse, a, b);
      row.impulse = impulse;
    }
  }
}

void CouplingRows::Inspect(const ScalarJob& job, std::vector<Suspect>& suspects) {
  const State& state = job.state();
  for (Coupling& coupling : couplings_) {
    AddUpLoad(coupling);
    Refresh(job, state.tick_seconds(), coupling);
    float gap = 0, angle = 0;  // squared
    for (uint32_t i = coupling.first_row; i < coupling.end_row; ++i) {
      const Atom& atom = state.atoms[rows_[i].atom];
      if (IsDrive(atom.kind)) continue;
      const float error =
          rows_[i].value - Clamp(rows_[i].value, atom.parameters[0], atom.parameters[1]);
      (IsLinear(atom.kind) ? gap : angle) += error * error;
    }
    const Link& link = coupling.link;
    const float tolerance = JointToleranceOf(state, job.context.settings, state.joints[link.item]);
    if (coupling.first_row == coupling.end_row || tolerance == kInfinity) continue;
    suspects.push_back({LinkKind::kJoint, link.item, link.a, link.b, tolerance,
                        FiniteOrZero(std::sqrt(gap)), FiniteOrZero(std::sqrt(angle))});
  }
}

uint64_t CouplingRows::Store(const ScalarJob& job, Accepted accepted) const {
  State& state = *job.context.state;
  uint64_t hash_gain = 0;
  for (const Coupling& coupling : couplings_) {
    if (!accepted(coupling.link.dynamic_body())) continue;
    const uint32_t slot = coupling.link.item;
    for (uint32_t i = coupling.first_row; i < coupling.end_row; ++i)
      state.atoms.Edit(rows_[i].atom).force = {
          FiniteOrZero(job.context.inverse_h * rows_[i].impulse), 0, 0};
    for (uint32_t atom = state.joints[slot].first_atom; atom != kNone;
         atom = state.atoms[atom].next) {
      const AtomKind kind = state.atoms[atom].kind;
      if (RowCount(kind) > 0) continue;
      state.atoms.Edit(atom).force =
          FiniteOrZero(kind == AtomKind::kProgress ? coupling.progress : coupling.path_normal);
    }
    JointLoad& load = state.joint_loads.Edit(slot);
    if (coupling.first_row < coupling.end_row) {
      load.force = FiniteOrZero((1 / state.tick_seconds()) * coupling.force_sum);
      load.torque = FiniteOrZero((1 / state.tick_seconds()) * coupling.torque_sum);
    }
    hash_gain += ReplaceHash(load.hash, HashJoint(state, slot));
  }
  return hash_gain;
}

}  // namespace taut
