#ifndef TAUT_SERVER_SIMULATION_RECORDING_READER_H_
#define TAUT_SERVER_SIMULATION_RECORDING_READER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "server/simulation/codec/shapes.h"
#include "server/simulation/recording/record_file.h"
#include "taut/store/v1/recording.pb.h"

namespace taut::recording {

// Where to stop: at the first frame that has this tick, or this revision or a later one. With
// neither, at the last.
struct SeekTarget {
  std::optional<uint64_t> tick;
  std::optional<uint64_t> revision;
};

// The part of a recording that leads to a target.
struct Segment {
  uint32_t simulation_version = 0;
  // The offsets of a save and of the record after the target's last. For a tick or a revision the
  // save is the latest keyframe, and otherwise the first.
  uint64_t begin = 0, end = 0;
  uint64_t stray_bytes = 0;  // after the last whole frame, if the file was cut short
  std::string damage;        // what is wrong with those bytes, if more than that they end
};

// A save from which playing can begin.
struct Keyframe {
  uint64_t offset = 0;
  uint64_t frame = 0;  // the number of frames before it
};

// Reads a recording. It holds one record at a time in memory, and the offsets of the shapes.
class Reader {
 public:
  static constexpr size_t kMaxKeyBytes = 64;

  // Reads and checks the file as far as the target, or as far as it is whole. OUT_OF_RANGE if that
  // part has no such frame.
  static absl::StatusOr<Reader> Open(const std::string& path, const SeekTarget& target = {});

  const Segment& segment() const { return segment_; }
  // Both as far as the target, and at least one.
  uint64_t frames() const { return frames_; }
  const std::vector<Keyframe>& keyframes() const { return keyframes_; }
  // The numbers of the frames whose tick is not that of the one before.
  const std::vector<uint64_t>& tick_frames() const { return tick_frames_; }
  // The record at an offset within the segment.
  absl::StatusOr<RawRecord> Read(uint64_t offset);

  // As it was recorded.
  absl::StatusOr<v1::Shape> ReadShape(const std::string& key);
  // Prepared, and shared while anything uses it.
  absl::StatusOr<simulation::ShapePtr> MakeShape(const std::string& key);

 private:
  struct ShapeEntry {
    uint64_t offset = 0;
    std::weak_ptr<const Shape> made;
  };

  explicit Reader(RecordReader file) : file_(std::move(file)) {}

  absl::Status Scan(const SeekTarget& target, std::optional<v1::Version>& last);

  RecordReader file_;
  Segment segment_;
  uint64_t frames_ = 0;
  std::vector<Keyframe> keyframes_;
  std::vector<uint64_t> tick_frames_;
  absl::flat_hash_map<std::string, ShapeEntry> shapes_;
};

// Of a record of RecordKind::kRecord, which is at `offset`.
absl::StatusOr<store::v1::Record> ParseRecord(const RawRecord& raw, uint64_t offset);

}  // namespace taut::recording

#endif  // TAUT_SERVER_SIMULATION_RECORDING_READER_H_
