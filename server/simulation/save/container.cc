#include "server/simulation/save/container.h"

#include <xxhash.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "server/simulation/save/little_endian.h"

namespace taut::save {
namespace {

constexpr size_t kMagicBytes = 8, kTagBytes = 4, kChecksumBytes = 8;
// Without their checksums.
constexpr size_t kHeaderBytes = kMagicBytes + 12, kLabelBytes = kTagBytes + 8;

uint64_t Checksum(absl::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

// The caller has checked that there are enough.
absl::string_view Take(absl::string_view& bytes, size_t count) {
  const absl::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

template <typename Number>
Number TakeNumber(absl::string_view& bytes) {
  return Get<Number>(Take(bytes, sizeof(Number)), 0);
}

}  // namespace

size_t PackedSize(const Container& container) {
  size_t size = kHeaderBytes + kChecksumBytes;
  for (const Section& section : container.sections) {
    size += kLabelBytes + kChecksumBytes + section.bytes.size();
  }
  return size;
}

std::string Pack(const FileKind& kind, const Container& container) {
  std::string out(kind.magic);
  out.reserve(PackedSize(container));
  Put<uint32_t>(container.format_version, out);
  Put<uint32_t>(container.simulation_version, out);
  Put<uint32_t>(container.sections.size(), out);
  uint64_t checksum = Checksum(out, 0);
  Put<uint64_t>(checksum, out);
  for (const auto& [tag, bytes] : container.sections) {
    std::string label(tag);
    Put<uint64_t>(bytes.size(), label);
    checksum = Checksum(bytes, Checksum(label, checksum));
    Put<uint64_t>(checksum, label);
    out.append(label).append(bytes.data(), bytes.size());
  }
  return out;
}

absl::StatusOr<Container> Unpack(const FileKind& kind, absl::string_view bytes) {
  const auto damaged = [&](const auto&... reason) {
    return absl::DataLossError(absl::StrCat("the ", kind.name, " is damaged: ", reason...));
  };
  if (!absl::StartsWith(bytes, kind.magic)) {
    return absl::InvalidArgumentError(absl::StrCat("this is not a Taut ", kind.name));
  }
  if (bytes.size() < kHeaderBytes + kChecksumBytes) return damaged("it is cut off in its header");
  absl::string_view header = Take(bytes, kHeaderBytes);
  uint64_t checksum = Checksum(header, 0);
  if (TakeNumber<uint64_t>(bytes) != checksum) return damaged("its header fails its checksum");

  Container container;
  header.remove_prefix(kMagicBytes);
  container.format_version = TakeNumber<uint32_t>(header);
  container.simulation_version = TakeNumber<uint32_t>(header);
  if (container.format_version == 0) return damaged("there is no format version 0");
  if (container.format_version > kind.format_version) {
    return absl::FailedPreconditionError(
        absl::StrCat("the ", kind.name, " has format version ", container.format_version,
                     ", and this program reads up to ", kind.format_version, "; use a newer Taut"));
  }
  const uint64_t count = TakeNumber<uint32_t>(header);
  for (uint64_t i = 0; i < count; ++i) {
    if (bytes.size() < kLabelBytes + kChecksumBytes) {
      return damaged("it is cut off before section ", i);
    }
    checksum = Checksum(bytes.substr(0, kLabelBytes), checksum);
    const absl::string_view tag = Take(bytes, kTagBytes);
    const uint64_t length = TakeNumber<uint64_t>(bytes);
    const uint64_t expected = TakeNumber<uint64_t>(bytes);
    if (length > bytes.size()) return damaged("it is cut off in section ", i);
    container.sections.push_back({tag, Take(bytes, length)});
    checksum = Checksum(container.sections.back().bytes, checksum);
    if (checksum != expected) return damaged("section ", i, " fails its checksum");
  }
  if (!bytes.empty()) return damaged(bytes.size(), " bytes follow its end");
  return container;
}

}  // namespace taut::save
