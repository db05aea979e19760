// What must hold for any world, whatever input made it. Each of these throws if it does not.
#ifndef TAUT_TESTS_FUZZ_PROMISES_H_
#define TAUT_TESTS_FUZZ_PROMISES_H_

#include <stdexcept>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "server/simulation/state_machine/simulation.h"

namespace taut::fuzz {

inline void Require(bool kept, const std::string& promise) {
  if (!kept) throw std::logic_error("broken promise: " + promise);
}

template <typename Value>
Value Require(absl::StatusOr<Value> result, const std::string& promise) {
  Require(result.ok(), promise + ": " + result.status().ToString());
  return *std::move(result);
}

// The running hash is right, and every body's state is finite.
void CheckState(const simulation::Simulation& simulation);
// Its save loads, saves to the same bytes, and goes on as it does. That takes it two ticks on.
void CheckSave(simulation::Simulation& simulation);
// Its export makes a world with as many objects.
void CheckExport(simulation::Simulation& simulation);

}  // namespace taut::fuzz

#endif  // TAUT_TESTS_FUZZ_PROMISES_H_
