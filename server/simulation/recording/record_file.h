// The outer layer of a recording: a header, then records that each have a kind and a checksum.
#ifndef TAUT_SERVER_SIMULATION_RECORDING_RECORD_FILE_H_
#define TAUT_SERVER_SIMULATION_RECORDING_RECORD_FILE_H_

#include <cstdint>
#include <fstream>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "server/simulation/save/framing.h"

namespace taut::recording {

enum class RecordKind : uint8_t {
  kRecord = 1,  // a store::v1::Record
  kEntry = 2,   // a store::v1::Entry
  kSave = 3,    // with its history, and without its large shapes
};

struct RawRecord {
  RecordKind kind = RecordKind::kRecord;
  std::string payload;
  uint64_t next = 0;  // the offset of the record after it
};

// Whether the file begins as a recording does.
bool IsRecording(const std::string& path);

class RecordWriter {
 public:
  RecordWriter();

  // RESOURCE_EXHAUSTED if a reader would refuse its size.
  absl::Status Append(RecordKind kind, absl::string_view payload);
  // The bytes that follow those taken so far.
  std::string Take();

 private:
  uint64_t taken_ = 0;
  std::string bytes_;
};

// Reads a file as it was when it was opened, so it may still be growing.
class RecordReader {
 public:
  static constexpr uint64_t kFirstOffset = save::kPreambleBytes;

  static absl::StatusOr<RecordReader> Open(const std::string& path);

  // Empty if the file ends before the record does. Errors are Damaged or TooNew.
  absl::StatusOr<std::optional<RawRecord>> Read(uint64_t offset);
  uint64_t size() const { return size_; }

 private:
  RecordReader(std::ifstream file, uint64_t size) : file_(std::move(file)), size_(size) {}

  absl::StatusOr<std::string> ReadBytes(uint64_t offset, size_t count);

  std::ifstream file_;
  uint64_t size_;
  uint64_t position_ = 0;
};

// DATA_LOSS, for the record at `offset`.
absl::Status Damaged(uint64_t offset, absl::string_view what);
// FAILED_PRECONDITION, for a record that passes its checksum but is of an unknown kind.
absl::Status TooNew(uint64_t offset);

}  // namespace taut::recording

#endif  // TAUT_SERVER_SIMULATION_RECORDING_RECORD_FILE_H_
