// Some bodies and the joints between them, as a System: a block for each atom.
#ifndef TAUT_SOLVER_DIRECT_RIG_H_
#define TAUT_SOLVER_DIRECT_RIG_H_

#include <cstdint>
#include <span>
#include <vector>

#include "solver/direct/atom_kernels.h"
#include "solver/direct/system.h"
#include "solver/joints/coupling.h"
#include "solver/joints/feel.h"
#include "solver/rows/kernels.h"

namespace taut {

enum class Role : uint8_t {
  kLock,
  kLimit,
  kDrive,
  kNormal,  // of a contact
  kFriction,
  kBroken,  // of a joint that has spent its budget in this tick
  kTether,  // see GeometricStiffness
};

// What a block stands for.
struct BlockSource {
  // By how much a lock or an end of a range is missed.
  Triple Error() const;
  bool rigid() const {
    return !elastic && (role == Role::kLock || role == Role::kLimit || role == Role::kNormal);
  }

  Role role = Role::kLock;
  bool angular = false;
  bool elastic = false;  // a lock or limit with a feel that lets it sag
  uint8_t dropped = 0;   // the rows that axis locks leave nothing to move, one bit each
  AtomKind kind = AtomKind::kPoint;
  uint32_t joint = kNone;  // in Rig::joints
  RowFeel feel;
  Triple value = Triple::Zero();  // a lock of one row holds it at `low`
  double low = 0, high = kUnbounded;
};

struct RigJoint {
  uint32_t slot = 0;
  uint32_t a = 0, b = 0;  // nodes
  uint32_t first_block = 0, end_block = 0;
  uint32_t bundle = 0;
};

class Rig {
 public:
  // The first nodes are `bodies`, at their poses in the state. `node_of` gives their places by
  // slot.
  void Begin(const SolveContext& context, const AtomKernels& kernels,
             std::span<const uint32_t> bodies, std::span<const uint32_t> node_of);
  // A new node for a body that the rig does not move.
  uint32_t AddFixed(uint32_t slot);
  uint32_t NodeOf(uint32_t slot, bool is_dynamic) {
    return is_dynamic ? node_of_[slot] : AddFixed(slot);
  }
  // Joints come before any other block.
  void AddJoints(std::span<const uint32_t> joint_slots);
  RowBlock& AddBlock(uint32_t a, uint32_t b, int size, const BlockSource& source);
  void DropBlocksFrom(uint32_t first);

  // Takes the movers' masses from `masses`.
  void Reweigh();
  // Sets the joints' rows and values at `poses`.
  void Linearize();
  void Linearize(const RigJoint& joint);
  // Sets each reading's `ahead`: its value after a sub-step at the system's velocities.
  void Foresee();
  // Gives the blocks from `first` on their weights. They must have their rows.
  void Weigh(uint32_t first);
  // Moves a node's pose.
  void Displace(uint32_t node, const Vec3& shift, const Vec3& turn);
  // A parent that dominates a joint has a second, fixed node there, which follows its own.
  void CopyToShadows(auto& by_node) const {
    for (const uint32_t shadow : shadows_) by_node[shadow] = by_node[SourceOf(shadow)];
  }
  uint32_t SourceOf(uint32_t node) const {
    return state().bodies[slots[node]].dynamic() ? node_of_[slots[node]] : node;
  }

  const State& state() const { return *context_.state; }
  uint32_t mover_count() const { return system.movers.size(); }
  const SolveContext& context() const { return context_; }
  double h() const { return context_.h; }
  bool has_loop() const { return has_loop_; }
  double extent() const { return extent_; }                     // m across
  double inertia() const { return mass_ * extent_ * extent_; }  // roughly

  System system;
  std::vector<BlockSource> sources;   // by block
  std::vector<AtomReading> readings;  // by block, for the joints' blocks
  std::vector<RigJoint> joints;
  // By node.
  std::vector<uint32_t> slots;
  std::vector<PoseRow> poses;
  std::vector<Vec3> turns;  // the integral of its spin since the state's pose
  std::vector<MassRow> masses;

 private:
  void AddAtom(const Atom& atom, const RigJoint& joint);
  void BundleJoints();
  void Survey();
  void ReadCoupling(const RigJoint& joint);
  CouplingReading ReadCouplingAt(const RigJoint& joint, std::span<const PoseRow> at,
                                 bool ahead) const;
  void TakeReading(uint32_t index);
  void DropHeldRows(RowBlock& block, BlockSource& source);
  SolveContext ContextAt(std::vector<PoseRow>& at);

  const AtomKernels* kernels_ = nullptr;
  SolveContext context_;
  Softness rigid_;
  std::span<const uint32_t> node_of_;
  std::vector<uint32_t> shadows_;
  std::vector<LockSet> locks_;  // by node
  bool has_locks_ = false;
  std::vector<AtomBundle> bundles_;
  std::vector<LaneBlock> lanes_;
  std::vector<PoseRow> poses_ahead_;
  std::vector<uint32_t> order_, roots_;
  std::vector<uint32_t> couplings_;  // indices into `joints`
  bool has_loop_ = false;
  double mass_ = 0, extent_ = 0;
};

}  // namespace taut

#endif  // TAUT_SOLVER_DIRECT_RIG_H_
