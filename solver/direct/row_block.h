// Up to three rows between two bodies, under one row type.
//
// A held block is a very stiff damper that is preloaded with its last impulse p:
//   pull = (R + 1 / W)^-1 (p / W - (Jv - target))
// Its impulse is the nearest to that pull which its row type allows. Solving and preloading in turn
// is the method of multipliers. Its fixed point has Jv - target = -R impulse whatever the weight W,
// and no redundant row can make it singular.
#ifndef TAUT_SOLVER_DIRECT_ROW_BLOCK_H_
#define TAUT_SOLVER_DIRECT_ROW_BLOCK_H_

#include <array>
#include <cstdint>

#include "solver/core/tracked_array.h"
#include "solver/direct/algebra.h"

namespace taut {

enum class RowType : uint8_t {
  kLock,     // the rate is the target
  kRange,    // one row, whose rate lies between the target and `high`
  kBounded,  // the rate is the target, as far as an impulse of size `bound` can make it
  kGiven,    // the impulse stays as it is
};

enum class ActiveState : uint8_t { kFree, kHeld, kHeldHigh, kSlipping };

// What one solve asks of a block, and its answer. Entries past the block's size are zero.
struct BlockTarget {
  RowType type = RowType::kLock;
  ActiveState active_state = ActiveState::kHeld;
  Triple target = Triple::Zero();
  double high = kUnbounded;
  double bound = kUnbounded;
  Triple impulse = Triple::Zero();
  // While it slips: the way that it pushes, and its impulse per unit of rate across that.
  Triple direction = Triple::Zero();
  double sideways = 0;
};

struct RowBlock : BlockTarget {
  // Its rate is a . v_a + b . v_b.
  struct Row {
    Vec6 a, b;
  };

  // The force acts on B, and reversed on A. Each torque is about its body's centre.
  static Row RowOf(const Triple& force, const Triple& torque_a, const Triple& torque_b) {
    return {Vec6::Of(Triple(-force), Triple(-torque_a)), Vec6::Of(force, torque_b)};
  }

  bool held() const {
    return active_state == ActiveState::kHeld || active_state == ActiveState::kHeldHigh;
  }
  void SetCompliance(const Matrix3& r);
  // It takes no part in a solve.
  void Mute() {
    static_cast<BlockTarget&>(*this) = {.type = RowType::kGiven,
                                        .active_state = ActiveState::kFree};
  }

  bool linear() const { return type == RowType::kLock || type == RowType::kGiven; }

  Triple Pull(const Triple& miss) const {
    if (soft) return gain * (impulse / weight - miss);
    return impulse - weight * miss;
  }
  // Sets `trial` to the impulse at the present rate, if the active state stays.
  void UpdateTrial() {
    if (active_state == ActiveState::kHeld && !soft) {
      trial = impulse - weight * (rate - target);
    } else {
      trial = Response();
    }
  }
  // Minus the derivative of that by the rate.
  Matrix3 Stiffness() const;
  Triple StiffnessTimes(const Triple& v) const {
    if (held() && !soft) return weight * v;
    return active_state == ActiveState::kFree ? Triple::Zero() : Triple(Stiffness() * v);
  }

  // What the row type makes of the rate `at`, for a block that is not linear.
  struct Answer {
    ActiveState active_state;
    Triple impulse;
    double stiffness;  // where it is held, or across the way that it slips
  };
  Answer AnswerTo(const Triple& at) const;
  // Whether `guess` will do as the impulse at that rate.
  bool Accepts(const Triple& at, const Triple& guess) const;
  // Takes the active state and the impulse of the present rate. Returns whether the stiffness has
  // changed.
  bool UpdateActiveSet();
  // Slips against the present rate.
  void Slip();

  uint32_t a = 0, b = 0;
  uint32_t edge = kNone;  // in the matrix, if both bodies move
  int size = 1;
  std::array<Row, 3> rows;
  double weight = 0;
  double inverse_effective_mass = 0;  // the largest of its rows' J M^-1 J^T

  // For friction, `bound` is the sum of the impulses of the `supports` blocks from `first_support`,
  // times this coefficient.
  uint32_t first_support = 0, supports = 0;
  float friction = 0;

  bool pulls_only = false;  // a bounded row whose impulse is never positive
  bool soft = false;
  Matrix3 compliance = Matrix3::Zero();  // R
  Matrix3 gain = Matrix3::Zero();        // (R + 1 / W)^-1, if it is soft

  Triple rate = Triple::Zero();
  // For System::Solve.
  Triple step = Triple::Zero();      // of the rate
  Triple trial = Triple::Zero();     // the impulse at the rate
  Triple expected = Triple::Zero();  // after the step
  Triple applied = Triple::Zero();   // what accounts for the velocities

 private:
  Triple Response() const;
};

}  // namespace taut

#endif  // TAUT_SOLVER_DIRECT_ROW_BLOCK_H_
