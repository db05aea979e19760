#ifndef TAUT_SERVER_HOST_WITNESS_H_
#define TAUT_SERVER_HOST_WITNESS_H_

#include <span>

#include "absl/status/status.h"
#include "server/simulation/state_machine/simulation.h"
#include "server/storage/terms.h"

namespace taut::host {

// Follows every change to a world, as its journal and its recordings do. It is called on the
// world's task, so it must hand any real work to another thread.
class Witness {
 public:
  // What the world's task is doing.
  struct Sight {
    simulation::Simulation& simulation;  // to be read or captured
    const storage::Terms& terms;
  };

  virtual ~Witness() = default;

  // Before any of the others.
  virtual void Begin(const Sight& world) = 0;
  // After every tick, run of edits and change of terms, and before any reader or caller hears of
  // it. At most one of `entries` is a tick, and that is the last. `report` covers them all. False
  // if it wants no more.
  virtual bool See(const Sight& world, std::span<const simulation::JournalEntry> entries,
                   const simulation::Report& report) = 0;
  // The world was deleted (OK), the server is shutting down, or a hold ends this witness.
  virtual void End(const Sight& world, const absl::Status& why) = 0;
  // True if it wants no more, so that an idle world does not pile such witnesses up.
  virtual bool gone() const { return false; }
  virtual bool outlasts_hold() const { return false; }
};

}  // namespace taut::host

#endif  // TAUT_SERVER_HOST_WITNESS_H_
