#ifndef TAUT_SERVER_SIMULATION_STATE_MACHINE_SAVE_CONTENTS_H_
#define TAUT_SERVER_SIMULATION_STATE_MACHINE_SAVE_CONTENTS_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "server/simulation/codec/shapes.h"
#include "server/simulation/commands/world_state.h"
#include "taut/store/v1/journal.pb.h"
#include "taut/types.h"

namespace taut::simulation {

// What a save holds, in memory.
struct SaveContents {
  SavedState present;
  std::optional<SavedState> past;  // the oldest checkpoint, if it has the history
  store::v1::Inputs inputs;
  Uploads uploads;  // that the batches in `inputs` name; none is an error
  // Of the program that wrote it. If it is not this program's, `past` is absent, and `present` has
  // every object and setting but none of the solver's caches.
  uint32_t simulation_version = kSimulationVersion;
};

// A simulation at one revision. Capturing it is quick; the thread that calls it does the copying.
using DeferredSave = std::function<SaveContents()>;

// One change to a simulation, and the uploads that its batch names.
struct JournalEntry {
  store::v1::Entry entry;
  Uploads uploads;
  std::vector<store::v1::RefusedBatch> refused;  // since the entry before
};

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_STATE_MACHINE_SAVE_CONTENTS_H_
