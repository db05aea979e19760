// What is fuzzed. Nothing here needs libFuzzer, so the ordinary tests run it too.
#ifndef TAUT_TESTS_FUZZ_TARGETS_H_
#define TAUT_TESTS_FUZZ_TARGETS_H_

#include <array>
#include <string>
#include <vector>

#include "tests/fuzz/mutator.h"

namespace taut::fuzz {

struct Target {
  const char* name;
  // True if the input was accepted. Throws if the product breaks a promise. The promises that take
  // ticks and saves cost many times as much as reading, so they are checked only if `thorough`.
  bool (*run)(const std::string& input, bool thorough);
  // `donor` is another input, or the same one, from which it may take a part.
  void (*mutate)(std::string& input, const std::string& donor, Mutator& mutator);
  std::vector<std::string> (*seeds)();
};

// A taut.v1.CreateWorldRequest, then any number of taut.v1.StepRequest, each after its length.
extern const Target kCommands;
// The text of a scene file.
extern const Target kScenes;
// The bytes of a save.
extern const Target kSaves;
// The bytes of a recording.
extern const Target kRecordings;
// The bytes of an OBJ, glTF or GLB file.
extern const Target kImports;
// A taut.v1.PlayerUpdate, whose packets go to a new predictor.
extern const Target kPackets;
// A taut.v1.Player, with its cursor and its feedback.
extern const Target kFeedback;

inline constexpr std::array kTargets = {&kCommands, &kScenes,  &kSaves,   &kRecordings,
                                        &kImports,  &kPackets, &kFeedback};

}  // namespace taut::fuzz

#endif  // TAUT_TESTS_FUZZ_TARGETS_H_
