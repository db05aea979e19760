// The token file: who may do what to which worlds.
#ifndef TAUT_SERVER_ACCESS_TOKENS_H_
#define TAUT_SERVER_ACCESS_TOKENS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace taut::access {

// A name is too short to be a token, so a line with the two swapped is refused, and not logged.
inline constexpr size_t kMaxCallerNameBytes = 31;
inline constexpr size_t kMinTokenBytes = 32;
inline constexpr size_t kMaxTokenBytes = 512;

// Each includes those before it.
enum class Role : uint8_t { kRead, kWrite, kAdmin };

absl::string_view NameOf(Role role);

struct Grant {
  Role role = Role::kRead;
  std::string worlds;  // a name, or what names begin with
  bool is_prefix = false;
};

// The holder of one token.
struct Principal {
  bool May(Role role, absl::string_view world) const;
  bool MaySomewhere(Role role) const;
  bool MayEverywhere(Role role) const;

  std::string name;
  std::vector<Grant> grants;
};

// Tokens are kept and compared only as SHA-256, so the time of a look-up says nothing about them.
using Digest = std::array<unsigned char, 32>;

Digest DigestOf(absl::string_view token);

class Tokens {
 public:
  // An error gives a line's number and never its text.
  static absl::StatusOr<Tokens> Parse(absl::string_view text);

  // Null if nobody has it.
  std::shared_ptr<const Principal> Find(const Digest& digest) const;
  size_t size() const { return principals_.size(); }

 private:
  absl::Status AddLine(absl::string_view line);

  std::map<Digest, std::shared_ptr<const Principal>> principals_;
};

}  // namespace taut::access

#endif  // TAUT_SERVER_ACCESS_TOKENS_H_
