#ifndef TAUT_SERVER_ACCESS_CREDENTIAL_FILES_H_
#define TAUT_SERVER_ACCESS_CREDENTIAL_FILES_H_

#include <atomic>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "server/access/authenticator.h"
#include "server/access/identity.h"

namespace taut::access {

// Empty for those that are not used.
struct CredentialPaths {
  std::string tokens;
  std::string certificates, key, client_authorities;
};

// The tokens and the TLS identity in force, and the files that they come from.
class CredentialFiles {
 public:
  explicit CredentialFiles(CredentialPaths paths) : paths_(std::move(paths)) {}

  // Comes first, once.
  absl::Status Load();
  // Takes up what has changed, and logs it. What cannot be used is logged, and the old stays in
  // force. For one thread.
  void Reload();

  // Those that can be read again: not pipes.
  std::vector<std::string> RenewablePaths() const;

  // Null without the files.
  Authenticator* authenticator() { return authenticator_ ? &*authenticator_ : nullptr; }
  const CurrentIdentity* identity() const { return paths_.key.empty() ? nullptr : &identity_; }
  // Whether the latest reload failed. Any thread may ask.
  bool stale() const { return stale_; }

 private:
  absl::Status LoadTokens();
  absl::Status LoadIdentity();

  const CredentialPaths paths_;
  bool tokens_renewable_ = false, identity_renewable_ = false;
  Digest token_file_digest_{};
  std::optional<Authenticator> authenticator_;
  CurrentIdentity identity_;
  std::atomic<bool> stale_ = false;
};

}  // namespace taut::access

#endif  // TAUT_SERVER_ACCESS_CREDENTIAL_FILES_H_
