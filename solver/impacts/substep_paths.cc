#include "solver/impacts/substep_paths.h"

#include <algorithm>
#include <cmath>
#include <numeric>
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

SubstepPaths::Contact::Contact(const SolveContext& context, const ContactSite& site,
                               const SubstepPose& a, const SubstepPose& b, float seconds)
    : manifold(ManifoldAt(context, site, a, b, seconds)), site(site) {
  const Vec3x4 roll =
      std::bit_cast<Float4>(manifold.lever1) * Splat4(manifold.tangent) +
      std::bit_cast<Float4>(manifold.lever2) * Splat4(Cross(manifold.normal, manifold.tangent));
  torque_a = Splat4(Cross(manifold.arm_a, manifold.normal)) + roll;
  torque_b = Splat4(Cross(manifold.arm_b, manifold.normal)) + roll;
}

// A counting sort of the batch's links. Walking each body's pairs would take far longer.
void SubstepPaths::ListPairsByRow() {
  const auto for_each_end = [&](auto visit) {
    for (const Node& node : job_->nodes) {
      for (const LinkKind link_kind : {LinkKind::kDynamicContact, LinkKind::kFixedContact}) {
        for (const Link& link : job_->schedule.LinksOf(node, link_kind)) {
          if (link.a_is_dynamic) visit(job_->schedule.RowOf(link.a), link);
          visit(job_->schedule.RowOf(link.b), link);
        }
      }
    }
  };
  first_pair_.assign(job_->free_velocity.size() + 2, 0);
  for_each_end([&](uint32_t row, const Link& /*link*/) { ++first_pair_[row + 2]; });
  std::partial_sum(first_pair_.begin(), first_pair_.end(), first_pair_.begin());
  pairs_.resize(first_pair_.back());
  for_each_end([&](uint32_t row, const Link& link) {
    pairs_[first_pair_[row + 1]++] = {link.item, link.a, link.b};
  });
}

void SubstepPaths::Begin(const ImpactJob& job) {
  job_ = &job;
  for (const Contact& contact : contacts_) contact_of_[contact.site.manifold] = kNone;
  contacts_.clear();
  lists_.clear();
  contact_of_.resize(std::max<size_t>(contact_of_.size(), state().manifolds.slots()), kNone);
  velocity_changes_.assign(job.free_velocity.size() + 1, {});
  travel_changes_.assign(job.free_velocity.size() + 1, {});
  ranges_.assign(job.free_velocity.size(), {});
}

SubstepPose SubstepPaths::PoseOf(uint32_t body) const {
  const SolveContext& context = job_->context;
  if (!state().bodies[body].dynamic())
    return SteadyPose(state().motions[body], context.h * static_cast<float>(job_->substep));
  const uint32_t row = job_->schedule.RowOf(body);
  return {context.rows.travel[row], context.rows.pose[row].rotation};
}

// The row after the last stands for every body that is not dynamic, and never changes.
uint32_t SubstepPaths::RowOf(uint32_t body) const {
  return state().bodies[body].dynamic() ? job_->schedule.RowOf(body) : job_->free_velocity.size();
}

TwistRow SubstepPaths::VelocityIn(const TwistRow* rows, uint32_t body) const {
  if (state().bodies[body].dynamic()) return rows[job_->schedule.RowOf(body)];
  return {state().motions[body].linear_velocity, state().motions[body].angular_velocity};
}

// The integrator's velocity is that of the middle of the sub-step. Without this, an elastic ball
// would gain or lose height at every bounce.
TwistRow SubstepPaths::VelocityAt(uint32_t body, float time) const {
  TwistRow velocity =
      Sum(VelocityIn(job_->free_velocity.data(), body), velocity_changes_[RowOf(body)]);
  velocity.linear += (job_->context.h * (time - 0.5F)) * AccelerationOf(state(), body);
  return velocity;
}

void SubstepPaths::AddVelocity(uint32_t body, const TwistRow& change, float time) {
  const uint32_t row = job_->schedule.RowOf(body);
  const float back = -time * job_->context.h;
  velocity_changes_[row] = Sum(velocity_changes_[row], change);
  travel_changes_[row] = Sum(travel_changes_[row], {back * change.linear, back * change.angular});
}

// `load` is the acceleration that the contact holds off, as it does in a heap.
float SubstepPaths::ThresholdOf(const ContactSite& site, const Vec3& normal, float load) const {
  const float least = LeastBounceSpeed(state().settings);
  if (state().settings.restitution_threshold != kAutomaticThreshold) return least;
  const float pressing = Max(Dot(AccelerationOf(state(), site.a), normal),
                             -Dot(AccelerationOf(state(), site.b), normal));
  return Max(least, kTicksOfFall * state().tick_seconds() * Max(pressing, load));
}

uint32_t SubstepPaths::Find(const ContactSite& site) {
  uint32_t& index = contact_of_[site.manifold];
  if (index != kNone) return index;
  const SolveContext& context = job_->context;
  Contact& contact = contacts_.emplace_back(context, site, PoseOf(site.a), PoseOf(site.b),
                                            context.h * static_cast<float>(job_->substep));
  const Manifold& manifold = contact.manifold;
  const float load =
      manifold.load() * (state().bodies[site.a].inverse_mass + state().bodies[site.b].inverse_mass);
  contact.key = manifold.key();
  for (uint32_t next = manifold.next; next != kNone; next = state().manifolds[next].next)
    ++contact.place;
  const bool elastic = manifold.restitution > 0;
  contact.threshold = job_->blows.Strike(site.a, site.b) ? kLeastBlowSpeed : kInfinity;
  if (elastic) contact.threshold = ThresholdOf(site, manifold.normal, load);
  contact.supports = !elastic || load > kBorneShare * Length(state().settings.gravity);
  contact.row_a = RowOf(site.a);
  contact.row_b = RowOf(site.b);
  const auto rates = [&](const TwistRow* rows) {
    return contact.Parting(VelocityIn(rows, site.a), VelocityIn(rows, site.b));
  };
  contact.free_rates = rates(job_->free_velocity.data());
  contact.settled_rates = rates(context.rows.settled_velocity);
  return index = contacts_.size() - 1;
}

// In the order of ids, and then from the end of each pair's list.
std::span<const uint32_t> SubstepPaths::ContactsOf(uint32_t body) {
  const uint32_t row = job_->schedule.RowOf(body);
  Range& range = ranges_[row];
  if (range.first == kNone) {
    if (first_pair_.empty()) ListPairsByRow();
    range.first = lists_.size();
    for (uint32_t pair = first_pair_[row]; pair < first_pair_[row + 1]; ++pair) {
      for (ContactSite site = pairs_[pair]; site.manifold != kNone;
           site.manifold = state().manifolds[site.manifold].next)
        lists_.push_back(Find(site));
    }
    range.count = lists_.size() - range.first;
    std::ranges::sort(std::span(lists_).subspan(range.first), {}, [&](uint32_t contact) {
      return std::pair(contacts_[contact].key, contacts_[contact].place);
    });
  }
  return std::span(lists_).subspan(range.first, range.count);
}

}  // namespace taut
