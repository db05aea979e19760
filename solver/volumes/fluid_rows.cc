#include "solver/volumes/fluid_rows.h"

namespace taut {

void FluidRows::Add(const ScalarJob& job, uint32_t slot, const Immersion& immersion) {
  const RowBody body(job, slot);
  const float h = job.context.h;
  const auto add = [&](const TwistRow& axis, float stiffness, float damping) {
    const TwistRow response = body.ResponseTo(axis);
    const float inverse_mass = Dot(axis, response);
    if (!(inverse_mass > 0 && stiffness + damping > 0)) return;
    damping += 2 * immersion.wave_damping * std::sqrt(stiffness / inverse_mass);
    springs_.push_back({axis, response, stiffness, damping, Dot(axis.linear, immersion.flow),
                        h * (h * stiffness + damping), 0});
  };
  const Mat3 own = ToMatrix(job.state().motions[slot].rotation);
  int index = 0;
  for (const Vec3& axis : {own.x, own.y, own.z}) {
    add({axis, Cross(immersion.drag_arm, axis)}, 0, Component(immersion.linear_drag, index));
    add({{}, axis}, 0, Component(immersion.angular_drag, index++));
  }
  add({{}, immersion.axes.x}, immersion.stiffness.x, 0);
  add({{}, immersion.axes.y}, immersion.stiffness.y, 0);
  add({immersion.axes.z, Cross(immersion.waterline, immersion.axes.z)}, immersion.stiffness.z, 0);
  bodies_.push_back({body, static_cast<uint32_t>(springs_.size())});
}

// With the rate u that it leaves, a spring's impulse is  -h (k (x + h u) + c (u - flow)).
void FluidRows::Run(const ScalarJob& job, const Volumes* volumes, const Pass& pass) {
  if (pass.kind == PassKind::kPrepare) {
    bodies_.clear();
    springs_.clear();
    if (volumes == nullptr) return;
    return job.ForEachBody([&](uint32_t slot) {
      if (volumes->ImmersionOf(slot).drags) Add(job, slot, volumes->ImmersionOf(slot));
    });
  }
  if (pass.kind != PassKind::kBiased) return;
  size_t next = 0;
  for (const auto& [body, end] : bodies_) {
    const TwistRow travel = body.TravelAt(0);
    for (; next < end; ++next) {
      Spring& spring = springs_[next];
      const float inverse_mass = Dot(spring.axis, spring.response);
      const float force =
          spring.damping * spring.flow - spring.stiffness * Dot(spring.axis, travel);
      const float change = (job.context.h * force -
                            spring.gain * Dot(spring.axis, body.velocity()) - spring.impulse) /
                           (1 + spring.gain * inverse_mass);
      spring.impulse += change;
      body.Add(change, spring.response);
    }
  }
}

}  // namespace taut
