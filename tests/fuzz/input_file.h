#ifndef TAUT_TESTS_FUZZ_INPUT_FILE_H_
#define TAUT_TESTS_FUZZ_INPUT_FILE_H_

#include <filesystem>
#include <fstream>
#include <string>

#include "tests/e2e/process.h"

namespace taut::fuzz {

// For readers that take a path. Each call overwrites the one file, in place: emptying it first
// would make ext4 write it to the disk.
inline std::string WriteInputFile(const std::string& bytes) {
  static const test::ScratchDirectory directory;
  static const std::string path = directory.Write("input.obj", "");
  std::ofstream(path, std::ios::binary | std::ios::in) << bytes;
  std::filesystem::resize_file(path, bytes.size());
  return path;
}

}  // namespace taut::fuzz

#endif  // TAUT_TESTS_FUZZ_INPUT_FILE_H_
