#include "server/simulation/state_machine/sent_poses.h"

#include <algorithm>
#include <iterator>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"

namespace taut::simulation {

void SentPoses::Detach(const PoseHistory& poses) {
  if (!own_) own_ = poses.Copy();
}

void SentPoses::Note(const PoseHistory& poses, const World& world, const Report& report,
                     uint64_t revision) {
  constexpr size_t kBytesPerPose = 64;
  const size_t changed = report.bodies.size() + report.removed_bodies.size();
  if (world.tick() == frames_.back().tick) {
    if (changed == 0) return;
    Detach(poses);
  }
  const uint64_t number = own_ ? own_->NoteFrame(world, report) : world.tick();
  frames_.push_back({revision, world.tick(), number, kBytesPerPose * changed});
  bytes_ += frames_.back().bytes;
}

void SentPoses::ForgetBefore(uint64_t tick) {
  while (frames_.size() > 1 &&
         (frames_.front().tick < tick || frames_.size() > kMaxFrames || bytes() > kMaxBytes)) {
    bytes_ -= frames_.front().bytes;
    frames_.pop_front();
  }
  if (own_) own_->ForgetBefore(frames_.front().number);
}

absl::StatusOr<uint64_t> SentPoses::Find(const v1::Version& version, const v1::Version& now) const {
  if (version.epoch() != now.epoch()) {
    return FieldError("epoch",
                      absl::StrCat("is ", version.epoch(), ", but the world's is ", now.epoch()),
                      absl::StatusCode::kOutOfRange);
  }
  const auto after = std::ranges::upper_bound(frames_, version.revision(), {}, &Frame::revision);
  if (after == frames_.begin() || version.revision() > now.revision()) {
    return FieldError("revision",
                      absl::StrCat("the history holds revisions ", frames_.front().revision, " to ",
                                   now.revision()),
                      absl::StatusCode::kOutOfRange);
  }
  const Frame& frame = *std::prev(after);
  if (frame.tick == version.tick()) return frame.number;
  return FieldError("tick", absl::StrCat("is ", version.tick(), ", but revision ",
                                         version.revision(), " was at tick ", frame.tick));
}

absl::StatusOr<PoseHistory::Blend> SentPoses::Find(const v1::Seen& seen,
                                                   const v1::Version& now) const {
  if (!seen.has_from()) return FieldError("from", "is required");
  if (!(seen.fraction() >= 0 && seen.fraction() <= 1))
    return FieldError("fraction", absl::StrCat("must be from 0 to 1, but is ", seen.fraction()));
  const absl::StatusOr<uint64_t> from = Find(seen.from(), now);
  TAUT_RETURN_IF_ERROR(Within("from", from.status()));
  const absl::StatusOr<uint64_t> to = seen.has_to() ? Find(seen.to(), now) : from;
  TAUT_RETURN_IF_ERROR(Within("to", to.status()));
  if (*to < *from) return FieldError("to", "must not be before `from`");
  return PoseHistory::Blend{seen.fraction() == 1 ? *to : *from, *to, seen.fraction()};
}

}  // namespace taut::simulation
