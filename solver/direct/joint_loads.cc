#include "solver/direct/joint_loads.h"

#include <algorithm>
#include <span>

namespace taut {

void JointLoads::Begin(const Rig& rig) {
  accounts_.clear();
  breakable_ = false;
  rounds_ = 0;
  for (const RigJoint& joint : rig.joints) {
    accounts_.push_back({.budget = BreakBudgetOf(rig.state(), joint.slot)});
    breakable_ |= rig.state().joints[joint.slot].flags.breakable;
  }
}

JointLoads::Sum JointLoads::ImpulseOf(const Rig& rig, const RigJoint& joint) {
  Sum sum;
  for (uint32_t i = joint.first_block; i < joint.end_block; ++i) {
    const RowBlock& block = rig.system.blocks[i];
    Vec6 on_b;
    for (int row = 0; row < block.size; ++row) on_b += block.impulse[row] * block.rows[row].b;
    sum.force += on_b.linear();
    if (rig.sources[i].angular) sum.torque += on_b.angular();
  }
  return sum;
}

bool JointLoads::BreakOverloaded(Rig& rig) {
  if (!breakable_) return false;
  double least = 1;
  for (size_t i = 0; i < accounts_.size(); ++i) {
    Account& account = accounts_[i];
    if (account.broken) continue;
    const Sum now = ImpulseOf(rig, rig.joints[i]);
    account.share = Min(
        AffordableShare(Storable(account.spent.force), Storable(now.force), account.budget.impulse),
        AffordableShare(Storable(account.spent.torque), Storable(now.torque),
                        account.budget.angular_impulse));
    least = std::min(least, account.share);
  }
  if (least == 1) return false;

  // Each round takes more at once, so that a collapse costs few solves.
  const double bar = least * (1 + 0.01 * (1 << std::min(rounds_++, 20)));
  for (size_t i = 0; i < accounts_.size(); ++i) {
    Account& account = accounts_[i];
    if (account.broken || account.share == 1 || account.share > bar) continue;
    account.broken = true;
    for (uint32_t block = rig.joints[i].first_block; block < rig.joints[i].end_block; ++block) {
      const Triple impulse = account.share * rig.system.blocks[block].impulse;
      rig.system.blocks[block].Mute();
      rig.system.blocks[block].impulse = impulse;
      rig.sources[block].role = Role::kBroken;
    }
  }
  rig.system.Invalidate();
  return true;
}

void JointLoads::EndSubstep(Rig& rig) {
  rounds_ = 0;
  for (size_t i = 0; i < accounts_.size(); ++i) {
    const RigJoint& joint = rig.joints[i];
    const Sum now = ImpulseOf(rig, joint);
    accounts_[i].spent.force += now.force;
    accounts_[i].spent.torque += now.torque;
    if (!accounts_[i].broken) continue;
    for (uint32_t block = joint.first_block; block < joint.end_block; ++block)
      rig.system.blocks[block].Mute();
  }
}

// The rows turn after a joint breaks, and its load must still read as its whole budget.
void JointLoads::Store(size_t joint, double tick_rate, JointLoad& load) const {
  const auto& [spent, budget, share, broken] = accounts_[joint];
  const double used =
      std::max(spent.force.norm() / budget.impulse, spent.torque.norm() / budget.angular_impulse);
  const double scale = broken && used > 0 ? tick_rate / used : tick_rate;
  load.force = Storable(Triple(scale * spent.force));
  load.torque = Storable(Triple(scale * spent.torque));
}

}  // namespace taut
