#ifndef TAUT_SERVER_SIMULATION_STATE_MACHINE_SOURCES_H_
#define TAUT_SERVER_SIMULATION_STATE_MACHINE_SOURCES_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <string>
#include <vector>

#include "taut/v1/history.pb.h"

namespace taut::simulation {

// The highest sequence number from each of the senders that were heard most recently.
class Sources {
 public:
  static constexpr size_t kMaxSources = 1 << 12;

  void Record(const std::string& name, uint64_t sequence) {
    const auto [found, added] = by_name_.try_emplace(name);
    if (added) {
      found->second = least_recent_first_.emplace(least_recent_first_.end());
      found->second->set_name(name);
    }
    found->second->set_sequence(std::max(found->second->sequence(), sequence));
    least_recent_first_.splice(least_recent_first_.end(), least_recent_first_, found->second);
    if (by_name_.size() <= kMaxSources) return;
    by_name_.erase(least_recent_first_.front().name());
    least_recent_first_.pop_front();
  }

  const std::list<v1::Source>& least_recent_first() const { return least_recent_first_; }

  std::vector<v1::Source> SortedByName() const {
    std::vector<v1::Source> sources;
    sources.reserve(by_name_.size());
    for (const auto& [name, source] : by_name_) sources.push_back(*source);
    return sources;
  }

 private:
  std::list<v1::Source> least_recent_first_;
  std::map<std::string, std::list<v1::Source>::iterator> by_name_;
};

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_STATE_MACHINE_SOURCES_H_
