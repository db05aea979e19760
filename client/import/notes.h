#ifndef TAUT_CLIENT_IMPORT_NOTES_H_
#define TAUT_CLIENT_IMPORT_NOTES_H_

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "client/import/import_limits.h"

namespace taut::importer {

// Tells the user what was left out or changed, each thing once.
class Notes {
 public:
  template <typename... Words>
  void Add(const Words&... words) {
    std::string note = absl::StrCat(words...);
    if (std::ranges::find(notes_, note) != notes_.end()) return;
    if (notes_.size() < kMaxNotes) {
      notes_.push_back(std::move(note));
    } else {
      ++unlisted_;
    }
  }

  std::vector<std::string> List() const {
    std::vector<std::string> list = notes_;
    if (unlisted_ > 0) list.push_back(absl::StrCat("and ", unlisted_, " more"));
    return list;
  }

 private:
  std::vector<std::string> notes_;
  size_t unlisted_ = 0;
};

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_NOTES_H_
