#include "solver/impacts/substep_paths.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace taut {
namespace {

// A bounce that steady forces would undo in about a tick only makes a body jitter.
constexpr float kTicksOfFall = 1.5F;
// A contact supports a body when it bears this share of the weight.
constexpr float kBorneShare = 0.1F;

TwistRow Sum(const TwistRow& a, const TwistRow& b) {
  return {a.linear + b.linear, a.angular + b.angular};
}

}  // namespace

void SubstepPaths::Begin(const ImpactJob& job) {
  job_ = &job;
  for (const Contact& contact : contacts_) contact_of_[contact.site.manifold] = kNone;
  contacts_.clear();
  lists_.clear();
  contact_of_.resize(std::max<size_t>(contact_of_.size(), state().manifolds.slots()), kNone);
  velocity_changes_.assign(job.free_velocity.size(), {});
  travel_changes_.assign(job.free_velocity.size(), {});
  ranges_.assign(job.free_velocity.size(), {});
}

SubstepPose SubstepPaths::PoseOf(uint32_t body) const {
  const SolveContext& context = job_->context;
  if (!state().bodies[body].dynamic())
    return SteadyPose(state().motions[body], context.h * static_cast<float>(job_->substep));
  const uint32_t row = job_->schedule.RowOf(body);
  return {context.rows.travel[row], context.rows.pose[row].rotation};
}

// One of the arrays of velocities, with what impacts have added.
TwistRow SubstepPaths::Changed(uint32_t body, const TwistRow* rows) const {
  if (!state().bodies[body].dynamic())
    return {state().motions[body].linear_velocity, state().motions[body].angular_velocity};
  const uint32_t row = job_->schedule.RowOf(body);
  return Sum(rows[row], velocity_changes_[row]);
}

Vec3 SubstepPaths::AccelerationOf(uint32_t body) const {
  const Body& record = state().bodies[body];
  return record.locks.FreeShift(record.gravity_scale * state().settings.gravity +
                                record.inverse_mass * state().motions[body].force);
}

// The integrator's velocity is that of the middle of the sub-step. Without this, an elastic ball
// would gain or lose height at every bounce.
TwistRow SubstepPaths::VelocityAt(uint32_t body, float time) const {
  TwistRow velocity = Changed(body, job_->free_velocity.data());
  velocity.linear += (job_->context.h * (time - 0.5F)) * AccelerationOf(body);
  return velocity;
}

void SubstepPaths::AddVelocity(uint32_t body, const TwistRow& change, float time) {
  const uint32_t row = job_->schedule.RowOf(body);
  const float back = -time * job_->context.h;
  velocity_changes_[row] = Sum(velocity_changes_[row], change);
  travel_changes_[row] = Sum(travel_changes_[row], {back * change.linear, back * change.angular});
}

float SubstepPaths::ThresholdOf(const ContactSite& site, const Vec3& normal) const {
  const float least = LeastBounceSpeed(state().settings);
  if (state().settings.restitution_threshold != kAutomaticThreshold) return least;
  const float pressing =
      Max(Dot(AccelerationOf(site.a), normal), -Dot(AccelerationOf(site.b), normal));
  return Max(least, kTicksOfFall * state().tick_seconds() * pressing);
}

uint32_t SubstepPaths::Find(const ContactSite& site) {
  uint32_t& index = contact_of_[site.manifold];
  if (index != kNone) return index;
  const SolveContext& context = job_->context;
  const Manifold manifold = ManifoldAt(context, site, PoseOf(site.a), PoseOf(site.b),
                                       context.h * static_cast<float>(job_->substep));
  float load = 0;
  for (const float force : manifold.normal_force) load += force;
  load *= state().bodies[site.a].inverse_mass + state().bodies[site.b].inverse_mass;
  uint32_t place = 0;
  for (uint32_t next = manifold.next; next != kNone; next = state().manifolds[next].next) ++place;
  contacts_.push_back({.manifold = manifold,
                       .site = site,
                       .key = uint64_t{manifold.id_b} << 32 | manifold.id_a,
                       .place = place,
                       .threshold = ThresholdOf(site, manifold.normal),
                       .supports = manifold.restitution == 0 ||
                                   load > kBorneShare * Length(state().settings.gravity)});
  return index = contacts_.size() - 1;
}

std::span<const uint32_t> SubstepPaths::ContactsOf(uint32_t body) {
  Range& range = ranges_[job_->schedule.RowOf(body)];
  if (range.first == kNone) {
    range.first = lists_.size();
    state().pairs.ForEach(body, [&](uint32_t slot, uint32_t /*other*/) {
      const Pair& pair = state().pairs[slot];
      for (uint32_t next = pair.manifold; next != kNone; next = state().manifolds[next].next) {
        lists_.push_back(Find({next, pair.a, pair.b}));
      }
    });
    range.count = lists_.size() - range.first;
    std::ranges::sort(std::span(lists_).subspan(range.first), {},
                      [&](uint32_t i) { return std::pair(contacts_[i].key, contacts_[i].place); });
  }
  return std::span(lists_).subspan(range.first, range.count);
}

SubstepPaths::Reading SubstepPaths::Read(uint32_t index, float time) const {
  const Contact& contact = contacts_[index];
  const auto [slot, a, b] = contact.site;
  const auto parting = [&](const TwistRow* rows) {
    return PartingOf(contact.manifold, Changed(a, rows), Changed(b, rows));
  };
  const auto bend = [&](uint32_t body) {
    return state().bodies[body].dynamic() ? travel_changes_[job_->schedule.RowOf(body)]
                                          : TwistRow{};
  };
  Reading reading = {PartingOf(contact.manifold, bend(a), bend(b)),
                     parting(job_->free_velocity.data())};
  for (uint32_t i = 0; i < contact.manifold.count; ++i) {
    reading.gaps[i] += contact.manifold.separation[i] + time * job_->context.h * reading.rates[i];
  }
  if (contact.manifold.restitution == 0) return reading;
  // Without this sub-step's gravity, which a resting contact also feels.
  const Manifold::PerPoint settled = parting(job_->context.rows.settled_velocity);
  for (uint32_t i = 0; i < contact.manifold.count; ++i) {
    if (settled[i] < -contact.threshold && reading.rates[i] < 0) reading.fast |= 1U << i;
  }
  return reading;
}

}  // namespace taut
