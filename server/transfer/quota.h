// What one server spends on saves, loads, forks, exports and recordings.
#ifndef TAUT_SERVER_TRANSFER_QUOTA_H_
#define TAUT_SERVER_TRANSFER_QUOTA_H_

#include <atomic>
#include <cstddef>

#include "absl/status/status.h"
#include "server/base/errors.h"
#include "taut/assert.h"

namespace taut::transfer {

inline constexpr size_t kMaxTransfers = 64;  // all but recordings
inline constexpr size_t kMaxRecordings = 256;
inline constexpr size_t kMaxTransferBytes = size_t{4} << 30;  // waiting, in all of both
inline constexpr size_t kMaxRecordingLagBytes = 256 << 20;    // besides its first keyframe
inline constexpr size_t kTransferPartBytes = 1 << 20;

// A limit that several calls draw on. Any thread may use it and its shares.
class Quota {
 public:
  // What one call has drawn, which goes back when it is destroyed.
  class Share {
   public:
    explicit Share(Quota& quota) : quota_(quota) {}
    Share(const Share&) = delete;
    ~Share() { quota_.used_ -= amount_; }

    absl::Status Add(size_t amount) {
      absl::Status status =
          CheckCount("world", quota_.used_ += amount, quota_.limit_, quota_.things_);
      amount_ += amount;
      if (!status.ok()) Remove(amount);
      return status;
    }
    void Remove(size_t amount) {
      TAUT_ASSERT(amount_ >= amount);
      amount_ -= amount;
      quota_.used_ -= amount;
    }
    size_t amount() const { return amount_; }

   private:
    Quota& quota_;
    std::atomic<size_t> amount_ = 0;
  };

  Quota(size_t limit, const char* things) : limit_(limit), things_(things) {}

 private:
  const size_t limit_;
  const char* const things_;
  std::atomic<size_t> used_ = 0;
};

}  // namespace taut::transfer

#endif  // TAUT_SERVER_TRANSFER_QUOTA_H_
