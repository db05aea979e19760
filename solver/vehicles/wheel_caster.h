// Finds the ground under each wheel, among the bodies that its chassis has a Pair with.
#ifndef TAUT_SOLVER_VEHICLES_WHEEL_CASTER_H_
#define TAUT_SOLVER_VEHICLES_WHEEL_CASTER_H_

#include <cstdint>
#include <span>
#include <vector>

#include "solver/islands/islands.h"
#include "solver/state/state.h"

namespace taut {

struct WheelContact {
  uint32_t ground = kNone;  // slot
  uint32_t material = 0;
  Vec3 arm;     // from the chassis' centre of mass
  Vec3 normal;  // out of the ground
  // Below minus the travel, the wheel does not touch yet, but may within the tick.
  float compression = 0;
  float friction = 0, rolling_resistance = 0;
};

class WheelCaster {
 public:
  void Forget() { ++round_; }
  // For the awake vehicles that have not had it since Forget. It wakes what they stand on.
  void Cast(State& state);

  std::span<const WheelContact> ContactsOf(uint32_t vehicle_slot) const {
    return casts_[vehicle_slot].contacts;
  }
  // Of each chassis to the dynamic bodies that it stands on.
  std::span<const Islands::Tie> Ties(const State& state);

 private:
  struct Casts {
    uint64_t round = 0;
    std::vector<WheelContact> contacts;
  };

  uint64_t round_ = 0;
  std::vector<Casts> casts_;  // by the vehicle's slot
  std::vector<uint32_t> due_;
  std::vector<Islands::Tie> ties_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_VEHICLES_WHEEL_CASTER_H_
