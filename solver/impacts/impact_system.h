// One instant's impact among a few bodies, by Poisson's rule. In compression the points that hit
// are stopped. In expansion each pushes again, by its restitution times its impulse so far.
// Friction acts in both, and supports and joints hold throughout.
#ifndef TAUT_SOLVER_IMPACTS_IMPACT_SYSTEM_H_
#define TAUT_SOLVER_IMPACTS_IMPACT_SYSTEM_H_

#include <cstdint>
#include <span>
#include <vector>

#include "solver/rows/kernels.h"

namespace taut {

class ImpactSystem {
 public:
  // The force acts on B, and reversed on A. Each torque is about its body's centre.
  struct Jacobian {
    Vec3 force, torque_a, torque_b;
  };

  void Clear();
  // A body that the impact does not move has no mass.
  uint32_t AddNode(const TwistRow& velocity, const MassRow& mass = {}, LockSet locks = {});

  // These return a row. A point with no restitution is a support.
  uint32_t AddPoint(uint32_t a, uint32_t b, const Manifold& manifold, uint32_t point,
                    float restitution);
  uint32_t AddJointRow(uint32_t a, uint32_t b, const Jacobian& jacobian, bool only_pushes);

  // Updates at most about `budget` rows in each phase. False if nothing was hit after all.
  bool Solve(uint32_t budget);

  uint32_t rows() const { return rows_.size(); }
  float ImpulseOf(uint32_t row) const { return rows_[row].compression + rows_[row].impulse; }
  const Jacobian& JacobianOf(uint32_t row) const { return rows_[row].jacobian; }
  TwistRow VelocityChangeOf(uint32_t node) const;

 private:
  struct Node {
    TwistRow velocity, start;
    MassRow mass;
    LockSet locks;
  };
  struct Row {
    uint32_t a, b;
    Jacobian jacobian;
    TwistRow response_a, response_b;  // to a unit impulse
    float mass = 0;
    float least = 0;        // impulse, in this phase
    float restitution = 0;  // above 0 if it hits
    float friction = 0;     // above 0 if the next two rows are its tangents
    Symmetric3 coupling;    // then, J M^-1 J^T of the three, times `mass`
    float impulse = 0;      // of this phase
    float compression = 0;
    float rate = 0;  // as this phase began
  };

  Row& AddRow(uint32_t a, uint32_t b, const Jacobian& jacobian);
  float Coupling(const Row& row, const Row& other) const;
  float RateOf(const Row& row) const;
  void Push(Row& row, float impulse);
  float Relax(Row& row);
  float RelaxWithFriction(size_t index);
  void Iterate(bool with_hits, float tolerance, uint32_t rounds);
  float MassRatio() const;
  void BeginPhase();
  float Expand(float tolerance, uint32_t rounds);

  std::vector<Node> nodes_;
  std::vector<Row> rows_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_IMPACTS_IMPACT_SYSTEM_H_
