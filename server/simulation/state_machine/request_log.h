#ifndef TAUT_SERVER_SIMULATION_STATE_MACHINE_REQUEST_LOG_H_
#define TAUT_SERVER_SIMULATION_STATE_MACHINE_REQUEST_LOG_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "taut/store/v1/journal.pb.h"

namespace taut::simulation {

// The results of the latest batches that had a request id, so that a retry is answered and not run.
class RequestLog {
 public:
  static constexpr size_t kMaxEntries = 1 << 14;
  static constexpr size_t kMaxCreatedIds = 1 << 20;  // over all entries

  using Entry = store::v1::Request;
  using Entries = std::deque<std::shared_ptr<const Entry>>;

  // Tells a retry from another batch that was given the same id by mistake.
  static uint64_t Fingerprint(absl::string_view encoded_batch);

  const Entry* Find(absl::string_view request_id) const;
  const Entries& oldest_first() const { return oldest_first_; }

  // Its id is not in the log. The oldest entries make room.
  void Add(Entry entry);
  void RemoveIf(absl::FunctionRef<bool(const Entry&)> unwanted);

 private:
  void RemoveFromIndex(const Entry& entry);

  Entries oldest_first_;
  absl::flat_hash_map<absl::string_view, const Entry*> by_id_;
  size_t created_ids_ = 0;
};

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_STATE_MACHINE_REQUEST_LOG_H_
