#include "server/access/tokens.h"

#include <openssl/evp.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "server/base/names.h"

namespace taut::access {
namespace {

absl::StatusOr<Digest> ParseToken(absl::string_view text) {
  if (absl::ConsumePrefix(&text, "sha256:")) {
    Digest digest{};
    if (text.size() != 2 * digest.size() ||
        !std::all_of(text.begin(), text.end(), absl::ascii_isxdigit)) {
      return absl::InvalidArgumentError("sha256: must be followed by 64 hexadecimal digits");
    }
    std::ranges::copy(absl::HexStringToBytes(text), digest.begin());
    return digest;
  }
  if (text.size() < kMinTokenBytes || text.size() > kMaxTokenBytes ||
      !std::all_of(text.begin(), text.end(), absl::ascii_isgraph)) {
    return absl::InvalidArgumentError(absl::StrCat("a token has ", kMinTokenBytes, " to ",
                                                   kMaxTokenBytes, " printable ASCII characters"));
  }
  return DigestOf(text);
}

absl::StatusOr<Grant> ParseGrant(absl::string_view text) {
  for (const Role role : {Role::kRead, Role::kWrite, Role::kAdmin}) {
    if (!absl::ConsumePrefix(&text, absl::StrCat(NameOf(role), ":"))) continue;
    const bool is_prefix = absl::ConsumeSuffix(&text, "*");
    if (IsName(text) || (is_prefix && text.empty())) {
      return Grant{role, std::string(text), is_prefix};
    }
    return absl::InvalidArgumentError("must end in a world's name, the start of one and *, or *");
  }
  return absl::InvalidArgumentError("must begin with read:, write: or admin:");
}

}  // namespace

absl::string_view NameOf(Role role) {
  constexpr std::array<absl::string_view, 3> kNames = {"read", "write", "admin"};
  return kNames[static_cast<size_t>(role)];
}

bool Principal::May(Role role, absl::string_view world) const {
  return std::ranges::any_of(grants, [&](const Grant& grant) {
    return grant.role >= role &&
           (grant.is_prefix ? absl::StartsWith(world, grant.worlds) : world == grant.worlds);
  });
}

bool Principal::MaySomewhere(Role role) const {
  return std::ranges::any_of(grants, [&](const Grant& grant) { return grant.role >= role; });
}

// Only the empty prefix matches the empty name.
bool Principal::MayEverywhere(Role role) const { return May(role, ""); }

Digest DigestOf(absl::string_view token) {
  // To find the algorithm costs more than to run it.
  static const EVP_MD* const sha256 = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  Digest digest{};
  // Without a digest every token would look alike.
  if (EVP_Digest(token.data(), token.size(), digest.data(), nullptr, sha256, nullptr) != 1) {
    std::abort();
  }
  return digest;
}

absl::StatusOr<Tokens> Tokens::Parse(absl::string_view text) {
  absl::ConsumePrefix(&text, "\xEF\xBB\xBF");
  if (absl::StripAsciiWhitespace(text).empty()) {
    return absl::InvalidArgumentError("it is empty; to let nobody in, leave a comment in it");
  }
  Tokens tokens;
  int number = 0;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    if (const absl::Status status = tokens.AddLine(line); !status.ok()) {
      return absl::InvalidArgumentError(absl::StrCat("line ", number, ": ", status.message()));
    }
  }
  return tokens;
}

absl::Status Tokens::AddLine(absl::string_view line) {
  std::vector<absl::string_view> words =
      absl::StrSplit(line, absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
  words.erase(std::ranges::find_if(words, [](absl::string_view word) { return word[0] == '#'; }),
              words.end());
  if (words.empty()) return absl::OkStatus();
  if (words.size() < 3) return absl::InvalidArgumentError("expected NAME TOKEN ROLE:WORLDS ...");
  if (!IsName(words[0], kMaxCallerNameBytes)) {
    return absl::InvalidArgumentError(
        absl::StrCat("the name comes first, and is 1 to ", kMaxCallerNameBytes,
                     " letters, digits, '-', '_' or '.', the first a letter or digit"));
  }
  const absl::StatusOr<Digest> digest = ParseToken(words[1]);
  if (!digest.ok()) return digest.status();

  Principal caller{.name = std::string(words[0])};
  for (size_t i = 2; i < words.size(); ++i) {
    absl::StatusOr<Grant> grant = ParseGrant(words[i]);
    if (!grant.ok()) {
      return absl::InvalidArgumentError(
          absl::StrCat("grant ", i - 1, " ", grant.status().message()));
    }
    caller.grants.push_back(*std::move(grant));
  }
  if (!principals_.emplace(*digest, std::make_shared<Principal>(std::move(caller))).second) {
    return absl::InvalidArgumentError("an earlier line has the same token");
  }
  return absl::OkStatus();
}

std::shared_ptr<const Principal> Tokens::Find(const Digest& digest) const {
  const auto found = principals_.find(digest);
  return found == principals_.end() ? nullptr : found->second;
}

}  // namespace taut::access
