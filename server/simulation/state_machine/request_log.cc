#include "server/simulation/state_machine/request_log.h"
#include "taut/assert.h"

#include <xxhash.h>

#include <utility>

namespace taut::simulation {

uint64_t RequestLog::Fingerprint(absl::string_view encoded_batch) {
  return XXH3_64bits(encoded_batch.data(), encoded_batch.size());
}

const RequestLog::Entry* RequestLog::Find(absl::string_view request_id) const {
  const auto found = by_id_.find(request_id);
  return found == by_id_.end() ? nullptr : found->second;
}

void RequestLog::Add(Entry entry) {
  TAUT_ASSERT(Find(entry.id()) == nullptr);
  TAUT_ASSERT(by_id_.size() == oldest_first_.size());
  created_ids_ += entry.result().created_ids_size();
  while (!by_id_.empty() && (by_id_.size() >= kMaxEntries || created_ids_ > kMaxCreatedIds)) {
    RemoveFromIndex(*oldest_first_.front());
    oldest_first_.pop_front();
  }
  const Entry& added = *oldest_first_.emplace_back(std::make_shared<Entry>(std::move(entry)));
  by_id_[added.id()] = &added;
}

void RequestLog::RemoveIf(absl::FunctionRef<bool(const Entry&)> unwanted) {
  std::erase_if(oldest_first_, [&](const std::shared_ptr<const Entry>& entry) {
    if (!unwanted(*entry)) return false;
    RemoveFromIndex(*entry);
    return true;
  });
}

void RequestLog::RemoveFromIndex(const Entry& entry) {
  created_ids_ -= entry.result().created_ids_size();
  by_id_.erase(entry.id());
}

}  // namespace taut::simulation
