#include "solver/projection/shock.h"

#include <algorithm>
#include <utility>

namespace taut {
namespace {

constexpr int kMaxRounds = 8;

// The turn or the shift of one body that meets the joint's rows of that kind, to first order.
Triple StepFor(const Rig& rig, const RigJoint& joint, uint32_t node, bool angular, double slop) {
  Triple step = Triple::Zero();
  for (uint32_t index = joint.first_block; index < joint.end_block; ++index) {
    const BlockSource& source = rig.sources[index];
    if (!source.rigid() || source.angular != angular) continue;
    const Triple error = source.Error();
    if (error.norm() < slop) continue;
    const RowBlock& block = rig.system.blocks[index];
    for (int i = 0; i < block.size; ++i) {
      const Vec6& row = node == block.b ? block.rows[i].b : block.rows[i].a;
      const Triple way = angular ? row.angular() : row.linear();
      if (!way.isZero(0)) step -= ((error[i] + way.dot(step)) / way.squaredNorm()) * way;
    }
  }
  return step;
}

// Returns whether it moved the body.
bool Place(Rig& rig, const RigJoint& joint, uint32_t node, double slop) {
  bool moved = false;
  for (const bool angular : {true, false}) {
    for (int round = 0; round < kMaxRounds; ++round) {
      const Vec3 step = Storable(StepFor(rig, joint, node, angular, slop));
      if (step == Vec3{}) break;
      rig.Displace(node, angular ? Vec3{} : step, angular ? step : Vec3{});
      rig.Linearize(joint);
      moved = true;
    }
  }
  return moved;
}

}  // namespace

void Shock::ListJointsByNode(const Rig& rig) {
  first_joint_.assign(rig.slots.size() + 2, 0);
  for (const RigJoint& joint : rig.joints) {
    ++first_joint_[rig.SourceOf(joint.a) + 2];
    ++first_joint_[joint.b + 2];
  }
  for (size_t i = 1; i < first_joint_.size(); ++i) first_joint_[i] += first_joint_[i - 1];
  joints_.resize(2 * rig.joints.size());
  for (uint32_t i = 0; i < rig.joints.size(); ++i) {
    joints_[first_joint_[rig.SourceOf(rig.joints[i].a) + 1]++] = i;
    joints_[first_joint_[rig.joints[i].b + 1]++] = i;
  }
}

// Of the bodies that have not been reached.
uint32_t Shock::ChooseRoot(const Rig& rig) {
  const auto key = [&](uint32_t node) {
    const bool is_child =
        std::any_of(joints_.begin() + first_joint_[node], joints_.begin() + first_joint_[node + 1],
                    [&](uint32_t joint) { return rig.joints[joint].b == node; });
    const Body& body = rig.state().bodies[rig.slots[node]];
    return std::tuple(is_child, body.inverse_mass, body.id);
  };
  uint32_t root = kNone;
  for (uint32_t node = 0; node < rig.mover_count(); ++node) {
    if (reached_[node] == 0 && (root == kNone || key(node) < key(root))) root = node;
  }
  return root;
}

// A parent that dominates is never placed by its child.
void Shock::Reach(const Rig& rig, uint32_t joint, uint32_t from) {
  const uint32_t node = from == rig.joints[joint].b ? rig.joints[joint].a : rig.joints[joint].b;
  if (node >= rig.mover_count() || std::exchange(reached_[node], 1) != 0) return;
  order_.push_back({joint, node});
}

void Shock::Order(const Rig& rig) {
  ListJointsByNode(rig);
  reached_.assign(rig.mover_count(), 0);
  order_.clear();
  const auto spread = [&](uint32_t node) {
    for (uint32_t i = first_joint_[node]; i < first_joint_[node + 1]; ++i) {
      Reach(rig, joints_[i], node);
    }
  };
  for (uint32_t node = rig.mover_count(); node < rig.slots.size(); ++node) spread(node);
  for (size_t next = 0; next < rig.mover_count(); ++next) {
    if (next == order_.size()) {
      order_.push_back({kNone, ChooseRoot(rig)});
      reached_[order_.back().node] = 1;
    }
    spread(order_[next].node);
  }
}

void Shock::Propagate(Rig& rig, Obstacles& obstacles, double slop) {
  Order(rig);
  moved_.assign(rig.slots.size(), 0);
  for (const auto [index, node] : order_) {
    if (index == kNone) continue;
    const RigJoint& joint = rig.joints[index];
    if (moved_[rig.SourceOf(joint.a)] != 0 || moved_[joint.b] != 0) rig.Linearize(joint);
    const PoseRow before = rig.poses[node];
    if (!Place(rig, joint, node, slop)) continue;
    rig.poses[node] = obstacles.Slide(rig.slots[node], before, rig.poses[node]);
    moved_[node] = 1;
  }
}

}  // namespace taut
