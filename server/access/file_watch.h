#ifndef TAUT_SERVER_ACCESS_FILE_WATCH_H_
#define TAUT_SERVER_ACCESS_FILE_WATCH_H_

#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"

namespace taut::access {

// Notices that files may have changed, without polling them. It watches their directories, since a
// file is usually replaced and not rewritten.
class FileWatch {
 public:
  FileWatch() = default;
  FileWatch(const FileWatch&) = delete;
  ~FileWatch();

  // Call it again after each change, since a link may lead elsewhere by then. It watches as many
  // as it can even if it fails.
  absl::Status Watch(const std::vector<std::string>& paths);

  // Readable when something has happened in a directory. Negative if nothing is watched.
  int descriptor() const { return descriptor_; }
  // Consumes that, and says whether it concerns the files.
  bool TakeChange();

 private:
  int descriptor_ = -1;
  std::set<int> watches_;
  std::set<std::string> names_;
};

}  // namespace taut::access

#endif  // TAUT_SERVER_ACCESS_FILE_WATCH_H_
