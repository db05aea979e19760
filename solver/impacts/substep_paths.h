#ifndef TAUT_SOLVER_IMPACTS_SUBSTEP_PATHS_H_
#define TAUT_SOLVER_IMPACTS_SUBSTEP_PATHS_H_

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "solver/contacts/contact_kernels.h"
#include "solver/core/float4.h"
#include "solver/direct/atom_kernels.h"
#include "solver/impacts/blows.h"
#include "solver/islands/islands.h"
#include "solver/islands/schedule.h"

namespace taut {

// One sub-step of one batch.
struct ImpactJob {
  const SolveContext& context;
  const Islands& islands;
  const Blows& blows;
  const Schedule& schedule;
  std::span<const Node> nodes;
  const AtomKernels& atom_kernels;
  std::span<const TwistRow> free_velocity;  // by row: with gravity, and without any constraint
  int substep;
};

// The straight paths of bodies through a sub-step, as impacts bend them, and their contacts. A time
// is a share of the sub-step, and a body is given by its slot.
class SubstepPaths {
 public:
  // One point to a lane.
  struct Contact {
    Contact(const SolveContext& context, const ContactSite& site, const SubstepPose& a,
            const SubstepPose& b, float seconds);
    // How fast the points part at those velocities, or how far after those travels.
    Float4 Parting(const TwistRow& a, const TwistRow& b) const {
      return Dot(manifold.normal, b.linear - a.linear) + Dot(torque_b, b.angular) -
             Dot(torque_a, a.angular);
    }

    Manifold manifold;          // as the sub-step begins
    Vec3x4 torque_a, torque_b;  // of a unit force along the normal
    ContactSite site;
    uint64_t key = 0;       // PairKey
    uint32_t place = 0;     // in its pair's list
    float threshold = 0;    // m/s, below which a hit is no impact
    bool supports = false;  // it has no restitution, or bears a load
    uint32_t row_a = 0, row_b = 0;
    // Before any impact. The second leaves out this sub-step's gravity, which a resting contact
    // also feels.
    Float4 free_rates = {}, settled_rates = {};
    uint32_t version = 0, impacts = 0;
  };
  // Of a contact's points, at some time.
  struct Reading {
    bool Closed(uint32_t point) const { return gaps[point] <= kClosedGap; }

    Float4 gaps, rates;
    unsigned fast = 0;  // the points that approach fast enough to bounce, one bit each
  };

  void BeginTick() { first_pair_.clear(); }
  void Begin(const ImpactJob& job);

  // The index of the manifold's contact, which is read when it is first asked for.
  uint32_t Find(const ContactSite& site);
  Contact& operator[](uint32_t contact) { return contacts_[contact]; }
  const Contact& operator[](uint32_t contact) const { return contacts_[contact]; }
  // All of a dynamic body's, in the order of ids. The span lasts until the next call.
  std::span<const uint32_t> ContactsOf(uint32_t body);
  Reading Read(uint32_t index, float time) const {
    const Contact& contact = contacts_[index];
    const auto parting = [&](const std::vector<TwistRow>& rows) {
      return contact.Parting(rows[contact.row_a], rows[contact.row_b]);
    };
    const Float4 gained = parting(velocity_changes_);
    const Float4 rates = gained + contact.free_rates;
    const Int4 fast = (gained + contact.settled_rates < -contact.threshold) & (rates < 0);
    return {parting(travel_changes_) + (std::bit_cast<Float4>(contact.manifold.separation) +
                                        time * job_->context.h * rates),
            rates, LaneBits(fast) & ((1U << contact.manifold.count) - 1)};
  }

  SubstepPose PoseOf(uint32_t body) const;
  TwistRow VelocityAt(uint32_t body, float time) const;
  void AddVelocity(uint32_t body, const TwistRow& change, float time);

  // By row. A body that gains a velocity part of the way through has not had it all along.
  const TwistRow* velocity_changes() const { return velocity_changes_.data(); }
  const TwistRow* travel_changes() const { return travel_changes_.data(); }

 private:
  struct Range {
    uint32_t first = kNone, count = 0;
  };

  const State& state() const { return *job_->context.state; }
  void ListPairsByRow();
  uint32_t RowOf(uint32_t body) const;
  TwistRow VelocityIn(const TwistRow* rows, uint32_t body) const;
  float ThresholdOf(const ContactSite& site, const Vec3& normal, float load) const;

  const ImpactJob* job_ = nullptr;
  std::vector<TwistRow> velocity_changes_, travel_changes_;
  std::vector<Contact> contacts_;
  std::vector<uint32_t> contact_of_;  // by manifold slot
  std::vector<Range> ranges_;         // by row, in `lists_`
  std::vector<uint32_t> lists_;
  // Each row's pairs, by their first manifolds. They are listed once in a tick, if at all.
  std::vector<uint32_t> first_pair_;
  std::vector<ContactSite> pairs_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_IMPACTS_SUBSTEP_PATHS_H_
