#include "server/simulation/save/framing.h"

#include <filesystem>
#include <fstream>

#include <xxhash.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace taut::save {

std::string Preamble(const FileKind& kind, uint32_t format_version) {
  TAUT_ASSERT(kind.magic.size() == kMagicBytes);
  std::string bytes(kind.magic);
  PutNumber(format_version, bytes);
  return bytes;
}

bool BeginsAs(const FileKind& kind, const std::string& path) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return false;
  std::string start(kMagicBytes, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), kMagicBytes);
  return start == kind.magic;
}

absl::Status CheckMagic(const FileKind& kind, absl::string_view bytes) {
  if (absl::StartsWith(bytes, kind.magic)) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("this is not a Taut ", kind.name));
}

absl::Status CheckFormatVersion(const FileKind& kind, uint32_t format_version) {
  if (format_version == 0) {
    return absl::DataLossError(
        absl::StrCat("the ", kind.name, " is damaged: there is no format version 0"));
  }
  if (format_version <= kind.format_version) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("the ", kind.name, " has format version ", format_version,
                   ", and this program reads up to ", kind.format_version, "; use a newer Taut"));
}

uint64_t Checksum(absl::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace taut::save
