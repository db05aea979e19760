// One instant's impact among a few bodies, by Poisson's rule. In compression the points that hit
// are stopped. In expansion each pushes again, by its restitution times its impulse so far.
// Friction acts in both, and supports and joints hold throughout.
#ifndef TAUT_SOLVER_IMPACTS_IMPACT_SYSTEM_H_
#define TAUT_SOLVER_IMPACTS_IMPACT_SYSTEM_H_

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "solver/core/float4.h"
#include "solver/rows/kernels.h"

namespace taut {

class System;

class ImpactSystem {
 public:
  // The force acts on B, and reversed on A. Each torque is about its body's centre.
  struct Jacobian {
    Vec3 force, torque_a, torque_b;
  };

  ImpactSystem();
  ImpactSystem(ImpactSystem&&) noexcept;
  ~ImpactSystem();

  void Clear();
  // A body that the impact does not move has no mass, and comes after those that it does.
  uint32_t AddNode(const TwistRow& velocity, const MassRow& mass = {}, LockSet locks = {});

  // These return a block. A point that does not hit is a support.
  uint32_t AddPoint(uint32_t a, uint32_t b, const Manifold& manifold, uint32_t point,
                    const Vec3& belt, bool hits);
  uint32_t AddJointRow(uint32_t a, uint32_t b, const Jacobian& jacobian, bool only_pushes);

  // Updates at most about `budget` rows in each phase. If `exact`, the direct solver finishes
  // what that leaves. False if nothing was hit after all.
  bool Solve(uint32_t budget, bool exact);
  bool solved_directly() const { return solved_directly_; }

  // Both are of the block's first row.
  float ImpulseOf(uint32_t block) const;
  Jacobian JacobianOf(uint32_t block) const;
  TwistRow VelocityChangeOf(uint32_t node) const;

 private:
  // A vector to a register, with 0 in the last lane.
  struct Velocity {
    Float4 linear, angular;
  };
  struct Node {
    Velocity velocity, start, phase_start;
    Vec3 inverse_masses;  // along each axis, so 0 where it is locked
    float inverse_mass;
    Symmetric3 inverse_inertia;
    LockSet locks;
  };
  // A normal and its two tangents, or a single row, with one row to a lane.
  struct Block {
    Block() {}  // NOLINT(modernize-use-equals-default): AddBlock sets all that is read

    Float4 Rates(const Velocity& of_a, const Velocity& of_b) const;
    void Couple();
    Float4 Slide(Float4 rates) const;

    Vec3x4 force, torque_a, torque_b;
    std::array<Velocity, 3> response_a, response_b;  // to a unit impulse in each row
    // With friction: the columns of J M^-1 J^T times `mass`, and of the inverse of that.
    std::array<Float4, 3> coupling, inverse;
    Float4 belt;         // the rates at which the surfaces move together
    Float4 impulse;      // of this phase
    Float4 compression;  // the impulse of the last
    Float4 rate;         // as this phase began
    uint32_t a, b;
    float mass;         // of the first row
    float least;        // impulse of the first row, in this phase
    float restitution;  // 0 unless it hits
    float friction;     // above 0 if it has tangents
    float slide_mass;
    bool hits, may_stick;
  };

  Block& AddBlock(uint32_t a, uint32_t b, const Vec3x4& force, const Vec3x4& torque_a,
                  const Vec3x4& torque_b);
  Float4 RatesOf(const Block& block) const;
  void Push(Block& block, Float4 impulse);
  float Relax(Block& block);
  float Iterate(bool with_hits, float tolerance, uint32_t rounds);
  void SolvePhase(float tolerance, uint32_t rounds);
  void SolveDirectly();
  uint32_t MoverCount() const;
  float MassRatio() const;
  void BeginPhase();
  float Expand(float tolerance, uint32_t rounds);

  std::vector<Node> nodes_;
  std::vector<Block> blocks_;
  uint32_t rows_ = 0;
  bool exact_ = false, solved_directly_ = false;
  std::unique_ptr<System> direct_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_IMPACTS_IMPACT_SYSTEM_H_
