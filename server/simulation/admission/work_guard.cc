#include "server/simulation/admission/work_guard.h"

namespace taut::simulation {
namespace {

// Some 20 ms. Shorter work is left to end by itself.
constexpr size_t kLeastWorkToInterrupt = 1 << 20;

}  // namespace

absl::Status WorkGuard::Check(const Progress& progress, size_t undo_work) {
  const size_t max_work = admission_.limits().max_work;
  over_limit_ = progress.work > max_work;
  TAUT_RETURN_IF_ERROR(CheckCount("", progress.work, max_work, things_, "max-work"));
  TAUT_RETURN_IF_ERROR(Reserve(progress.bytes));
  // Until then, going on is likely the quicker way out.
  if (progress.work < kLeastWorkToInterrupt + undo_work) return absl::OkStatus();
  TAUT_RETURN_IF_ERROR(Poll(admission_.ended()));
  return Poll(caller_);
}

absl::Status WorkGuard::Reserve(size_t bytes) {
  if (bytes <= granted_bytes_) return absl::OkStatus();
  const size_t wanted = bytes + bytes / 8;
  TAUT_ASSIGN_OR_RETURN(reservation, admission_.Reserve(wanted - granted_bytes_));
  reservations_.push_back(reservation);
  granted_bytes_ = wanted;
  return absl::OkStatus();
}

}  // namespace taut::simulation
