// Finds the velocities at which bodies and all the blocks between them agree:
//   M v + G (spin - reference) = momentum + sum of J^T impulse
// The unknowns are the bodies', so the matrix M + G + sum of J^T W J is positive definite, and
// keeps its pattern whichever blocks hold. Carpentier, Budhiraja and Mansard (2021) give the
// approach.
#ifndef TAUT_SOLVER_DIRECT_SYSTEM_H_
#define TAUT_SOLVER_DIRECT_SYSTEM_H_

#include <cstdint>
#include <span>
#include <vector>

#include "solver/direct/block_cholesky.h"
#include "solver/direct/row_block.h"
#include "solver/state/body_records.h"

namespace taut {

struct Mover {
  // The inverse inertia already has its axes locked.
  void SetMass(float inverse_mass, const Symmetric3& world_inverse_inertia, LockSet locks);
  Vec6 MomentumAt(const Vec6& v) const {
    return Vec6::Of(Triple(mass * v.linear()), Triple(inertia * v.angular()));
  }
  Vec6 VelocityFor(const Vec6& p) const {
    return Free(Vec6::Of(Triple(p.linear() / mass), Triple(inverse_inertia * p.angular())));
  }
  Vec6 Free(const Vec6& v) const {
    return locked ? Vec6{free.front * v.front, free.middle * v.middle, free.back * v.back} : v;
  }

  double mass = 0;
  Matrix3 inertia = Matrix3::Zero(), inverse_inertia = Matrix3::Zero();
  Vec6 momentum;
  bool locked = false;
  Vec6 free;  // if so: 0 for each locked axis, and 1 for the others
  bool stiffened = false;
  Matrix3 stiffening = Matrix3::Zero();  // G
  Triple reference = Triple::Zero();
};

class System {
 public:
  static constexpr int kMaxSteps = 48;

  // Nodes from `mover_count` on keep the velocities that they are given.
  void Reset(uint32_t mover_count);
  uint32_t AddFixedNode();
  RowBlock& AddBlock(uint32_t a, uint32_t b, int size);
  // After the last block between two movers. False if the system is too large to factorise.
  bool Plan();
  // Sets the block's inverse effective mass, and its weight as near to `wanted` as doubles allow.
  void Weigh(RowBlock& block, double wanted) const;

  // After a change to a row, a mass, a compliance or a active state.
  void Invalidate() { factored_ = false; }

  // Solves, and returns the most by which a held rate misses; infinity if it found no answer.
  // `later_steps` bounds the steps after its first answer, which is for the friction bounds given.
  double Solve(int later_steps = kMaxSteps);
  // One step of Gauss-Seidel, on a block that is kLock, kRange or else bounded.
  void Relax(RowBlock& block);
  // Takes out of the locks' impulses what redundant rows only press against each other.
  void RelieveLocks();

  static Triple Along(const RowBlock& block, const Vec6& a, const Vec6& b) {
    const auto rate = [&](int i) {
      return i < block.size ? Dot(block.rows[i].a, a) + Dot(block.rows[i].b, b) : 0;
    };
    return {rate(0), rate(1), rate(2)};
  }
  static void Spread(const RowBlock& block, const Triple& impulse, std::span<Vec6> by_node) {
    Vec6 a = by_node[block.a];
    Vec6 b = by_node[block.b];
    for (int i = 0; i < block.size; ++i) {
      a += impulse[i] * block.rows[i].a;
      b += impulse[i] * block.rows[i].b;
    }
    by_node[block.a] = a;
    by_node[block.b] = b;
  }
  void MeasureRates();
  // Twice the kinetic energy: at the velocities, and at the momenta.
  double Energy() const;
  double FreeEnergy() const;
  // J^T impulse, by node. It lasts until the next call of any kind.
  std::span<const Vec6> SumImpulses();

  std::vector<Mover> movers;
  std::vector<Vec6> velocities;  // by node
  std::vector<RowBlock> blocks;
  uint32_t solves = 0;
  uint64_t work = 0;  // in units of about 32 multiplications, which is what a row's update takes
  uint64_t max_work = 0;  // past this, Solve finds no answer

 private:
  struct Slope {
    double first, second;
  };

  bool Factor();
  void Assemble(const RowBlock& block);
  void Substitute();
  double FindStep();
  Slope SlopeAt(double length, double descent) const;
  double SearchLine(double descent) const;
  void TakeStep(double length);
  void UpdateActiveSet();
  double Preload();
  bool UpdateFrictionBounds();

  BlockCholesky matrix_;
  bool factored_ = false;
  std::vector<Vec6> sums_, imbalance_;
  std::vector<uint32_t> nonlinear_;  // blocks
  std::vector<Triple> relieved_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_DIRECT_SYSTEM_H_
