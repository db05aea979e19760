// The entry points of taut_fuzz. libFuzzer leaves alone the flags that begin with two dashes:
//
//   taut_fuzz --target=NAME [--write-seeds=DIRECTORY] [libFuzzer's flags and inputs]
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <functional>
#include <iostream>
#include <optional>
#include <span>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "google/protobuf/stubs/logging.h"
#include "oneapi/tbb/global_control.h"
#include "tests/fuzz/targets.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace {

using taut::fuzz::Target;

constexpr size_t kInputsPerThoroughRun = 16;

const Target* target = nullptr;

std::optional<std::string> Flag(std::span<char*> words, absl::string_view prefix) {
  for (absl::string_view word : words) {
    if (absl::ConsumePrefix(&word, prefix)) return std::string(word);
  }
  return std::nullopt;
}

std::string Text(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

size_t Mutate(std::string input, const std::string& donor, uint32_t seed, std::span<uint8_t> out) {
  taut::fuzz::Mutator mutator(seed, LLVMFuzzerMutate);
  target->mutate(input, donor, mutator);
  const size_t size = std::min(input.size(), out.size());
  std::memcpy(out.data(), input.data(), size);
  return size;
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  // Coverage repeats only on one thread.
  static const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, 1);
  google::protobuf::SetLogHandler(nullptr);  // it remarks on every string that is not UTF-8

  const std::span words(*argv, *argc);
  for (const Target* known : taut::fuzz::kTargets) {
    if (Flag(words, "--target=") == known->name) target = known;
  }
  if (target == nullptr) {
    std::cerr << "taut_fuzz: --target= must be one of:";
    for (const Target* known : taut::fuzz::kTargets) std::cerr << " " << known->name;
    std::cerr << "\n";
    std::exit(2);
  }
  if (const std::optional<std::string> directory = Flag(words, "--write-seeds=")) {
    int number = 0;
    for (const std::string& seed : target->seeds()) {
      const std::string path = absl::StrCat(*directory, "/seed-", number++);
      if (std::ofstream(path, std::ios::binary) << seed << std::flush) continue;
      std::cerr << "taut_fuzz: cannot write " << path << "\n";
      std::exit(1);
    }
    std::exit(0);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string input = Text(data, size);
  // By the input alone, so that a fault shows again.
  target->run(input, /*thorough=*/std::hash<std::string>()(input) % kInputsPerThoroughRun == 0);
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  const std::string input = Text(data, size);
  return Mutate(input, input, seed, {data, max_size});
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* data, size_t size, const uint8_t* donor,
                                            size_t donor_size, uint8_t* out, size_t max_size,
                                            unsigned seed) {
  return Mutate(Text(data, size), Text(donor, donor_size), seed, {out, max_size});
}
