#include "server/access/authenticator.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace taut::access {
namespace {

// It reads the same whether or not the world exists.
absl::Status Check(const Principal& principal, const Permission& permission) {
  if (permission.world ? principal.May(permission.role, *permission.world)
                       : principal.MaySomewhere(permission.role)) {
    return absl::OkStatus();
  }
  return absl::PermissionDeniedError(absl::StrCat("the token of ", principal.name, " lacks the ",
                                                  NameOf(permission.role), " role on ",
                                                  permission.world ? "this world" : "any world"));
}

}  // namespace

Authenticator::Session::Session(Authenticator& authenticator, const Digest& digest,
                                OnRevoked on_revoked)
    : authenticator_(authenticator), digest_(digest), on_revoked_(std::move(on_revoked)) {}

Authenticator::Session::~Session() {
  const std::lock_guard lock(authenticator_.mutex_);
  authenticator_.sessions_.erase(place_);
}

absl::Status Authenticator::Session::Require(Permission permission) {
  const std::lock_guard lock(authenticator_.mutex_);
  absl::Status status = Check(*principal_, permission);
  if (status.ok()) permissions_.push_back(std::move(permission));
  return status;
}

std::shared_ptr<const Principal> Authenticator::Session::principal() const {
  const std::lock_guard lock(authenticator_.mutex_);
  return principal_;
}

absl::StatusOr<std::unique_ptr<Authenticator::Session>> Authenticator::Admit(
    absl::string_view authorization, OnRevoked on_revoked) {
  constexpr absl::string_view kScheme = "Bearer ";
  if (!absl::StartsWithIgnoreCase(authorization, kScheme)) {
    return absl::UnauthenticatedError(
        "this server needs a token, in one header of the form \"authorization: Bearer TOKEN\"");
  }
  const Digest digest = DigestOf(absl::StripAsciiWhitespace(authorization.substr(kScheme.size())));
  const std::lock_guard lock(mutex_);
  std::shared_ptr<const Principal> principal = tokens_.Find(digest);
  if (principal == nullptr)
    return absl::UnauthenticatedError("this server does not know the token");
  std::unique_ptr<Session> session(new Session(*this, digest, std::move(on_revoked)));
  session->principal_ = std::move(principal);
  session->place_ = sessions_.insert(sessions_.end(), session.get());
  return session;
}

bool Authenticator::HasSeveralTokens() {
  const std::lock_guard lock(mutex_);
  return tokens_.size() > 1;
}

size_t Authenticator::Replace(Tokens tokens) {
  std::vector<std::pair<OnRevoked, absl::Status>> revoked;
  {
    const std::lock_guard lock(mutex_);
    std::swap(tokens_, tokens);
    for (Session* session : sessions_) {
      absl::Status status;
      std::shared_ptr<const Principal> principal = tokens_.Find(session->digest_);
      if (principal == nullptr) {
        status = absl::UnauthenticatedError("the token has been revoked");
        principal = std::make_shared<Principal>(Principal{.name = session->principal_->name});
      }
      for (const Permission& permission : session->permissions_)
        status.Update(Check(*principal, permission));
      session->principal_ = std::move(principal);
      if (!status.ok()) revoked.emplace_back(session->on_revoked_, std::move(status));
    }
  }
  for (const auto& [on_revoked, status] : revoked) on_revoked(status);
  return revoked.size();
}

}  // namespace taut::access
