#include "server/access/guard.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace taut::access {
namespace {

// It reads the same whether or not the world exists.
absl::Status Check(const Caller& caller, const Need& need) {
  if (need.world ? caller.May(need.role, *need.world) : caller.MaySomewhere(need.role)) {
    return absl::OkStatus();
  }
  return absl::PermissionDeniedError(absl::StrCat("the token of ", caller.name, " lacks the ",
                                                  NameOf(need.role), " role on ",
                                                  need.world ? "this world" : "any world"));
}

}  // namespace

Guard::Pass::Pass(Guard& guard, const Digest& digest, OnRevoked on_revoked)
    : guard_(guard), digest_(digest), on_revoked_(std::move(on_revoked)) {}

Guard::Pass::~Pass() {
  const std::lock_guard lock(guard_.mutex_);
  guard_.passes_.erase(place_);
}

absl::Status Guard::Pass::Require(Need need) {
  const std::lock_guard lock(guard_.mutex_);
  absl::Status status = Check(*caller_, need);
  if (status.ok()) needs_.push_back(std::move(need));
  return status;
}

std::shared_ptr<const Caller> Guard::Pass::caller() const {
  const std::lock_guard lock(guard_.mutex_);
  return caller_;
}

absl::StatusOr<std::unique_ptr<Guard::Pass>> Guard::Admit(absl::string_view authorization,
                                                          OnRevoked on_revoked) {
  constexpr absl::string_view kScheme = "Bearer ";
  if (!absl::StartsWithIgnoreCase(authorization, kScheme)) {
    return absl::UnauthenticatedError(
        "this server needs a token, in one header of the form \"authorization: Bearer TOKEN\"");
  }
  const Digest digest = DigestOf(absl::StripAsciiWhitespace(authorization.substr(kScheme.size())));
  const std::lock_guard lock(mutex_);
  std::shared_ptr<const Caller> caller = tokens_.Find(digest);
  if (caller == nullptr) return absl::UnauthenticatedError("this server does not know the token");
  std::unique_ptr<Pass> pass(new Pass(*this, digest, std::move(on_revoked)));
  pass->caller_ = std::move(caller);
  pass->place_ = passes_.insert(passes_.end(), pass.get());
  return pass;
}

size_t Guard::Replace(Tokens tokens) {
  std::vector<std::pair<OnRevoked, absl::Status>> revoked;
  {
    const std::lock_guard lock(mutex_);
    std::swap(tokens_, tokens);
    for (Pass* pass : passes_) {
      absl::Status status;
      std::shared_ptr<const Caller> caller = tokens_.Find(pass->digest_);
      if (caller == nullptr) {
        status = absl::UnauthenticatedError("the token has been revoked");
        caller = std::make_shared<Caller>(Caller{.name = pass->caller_->name});
      }
      for (const Need& need : pass->needs_) status.Update(Check(*caller, need));
      pass->caller_ = std::move(caller);
      if (!status.ok()) revoked.emplace_back(pass->on_revoked_, std::move(status));
    }
  }
  for (const auto& [on_revoked, status] : revoked) on_revoked(status);
  return revoked.size();
}

}  // namespace taut::access
