#include "server/access/credential_files.h"

#include <filesystem>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "server/base/errors.h"
#include "server/base/log.h"
#include "server/base/read_file.h"

namespace taut::access {
namespace {

using logging::Level;

constexpr size_t kMaxFileMib = 16;

// Errors name the flag and not the path, since a common mistake is to give the secret in its place.
absl::Status WithFlag(absl::string_view flag, const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(flag, ": ", status.message())};
}

absl::Status Read(absl::string_view flag, const std::string& path, std::string& text) {
  if (path.empty()) return absl::OkStatus();
  absl::StatusOr<std::string> read = taut::ReadFile(path, "the file", kMaxFileMib);
  TAUT_RETURN_IF_ERROR(WithFlag(flag, read.status()));
  // An empty list of authorities would otherwise mean that no client is asked for a certificate.
  if (read->empty()) return WithFlag(flag, absl::InvalidArgumentError("the file is empty"));
  text = *std::move(read);
  return absl::OkStatus();
}

bool IsFile(const std::string& path) {
  std::error_code absent;
  return std::filesystem::is_regular_file(path, absent);
}

}  // namespace

absl::Status CredentialFiles::Load() {
  tokens_renewable_ = IsFile(paths_.tokens);
  identity_renewable_ = IsFile(paths_.certificates) && IsFile(paths_.key) &&
                        (paths_.client_authorities.empty() || IsFile(paths_.client_authorities));
  if (!paths_.tokens.empty()) TAUT_RETURN_IF_ERROR(LoadTokens());
  return paths_.key.empty() ? absl::OkStatus() : LoadIdentity();
}

void CredentialFiles::Reload() {
  bool failed = false;
  for (const absl::Status& status : {tokens_renewable_ ? LoadTokens() : absl::OkStatus(),
                                     identity_renewable_ ? LoadIdentity() : absl::OkStatus()}) {
    if (status.ok()) continue;
    failed = true;
    logging::Log({Level::kError, "reload_failed",
                  absl::StrCat(status.message(), "; what was loaded before stays in force")});
  }
  stale_ = failed;
}

std::vector<std::string> CredentialFiles::RenewablePaths() const {
  std::vector<std::string> paths;
  if (identity_renewable_) paths = {paths_.certificates, paths_.key, paths_.client_authorities};
  if (tokens_renewable_) paths.push_back(paths_.tokens);
  std::erase(paths, "");
  return paths;
}

absl::Status CredentialFiles::LoadTokens() {
  std::string text;
  TAUT_RETURN_IF_ERROR(Read("--token-file", paths_.tokens, text));
  const Digest digest = DigestOf(text);
  if (digest == token_file_digest_) return absl::OkStatus();
  absl::StatusOr<Tokens> tokens = Tokens::Parse(text);
  TAUT_RETURN_IF_ERROR(WithFlag("--token-file", tokens.status()));
  token_file_digest_ = digest;
  const uint64_t count = tokens->size();
  if (!authenticator_) authenticator_.emplace(Tokens());
  const uint64_t revoked = authenticator_->Replace(*std::move(tokens));
  logging::Log({Level::kInfo,
                "tokens_loaded",
                "the token file is in force",
                {{"tokens", count}, {"calls_ended", revoked}}});
  return absl::OkStatus();
}

absl::Status CredentialFiles::LoadIdentity() {
  std::string certificates, key, authorities;
  TAUT_RETURN_IF_ERROR(Read("--tls-cert", paths_.certificates, certificates));
  TAUT_RETURN_IF_ERROR(Read("--tls-key", paths_.key, key));
  TAUT_RETURN_IF_ERROR(Read("--tls-client-ca", paths_.client_authorities, authorities));
  if (const auto old = identity_.Get(); old != nullptr && old->certificates == certificates &&
                                        old->key == key && old->client_authorities == authorities) {
    return absl::OkStatus();
  }
  const auto identity =
      Identity::Make(std::move(certificates), std::move(key), std::move(authorities));
  TAUT_RETURN_IF_ERROR(WithFlag("TLS", identity.status()));
  identity_.Set(*identity);
  const absl::Time expiry = (*identity)->expiry;
  const bool expired = expiry < absl::Now();
  logging::Log({expired ? Level::kError : Level::kInfo,
                "certificate_loaded",
                expired ? "the certificate has expired" : "new connections get this certificate",
                {{"expires", absl::FormatTime(expiry, absl::UTCTimeZone())}}});
  return absl::OkStatus();
}

}  // namespace taut::access
