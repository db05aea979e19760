#include "server/simulation/recording/record_file.h"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/simulation/save/save_file.h"

namespace taut::recording {
namespace {

using save::Checksum;
using save::kChecksumBytes;
using save::PutNumber;
using save::TakeNumber;

constexpr save::FileKind kRecordingFile = {"TAUT-REC", "recording", 1};
// A size, a kind and a check of those two, which tells a damaged size from a file that is cut
// short. Both of a record's checksums are seeded with its offset, so a reader can start anywhere.
constexpr size_t kHeadBytes = 12, kCheckedHeadBytes = 8;

// 0 for an unknown kind. A Record is small because its lists may take 100 times as much once
// parsed.
size_t MaxPayloadBytes(uint32_t kind) {
  if (kind == static_cast<uint32_t>(RecordKind::kRecord)) return 2 << 20;
  if (kind == static_cast<uint32_t>(RecordKind::kEntry)) return 128 << 20;
  return kind == static_cast<uint32_t>(RecordKind::kSave) ? save::kMaxSaveBytes : 0;
}

}  // namespace

absl::Status Damaged(uint64_t offset, absl::string_view what) {
  return absl::DataLossError(absl::StrCat("the record at byte ", offset, " is damaged: ", what));
}

absl::Status TooNew(uint64_t offset) {
  return absl::FailedPreconditionError(
      absl::StrCat("the record at byte ", offset, " is of a newer format than this release reads"));
}

bool IsRecording(const std::string& path) { return save::BeginsAs(kRecordingFile, path); }

RecordWriter::RecordWriter()
    : bytes_(save::Preamble(kRecordingFile, kRecordingFile.format_version)) {}

absl::Status RecordWriter::Append(RecordKind kind, absl::string_view payload) {
  const auto number = static_cast<uint32_t>(kind);
  TAUT_RETURN_IF_ERROR(
      CheckCount("world", payload.size(), MaxPayloadBytes(number), "bytes in one record"));
  const uint64_t offset = taken_ + bytes_.size();
  std::string head;
  PutNumber<uint32_t>(payload.size(), head);
  PutNumber(number, head);
  PutNumber<uint32_t>(Checksum(head, offset), head);
  absl::StrAppend(&bytes_, head, payload);
  PutNumber(Checksum(payload, offset), bytes_);
  return absl::OkStatus();
}

std::string RecordWriter::Take() {
  taken_ += bytes_.size();
  return std::exchange(bytes_, {});
}

absl::StatusOr<RecordReader> RecordReader::Open(const std::string& path) {
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(path, error);
  if (error) return absl::ErrnoToStatus(error.value(), "cannot read it");
  if (!is_regular_file(status)) return absl::InvalidArgumentError("it is not a regular file");
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  if (!file) return absl::ErrnoToStatus(errno, "cannot read it");
  const uint64_t size = file.tellg();
  file.seekg(0);

  RecordReader reader(std::move(file), size);
  const absl::StatusOr<std::string> header = reader.ReadBytes(0, std::min(size, kFirstOffset));
  TAUT_RETURN_IF_ERROR(header.status());
  // A file that is too short to hold a version is not a recording.
  TAUT_RETURN_IF_ERROR(save::CheckMagic(kRecordingFile, size < kFirstOffset ? "" : *header));
  absl::string_view version = absl::string_view(*header).substr(save::kMagicBytes);
  TAUT_RETURN_IF_ERROR(save::CheckFormatVersion(kRecordingFile, TakeNumber<uint32_t>(version)));
  return reader;
}

absl::StatusOr<std::string> RecordReader::ReadBytes(uint64_t offset, size_t count) {
  if (offset != position_) file_.seekg(static_cast<std::streamoff>(offset));  // drops its buffer
  position_ = offset + count;
  std::string bytes(count, '\0');
  if (file_.read(bytes.data(), static_cast<std::streamsize>(count))) return bytes;
  return absl::DataLossError(absl::StrCat("cannot read it at byte ", offset));
}

absl::StatusOr<std::optional<RawRecord>> RecordReader::Read(uint64_t offset) {
  if (offset + kHeadBytes > size_) return std::nullopt;
  const absl::StatusOr<std::string> head = ReadBytes(offset, kHeadBytes);
  TAUT_RETURN_IF_ERROR(head.status());
  const uint32_t check = Checksum(head->substr(0, kCheckedHeadBytes), offset);
  absl::string_view rest = *head;
  const size_t size = TakeNumber<uint32_t>(rest);
  const auto kind = TakeNumber<uint32_t>(rest);
  if (TakeNumber<uint32_t>(rest) != check) return Damaged(offset, "its head fails its checksum");
  if (MaxPayloadBytes(kind) == 0) return TooNew(offset);
  if (size > MaxPayloadBytes(kind)) return Damaged(offset, "it is too large for its kind");
  const uint64_t next = offset + kHeadBytes + size + kChecksumBytes;
  if (next > size_) return std::nullopt;

  absl::StatusOr<std::string> payload = ReadBytes(offset + kHeadBytes, size + kChecksumBytes);
  TAUT_RETURN_IF_ERROR(payload.status());
  rest = absl::string_view(*payload).substr(size);
  const auto checksum = TakeNumber<uint64_t>(rest);
  payload->resize(size);
  if (checksum != Checksum(*payload, offset)) return Damaged(offset, "it fails its checksum");
  return RawRecord{static_cast<RecordKind>(kind), *std::move(payload), next};
}

}  // namespace taut::recording
