#ifndef TAUT_SERVER_SIMULATION_PREFABS_UNDO_MAP_H_
#define TAUT_SERVER_SIMULATION_PREFABS_UNDO_MAP_H_

#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace taut::simulation {

// An ordered map whose edits can be undone at the cost of the edits. Copies share their entries
// until one of them is edited.
template <typename Key, typename Value>
class UndoMap {
 public:
  const std::map<Key, Value>& entries() const { return *entries_; }

  bool has_uncommitted_edits() const { return !undo_.empty(); }

  // Null if absent. It is good until the next edit.
  const Value* Find(Key key) const {
    const auto found = entries_->find(key);
    return found == entries_->end() ? nullptr : &found->second;
  }

  // std::nullopt erases the key.
  void Put(Key key, std::optional<Value> value) {
    const Value* old = Find(key);
    undo_.emplace_back(key, old == nullptr ? std::nullopt : std::optional(*old));
    Write(key, std::move(value));
  }

  void Clear() {
    while (!entries_->empty()) Put(entries_->begin()->first, std::nullopt);
  }

  // Commits or undoes the edits since the previous call.
  void EndTransaction(bool commit) {
    for (; !undo_.empty(); undo_.pop_back()) {
      if (!commit) Write(undo_.back().first, std::move(undo_.back().second));
    }
  }

 private:
  void Write(Key key, std::optional<Value> value) {
    if (entries_.use_count() > 1) entries_ = std::make_shared<std::map<Key, Value>>(*entries_);
    if (value) {
      entries_->insert_or_assign(key, *std::move(value));
    } else {
      entries_->erase(key);
    }
  }

  std::shared_ptr<std::map<Key, Value>> entries_ = std::make_shared<std::map<Key, Value>>();
  std::vector<std::pair<Key, std::optional<Value>>> undo_;
};

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_PREFABS_UNDO_MAP_H_
