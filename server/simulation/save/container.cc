#include "server/simulation/save/container.h"

#include "absl/strings/str_cat.h"
#include "taut/errors.h"

namespace taut::save {
namespace {

constexpr size_t kTagBytes = 4;
// Without their checksums.
constexpr size_t kHeaderBytes = kPreambleBytes + 8, kLabelBytes = kTagBytes + 8;

}  // namespace

size_t PackedSize(const Container& container) {
  size_t size = kHeaderBytes + kChecksumBytes;
  for (const Section& section : container.sections) {
    size += kLabelBytes + kChecksumBytes + section.bytes.size();
  }
  return size;
}

std::string Pack(const FileKind& kind, const Container& container) {
  std::string out = Preamble(kind, container.format_version);
  out.reserve(PackedSize(container));
  PutNumber<uint32_t>(container.simulation_version, out);
  PutNumber<uint32_t>(container.sections.size(), out);
  uint64_t checksum = Checksum(out, 0);
  PutNumber<uint64_t>(checksum, out);
  for (const auto& [tag, bytes] : container.sections) {
    std::string label(tag);
    PutNumber<uint64_t>(bytes.size(), label);
    checksum = Checksum(bytes, Checksum(label, checksum));
    PutNumber<uint64_t>(checksum, label);
    out.append(label).append(bytes.data(), bytes.size());
  }
  return out;
}

absl::StatusOr<Container> Unpack(const FileKind& kind, absl::string_view bytes) {
  const auto damaged = [&](const auto&... reason) {
    return absl::DataLossError(absl::StrCat("the ", kind.name, " is damaged: ", reason...));
  };
  TAUT_RETURN_IF_ERROR(CheckMagic(kind, bytes));
  if (bytes.size() < kHeaderBytes + kChecksumBytes) return damaged("it is cut off in its header");
  absl::string_view header = TakeBytes(bytes, kHeaderBytes);
  uint64_t checksum = Checksum(header, 0);
  if (TakeNumber<uint64_t>(bytes) != checksum) return damaged("its header fails its checksum");

  Container container;
  header.remove_prefix(kMagicBytes);
  container.format_version = TakeNumber<uint32_t>(header);
  container.simulation_version = TakeNumber<uint32_t>(header);
  TAUT_RETURN_IF_ERROR(CheckFormatVersion(kind, container.format_version));

  const uint64_t count = TakeNumber<uint32_t>(header);
  for (uint64_t i = 0; i < count; ++i) {
    if (bytes.size() < kLabelBytes + kChecksumBytes) {
      return damaged("it is cut off before section ", i);
    }
    checksum = Checksum(bytes.substr(0, kLabelBytes), checksum);
    const absl::string_view tag = TakeBytes(bytes, kTagBytes);
    const uint64_t length = TakeNumber<uint64_t>(bytes);
    const uint64_t expected = TakeNumber<uint64_t>(bytes);
    if (length > bytes.size()) return damaged("it is cut off in section ", i);
    container.sections.push_back({tag, TakeBytes(bytes, length)});
    checksum = Checksum(container.sections.back().bytes, checksum);
    if (checksum != expected) return damaged("section ", i, " fails its checksum");
  }
  if (!bytes.empty()) return damaged(bytes.size(), " bytes follow its end");
  return container;
}

}  // namespace taut::save
