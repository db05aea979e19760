#ifndef TAUT_SERVER_SIMULATION_STATE_MACHINE_SAVE_CONTENTS_H_
#define TAUT_SERVER_SIMULATION_STATE_MACHINE_SAVE_CONTENTS_H_

#include <cstdint>
#include <functional>
#include <optional>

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
  // That wrote it. With any other than this program's, `past` is absent, and `present` has every
  // object and setting but none of the solver's caches.
  uint32_t simulation_version = kSimulationVersion;
};

// A simulation at one revision. Taking one is quick; the work is done by the thread that calls it.
using DeferredSave = std::function<SaveContents()>;

// One change to a simulation, and the uploads that its batch names.
struct JournalEntry {
  store::v1::Entry entry;
  Uploads uploads;
};

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_STATE_MACHINE_SAVE_CONTENTS_H_
