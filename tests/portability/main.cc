// Plays every scene at each SIMD level of this CPU, on one thread and on two, and compares the
// results with a file of hashes. With --print, writes such a file to the standard output.
#include <algorithm>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

#include "tests/portability/scenes.h"
#include "tests/solver/support/threads.h"

namespace taut::testing {
namespace {

using Lines = std::vector<std::string>;

struct Results {
  Lines lines = {"simulation_version " + std::to_string(kSimulationVersion)};
  std::set<std::string> unseen = RequiredSights();
};

Results PlayAll(SimdLevel simd, int threads) {
  Results results;
  for (const std::span<const Scene> scenes : {BodyScenes(), JointScenes(), FeatureScenes()}) {
    for (const Scene& scene : scenes) {
      Transcript transcript = {simd};
      WithThreads(threads, [&] { scene.play(transcript); });
      std::ostringstream line;
      line << scene.name << std::hex << std::setfill('0') << " states " << std::setw(16)
           << transcript.states.value() << " readings " << std::setw(16)
           << transcript.readings.value();
      results.lines.push_back(line.str());
      for (const std::string& sight : transcript.seen) results.unseen.erase(sight);
    }
  }
  return results;
}

bool Agree(const Results& results, const Lines& pinned) {
  for (const std::string& line : results.lines) {
    if (std::ranges::count(pinned, line) == 0) std::cout << "  not as pinned: " << line << '\n';
  }
  for (const std::string& line : pinned) {
    if (std::ranges::count(results.lines, line) == 0) std::cout << "  pinned: " << line << '\n';
  }
  for (const std::string& sight : results.unseen) std::cout << "  no scene has " << sight << '\n';
  return std::ranges::is_permutation(results.lines, pinned) && results.unseen.empty();
}

int Check(const std::string& path, int fewest_threads, int most_threads) {
  std::ifstream file(path);
  Lines pinned;
  for (std::string line; std::getline(file, line);) pinned.push_back(line);
  if (pinned.empty()) {
    std::cerr << "There are no hashes in " << path << '\n';
    return 2;
  }
  bool agreed = true;
  for (const SimdLevel simd : SupportedSimdLevels()) {
    for (int threads = fewest_threads; threads <= most_threads; ++threads) {
      std::cout << SimdLevelName(simd) << ", threads: " << threads << '\n';
      agreed &= Agree(PlayAll(simd, threads), pinned);
    }
  }
  std::cout << (agreed ? "All as pinned.\n"
                       : "If every run differs alike and that is intended, pin them again with "
                         "--print. Raise kSimulationVersion if a released result changed.\n");
  return agreed ? 0 : 1;
}

}  // namespace
}  // namespace taut::testing

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.size() == 2 &&
      (arguments[1] == "--one-thread" || arguments[1] == "--two-threads")) {
    const int threads = arguments[1] == "--one-thread" ? 1 : 2;
    return taut::testing::Check(arguments[0], threads, threads);
  }
  if (arguments.size() != 1) {
    std::cerr << "Usage: taut_portability HASHES_FILE [--one-thread | --two-threads] | --print\n";
    return 2;
  }
  if (arguments[0] != "--print") return taut::testing::Check(arguments[0], 1, 2);
  for (const std::string& line : taut::testing::PlayAll(taut::SimdLevel::kScalar, 1).lines) {
    std::cout << line << '\n';
  }
}
