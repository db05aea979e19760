// The API's numbers are doubles, and most of the solver's are floats.
#ifndef TAUT_SERVER_SIMULATION_CODEC_NUMBERS_H_
#define TAUT_SERVER_SIMULATION_CODEC_NUMBERS_H_

namespace taut::simulation {

// Null if `value` keeps its meaning as a float. Infinity does: some fields take it.
const char* FloatConversionError(double value);

// The double with the fewest digits that rounds to `value`, so that a client that wrote 0.6 reads
// 0.6 and not 0.6000000238418579.
double ShortestDouble(float value);

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_CODEC_NUMBERS_H_
