// The API's numbers are doubles, and most of the solver's are floats.
#ifndef TAUT_SERVER_SIMULATION_CODEC_NUMBERS_H_
#define TAUT_SERVER_SIMULATION_CODEC_NUMBERS_H_

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace taut::simulation {

// Rounds `value`. If it is NaN or too large for a float, this returns 0 and updates `status` with
// an error for `field`. Infinity passes, since some fields take it.
float RoundToFloat(absl::string_view field, double value, absl::Status& status);

// The double with the fewest digits that rounds to `value`, so that a client that wrote 0.6 reads
// 0.6 and not 0.6000000238418579.
double ShortestDouble(float value);

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_CODEC_NUMBERS_H_
