#include "server/simulation/request_log.h"

#include <functional>
#include <utility>

namespace taut::simulation {

size_t RequestLog::Fingerprint(const v1::Batch& batch) {
  return std::hash<std::string>()(batch.SerializeAsString());
}

const RequestLog::Entry* RequestLog::Find(const std::string& request_id) const {
  const auto found = entries_.find(request_id);
  return found == entries_.end() ? nullptr : &found->second;
}

void RequestLog::Add(const std::string& request_id, Entry entry) {
  created_ids_ += entry.result.created_ids_size();
  while (!entries_.empty() && (entries_.size() >= kMaxEntries || created_ids_ > kMaxCreatedIds)) {
    created_ids_ -= entries_.extract(oldest_first_.front()).mapped().result.created_ids_size();
    oldest_first_.pop_front();
  }
  entries_[request_id] = std::move(entry);
  oldest_first_.push_back(request_id);
}

}  // namespace taut::simulation
