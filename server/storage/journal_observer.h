#ifndef TAUT_SERVER_STORAGE_JOURNAL_OBSERVER_H_
#define TAUT_SERVER_STORAGE_JOURNAL_OBSERVER_H_

#include <span>

#include "absl/status/status.h"
#include "server/simulation/state_machine/simulation.h"
#include "server/storage/metadata.h"

namespace taut::storage {

// Follows every change to a world, as its journal and its recordings do. It is called on the
// world's task, so it must hand any real work to another thread.
class JournalObserver {
 public:
  // The world as it is now.
  struct WorldView {
    simulation::Simulation& simulation;  // to be read or captured
    const Metadata& metadata;
  };

  virtual ~JournalObserver() = default;

  // Before any of the others.
  virtual void Begin(const WorldView& world) = 0;
  // After every tick, run of edits and change of metadata, and before any reader or caller hears of
  // it. At most one of `entries` is a tick, and that is the last. `report` covers them all. False
  // if it wants no more.
  virtual bool Observe(const WorldView& world, std::span<const simulation::JournalEntry> entries,
                       const simulation::Report& report) = 0;
  // The world was deleted (OK), the server is shutting down, or a hold ends this observer.
  virtual void End(const WorldView& world, const absl::Status& why) = 0;
  // True if it wants no more, so that an idle world does not pile such observers up.
  virtual bool gone() const { return false; }
  virtual bool outlasts_hold() const { return false; }
};

}  // namespace taut::storage

#endif  // TAUT_SERVER_STORAGE_JOURNAL_OBSERVER_H_
