#ifndef TAUT_SERVER_SIMULATION_REQUEST_LOG_H_
#define TAUT_SERVER_SIMULATION_REQUEST_LOG_H_

#include <cstddef>
#include <deque>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "taut/v1/batch.pb.h"

namespace taut::simulation {

// The results of the latest batches that had a request id, so that a retry is answered and not run.
class RequestLog {
 public:
  static constexpr size_t kMaxIdBytes = 64;
  static constexpr size_t kMaxEntries = 1 << 14;
  static constexpr size_t kMaxCreatedIds = 1 << 20;  // over all entries

  struct Entry {
    size_t fingerprint = 0;
    v1::BatchResult result;
  };

  // Tells a retry from another batch that was given the same id by mistake.
  static size_t Fingerprint(const v1::Batch& batch);

  const Entry* Find(const std::string& request_id) const;
  // `request_id` is not in the log. The oldest entries make room.
  void Add(const std::string& request_id, Entry entry);

 private:
  absl::flat_hash_map<std::string, Entry> entries_;
  std::deque<std::string> oldest_first_;
  size_t created_ids_ = 0;
};

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_REQUEST_LOG_H_
