#ifndef TAUT_CLIENT_CLI_RECORDING_FILE_H_
#define TAUT_CLIENT_CLI_RECORDING_FILE_H_

#include <condition_variable>
#include <cstdint>
#include <cstdio>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "taut/client/client.h"

namespace taut::cli {

// Writes a world's recording to a file, on a thread of its own, and only in whole frames.
class RecordingFile {
 public:
  static constexpr uint64_t kNever = std::numeric_limits<uint64_t>::max();

  // Returns once the file has the world's save; until that has come, `path` is left alone. The
  // recording ends by itself once the world is `ticks` further on.
  static absl::StatusOr<std::unique_ptr<RecordingFile>> Start(const client::Client& client,
                                                              const std::string& world,
                                                              const std::string& path,
                                                              std::optional<uint64_t> ticks);
  ~RecordingFile() { Finish().IgnoreError(); }

  // Waits a moment for the file to have `revision`. True if it has, or if the recording has ended.
  bool Reached(uint64_t revision);
  // Waits until it is so, and gives the error that ended the recording, if one did.
  absl::Status CatchUp(uint64_t revision);
  // Ends the recording, and has the file written to the disk.
  absl::Status Finish();

  // These two are for after Finish.
  const v1::Version& first() const { return first_; }
  const v1::Version& last() const { return last_; }

 private:
  RecordingFile(client::Recording stream, std::string path)
      : stream_(std::move(stream)), path_(std::move(path)) {}

  absl::StatusOr<bool> WriteFrame();
  absl::Status WriteUntil(uint64_t tick);
  absl::Status CannotWrite() const;

  client::Recording stream_;
  const std::string path_;
  std::unique_ptr<FILE, int (*)(FILE*)> file_{nullptr, std::fclose};
  v1::Version first_;
  std::thread thread_;

  std::mutex mutex_;
  std::condition_variable changed_;
  v1::Version last_;
  bool cancelled_ = false;  // by Finish; a server can cancel a call too
  bool ended_ = false;
  absl::Status status_;
};

}  // namespace taut::cli

#endif  // TAUT_CLIENT_CLI_RECORDING_FILE_H_
