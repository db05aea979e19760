#ifndef TAUT_SERVER_ACCESS_AUTHENTICATOR_H_
#define TAUT_SERVER_ACCESS_AUTHENTICATOR_H_

#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "server/access/tokens.h"

namespace taut::access {

struct Permission {
  Role role = Role::kRead;
  std::optional<std::string> world;  // default: any one
};

// Checks each call's token, and ends open calls whose tokens are revoked. Any thread may call.
class Authenticator {
 public:
  // Called on the thread that replaces the tokens, maybe just after the session is gone.
  using OnRevoked = std::function<void(const absl::Status&)>;

  // What one call has been allowed.
  class Session {
   public:
    Session(const Session&) = delete;
    ~Session();

    // PERMISSION_DENIED, or else the session is revoked as soon as the token no longer meets
    // `permission`.
    absl::Status Require(Permission permission);
    std::shared_ptr<const Principal> principal() const;
    const Digest& token() const { return digest_; }

   private:
    friend class Authenticator;
    Session(Authenticator& authenticator, const Digest& digest, OnRevoked on_revoked);

    Authenticator& authenticator_;
    const Digest digest_;
    const OnRevoked on_revoked_;
    // Under the authenticator's mutex.
    std::shared_ptr<const Principal> principal_;
    std::vector<Permission> permissions_;
    std::list<Session*>::iterator place_;
  };

  explicit Authenticator(Tokens tokens) : tokens_(std::move(tokens)) {}

  // Takes the value of an `authorization` header, empty if there is none. UNAUTHENTICATED unless it
  // holds a token that is in force.
  absl::StatusOr<std::unique_ptr<Session>> Admit(absl::string_view authorization,
                                                 OnRevoked on_revoked);
  bool HasSeveralTokens();

  // Returns how many sessions that revokes.
  size_t Replace(Tokens tokens);

 private:
  std::mutex mutex_;
  Tokens tokens_;
  std::list<Session*> sessions_;
};

}  // namespace taut::access

#endif  // TAUT_SERVER_ACCESS_AUTHENTICATOR_H_
