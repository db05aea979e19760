#include "server/simulation/recording/reader.h"

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"

namespace taut::recording {
namespace {

constexpr size_t kMaxShapeComplexity = 1 << 26;  // that of the largest upload

bool Reaches(const v1::Version& version, const SeekTarget& target) {
  return target.tick == version.tick() ||
         (target.revision && version.revision() >= *target.revision);
}

std::string Describe(const v1::Version& version) {
  return absl::StrCat("tick ", version.tick(), ", revision ", version.revision());
}

}  // namespace

absl::StatusOr<store::v1::Record> ParseRecord(const RawRecord& raw, uint64_t offset) {
  store::v1::Record record;
  if (raw.kind != RecordKind::kRecord || raw.payload.empty() ||
      !record.ParseFromString(raw.payload)) {
    return Damaged(offset, "it is not a valid Record");
  }
  if (record.kind_case() == store::v1::Record::KIND_NOT_SET) return TooNew(offset);
  record.DiscardUnknownFields();
  return record;
}

absl::StatusOr<Reader> Reader::Open(const std::string& path, const SeekTarget& target) {
  absl::StatusOr<RecordReader> file = RecordReader::Open(path);
  TAUT_RETURN_IF_ERROR(file.status());
  Reader reader(*std::move(file));
  std::optional<v1::Version> last;
  const absl::Status status = reader.Scan(target, last);
  if (!last) {
    return status.ok() ? absl::DataLossError("it was cut short before its first frame") : status;
  }
  if (Reaches(*last, target)) return reader;
  if (!status.ok()) {
    const std::string problem =
        absl::StrCat(status.message(), "; it is whole up to ", Describe(*last));
    if (!absl::IsDataLoss(status) || target.tick || target.revision)
      return absl::Status(status.code(), problem);
    reader.segment_.damage = problem;
  }
  if (target.tick || target.revision) {
    return absl::OutOfRangeError(absl::StrCat("it has no ", target.tick ? "tick " : "revision ",
                                              target.tick.value_or(target.revision.value_or(0)),
                                              "; it ends at ", Describe(*last)));
  }
  reader.segment_.stray_bytes = reader.file_.size() - reader.segment_.end;
  return reader;
}

// Sets `last` to each whole frame that it passes.
absl::Status Reader::Scan(const SeekTarget& target, std::optional<v1::Version>& last) {
  uint64_t keyframe = 0;
  for (uint64_t offset = 0, next = RecordReader::kFirstOffset; !last || !Reaches(*last, target);) {
    offset = next;
    const auto read = file_.Read(offset);
    TAUT_RETURN_IF_ERROR(read.status());
    const std::optional<RawRecord>& raw = *read;
    if (!raw) break;
    next = raw->next;
    const bool is_first = offset == RecordReader::kFirstOffset;
    if (raw->kind == RecordKind::kSave) keyframe = offset;
    if (raw->kind != RecordKind::kRecord && !is_first) continue;

    const absl::StatusOr<store::v1::Record> record = ParseRecord(*raw, offset);
    TAUT_RETURN_IF_ERROR(record.status());
    if (record->has_start() != is_first) return Damaged(offset, "it is out of place");
    if (is_first) segment_.simulation_version = record->start().simulation_version();
    if (record->shape().key().size() > kMaxKeyBytes) return Damaged(offset, "its key is too long");
    if (record->has_shape()) shapes_.try_emplace(record->shape().key(), ShapeEntry{offset});
    if (!record->view().has_version()) continue;

    if (keyframe == 0) return Damaged(offset, "no save comes before it");
    if (!last || target.tick || target.revision) segment_.begin = keyframe;
    segment_.end = next;
    if (!last || keyframes_.back().offset != keyframe) keyframes_.push_back({keyframe, frames_});
    if (!last || last->tick() != record->view().version().tick()) tick_frames_.push_back(frames_);
    ++frames_;
    last = record->view().version();
  }
  return absl::OkStatus();
}

absl::StatusOr<RawRecord> Reader::Read(uint64_t offset) {
  auto read = file_.Read(offset);
  TAUT_RETURN_IF_ERROR(read.status());
  std::optional<RawRecord>& raw = *read;
  if (!raw) return Damaged(offset, "the file ends within it");
  return *std::move(raw);
}

absl::StatusOr<v1::Shape> Reader::ReadShape(const std::string& key) {
  const auto entry = shapes_.find(key);
  if (entry == shapes_.end()) return absl::DataLossError("it lacks the shape " + Quote(key));
  v1::Shape shape;
  size_t complexity = 0;
  for (uint64_t offset = entry->second.offset;;) {
    const absl::StatusOr<RawRecord> raw = Read(offset);
    TAUT_RETURN_IF_ERROR(raw.status());
    const absl::StatusOr<store::v1::Record> record = ParseRecord(*raw, offset);
    TAUT_RETURN_IF_ERROR(record.status());
    const store::v1::RecordedShape& part = record->shape();
    if (part.key() != key || !part.part().mesh().vertices().empty()) {
      return Damaged(offset, "it is not a part of the shape " + Quote(key));
    }
    complexity += simulation::ComplexityOf(part.part());
    if (complexity > kMaxShapeComplexity)
      return Damaged(offset, "its shape is larger than any upload");
    shape.MergeFrom(part.part());
    if (!part.more()) return shape;
    offset = raw->next;
  }
}

absl::StatusOr<simulation::ShapePtr> Reader::MakeShape(const std::string& key) {
  if (const auto entry = shapes_.find(key); entry != shapes_.end()) {
    if (simulation::ShapePtr made = entry->second.made.lock()) return made;
  }
  const absl::StatusOr<v1::Shape> shape = ReadShape(key);
  TAUT_RETURN_IF_ERROR(shape.status());
  absl::StatusOr<simulation::ShapePtr> made = simulation::MakeShape(*shape, {});
  if (!made.ok()) return Damaged(shapes_[key].offset, made.status().message());
  shapes_[key].made = *made;
  return made;
}

}  // namespace taut::recording
