#include "server/simulation/prediction/inbox.h"

#include <algorithm>
#include <utility>

#include "server/base/errors.h"
#include "server/simulation/prediction/wire.h"

namespace taut::prediction {
namespace {

// A packet that one other has overtaken is probably only late.
constexpr size_t kPacketsThatShowALoss = 2;
constexpr int kPacketsBetweenRequests = 6;

}  // namespace

absl::Status Inbox::Receive(absl::string_view bytes, Apply apply) {
  store::v1::Packet packet;
  TAUT_RETURN_IF_ERROR(Unseal("packet", bytes, kMaxPacketBytes, packet));
  const uint32_t number = packet.number();
  if (number == 0) return FieldError("packet.number", "must not be 0");
  if (number <= applied_ || waiting_.contains(number)) return absl::OkStatus();
  seen_ = std::max(seen_, number);
  quiet_packets_ = std::max(quiet_packets_ - 1, 0);
  if (packet.has_epoch()) {
    TAUT_RETURN_IF_ERROR(Pass(packet, apply));
    wants_restart_ = false;
    waiting_.erase(waiting_.begin(), waiting_.upper_bound(number));
  } else {
    waiting_[number] = {std::move(packet), bytes.size()};
  }
  while (!wants_restart_ && !waiting_.empty() && waiting_.begin()->first == applied_ + 1)
    TAUT_RETURN_IF_ERROR(Pass(waiting_.extract(waiting_.begin()).mapped().packet, apply));
  if (waiting_.empty()) quiet_packets_ = 0;
  while (IsTooFarBehind()) {
    waiting_.erase(waiting_.begin());
    wants_restart_ = true;
  }
  return absl::OkStatus();
}

absl::Status Inbox::Pass(const store::v1::Packet& packet, Apply apply) {
  const absl::Status status = apply(packet);
  status.ok() ? static_cast<void>(applied_ = packet.number()) : AskForRestart();
  return Within("packet", status);
}

bool Inbox::IsTooFarBehind() const {
  size_t bytes = 0;
  for (const auto& [number, waiting] : waiting_) bytes += waiting.bytes;
  return waiting_.size() > kMaxKeptPackets || bytes > kMaxPacketBytes;
}

void Inbox::AskForRestart() {
  wants_restart_ = true;
  quiet_packets_ = 0;
}

void Inbox::SetDesynced(uint32_t number, std::vector<BodyId> bodies) {
  desync_number_ = number;
  desynced_ = std::move(bodies);
}

std::optional<store::v1::Feedback> Inbox::TakeFeedback() {
  store::v1::Feedback feedback;
  const bool has_gap = waiting_.size() >= kPacketsThatShowALoss;
  if ((wants_restart_ || has_gap) && quiet_packets_ == 0) {
    quiet_packets_ = kPacketsBetweenRequests;
    feedback.set_number(seen_);
    feedback.set_restart(wants_restart_ || seen_ - applied_ > kMaxKeptPackets);
    for (uint32_t number = applied_ + 1; !feedback.restart() && number < seen_; ++number) {
      if (!waiting_.contains(number)) feedback.add_missing(number);
    }
    return feedback;
  }
  if (desynced_.empty()) return std::nullopt;
  feedback.set_number(desync_number_);
  WriteIds(std::exchange(desynced_, {}), *feedback.mutable_desynced());
  return feedback;
}

}  // namespace taut::prediction
