#include "server/worlds/lease.h"

#include <algorithm>
#include <chrono>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/worlds/limits.h"
#include "taut/assert.h"

namespace taut::worlds {

absl::Status CheckHoldText(const std::string& hold) {
  if (hold.size() <= kMaxHoldBytes && std::ranges::all_of(hold, absl::ascii_isprint)) {
    return absl::OkStatus();
  }
  return FieldError("hold",
                    absl::StrCat("must be at most ", kMaxHoldBytes, " printable ASCII characters"));
}

absl::Status HoldError(const std::string& hold) {
  if (hold.empty()) return absl::OkStatus();
  return FieldError("world", "is held: " + Quote(hold), absl::StatusCode::kUnavailable);
}

void Lease::BeginCall() {
  const std::lock_guard lock(mutex_);
  ++callers_;
}

void Lease::EndCall() {
  const std::lock_guard lock(mutex_);
  TAUT_ASSERT(callers_ > 0);
  --callers_;
  if (lease_seconds_ > 0) renewed_ = Now();
}

void Lease::Renew() {
  const std::lock_guard lock(mutex_);
  renewed_ = Now();
}

std::optional<Time> Lease::End(Time now) const {
  if (lease_seconds_ == 0 || !hold_.empty()) return std::nullopt;
  return (callers_ > 0 ? now : renewed_) + std::chrono::seconds(lease_seconds_);
}

std::optional<Time> Lease::Expiry(Time now) const {
  const std::lock_guard lock(mutex_);
  return End(now);
}

absl::Status Lease::Compare(const std::string& if_hold) const {
  if (deleting_) return FieldError("world", "is being removed", absl::StatusCode::kAborted);
  if (if_hold.empty()) return HoldError(hold_);
  if (if_hold == hold_) return absl::OkStatus();
  return FieldError("if_hold",
                    hold_.empty() ? "the world is not held" : "the world's hold is " + Quote(hold_),
                    absl::StatusCode::kAborted);
}

absl::Status Lease::Check(const std::string& if_hold) const {
  const std::lock_guard lock(mutex_);
  return Compare(if_hold);
}

absl::Status Lease::Change(const std::string& if_hold, uint32_t lease_seconds, std::string hold) {
  const std::lock_guard lock(mutex_);
  TAUT_RETURN_IF_ERROR(Compare(if_hold));
  lease_seconds_ = lease_seconds;
  hold_ = std::move(hold);
  renewed_ = Now();
  return absl::OkStatus();
}

absl::Status Lease::BeginDelete(const std::string& if_hold) {
  const std::lock_guard lock(mutex_);
  TAUT_RETURN_IF_ERROR(Compare(if_hold));
  deleting_ = true;
  return absl::OkStatus();
}

absl::Status Lease::BeginDeleteIfExpired(Time now) {
  const std::lock_guard lock(mutex_);
  if (End(now).value_or(Time::max()) > now) return absl::AbortedError("the lease has not run out");
  deleting_ = true;
  return absl::OkStatus();
}

void Lease::AbortDelete() {
  const std::lock_guard lock(mutex_);
  deleting_ = false;
}

}  // namespace taut::worlds
