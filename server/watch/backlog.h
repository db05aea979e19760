#ifndef TAUT_SERVER_WATCH_BACKLOG_H_
#define TAUT_SERVER_WATCH_BACKLOG_H_

#include <cstddef>
#include <optional>
#include <vector>

#include "server/watch/frame.h"

namespace taut::watch {

// Frames that wait for a reader, in bounded memory: after the first kMaxUnmergedFrames, the rest
// are merged into one.
class Backlog {
 public:
  void Push(FramePtr frame);
  // Null if empty.
  FramePtr PopOldest();
  // All of it as one frame. Null if empty.
  FramePtr PopAll();

  size_t size() const { return frames_.size() + (merged_ ? 1 : 0); }
  // Merging bounds states by the number of objects, but not the ids of removed ones. Past
  // kMaxWaitingRemovals of those, the backlog drops everything and stays empty.
  bool overflowed() const { return overflowed_; }

 private:
  std::vector<FramePtr> frames_;
  std::optional<Delta> merged_;  // later than all of `frames_`
  bool overflowed_ = false;
};

}  // namespace taut::watch

#endif  // TAUT_SERVER_WATCH_BACKLOG_H_
