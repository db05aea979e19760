#ifndef TAUT_CLIENT_CLI_POSE_FILE_H_
#define TAUT_CLIENT_CLI_POSE_FILE_H_

#include <cstdint>
#include <fstream>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "taut/v1/changes.pb.h"

namespace taut::cli {

// A CSV file of some bodies' states, with enough digits to read the same numbers back.
class PoseFile {
 public:
  // `bodies` ascend.
  static absl::StatusOr<PoseFile> Create(const std::string& path, std::vector<uint32_t> bodies);

  absl::Status Write(uint64_t tick, const v1::BodyStates& states);

 private:
  PoseFile(const std::string& path, std::vector<uint32_t> bodies)
      : path_(path), file_(path), bodies_(std::move(bodies)) {}

  absl::Status Append(const std::string& text);

  std::string path_;
  std::ofstream file_;
  std::vector<uint32_t> bodies_;
};

}  // namespace taut::cli

#endif  // TAUT_CLIENT_CLI_POSE_FILE_H_
