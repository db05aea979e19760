#include "server/access/file_watch.h"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/base/system_error.h"

namespace taut::access {
namespace {

namespace fs = std::filesystem;

// Not IN_MODIFY, which comes while a file is half written.
constexpr uint32_t kChanges = IN_CLOSE_WRITE | IN_MOVED_TO | IN_CREATE | IN_DELETE | IN_ATTRIB;
// Kubernetes renews a mounted secret by replacing a link of this name beside its files.
constexpr char kSecretLink[] = "..data";

}  // namespace

FileWatch::~FileWatch() {
  if (descriptor_ >= 0) close(descriptor_);
}

absl::Status FileWatch::Watch(const std::vector<std::string>& paths) {
  if (paths.empty()) return absl::OkStatus();
  if (descriptor_ < 0) descriptor_ = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
  if (descriptor_ < 0) return SystemError("inotify");
  absl::Status status;
  const std::set<int> old = std::exchange(watches_, {});
  names_ = {kSecretLink};
  for (const std::string& path : paths) {
    std::error_code absent;
    for (const fs::path& file : {fs::absolute(path, absent), fs::canonical(path, absent)}) {
      if (file.empty()) continue;
      names_.insert(file.filename());
      const int watch = inotify_add_watch(descriptor_, file.parent_path().c_str(), kChanges);
      if (watch < 0) status.Update(SystemError("inotify"));
      if (watch >= 0) watches_.insert(watch);
    }
  }
  for (const int watch : old) {
    if (!watches_.contains(watch)) inotify_rm_watch(descriptor_, watch);
  }
  return status;
}

bool FileWatch::TakeChange() {
  alignas(inotify_event) std::array<char, 1 << 14> events{};
  const ssize_t size = read(descriptor_, events.data(), events.size());
  bool changed = false;
  for (ssize_t at = 0; at < size;) {
    const auto* event = reinterpret_cast<const inotify_event*>(&events[at]);
    changed |=
        (event->mask & IN_Q_OVERFLOW) != 0 || (event->len > 0 && names_.contains(event->name));
    at += sizeof(inotify_event) + event->len;
  }
  return changed;
}

}  // namespace taut::access
