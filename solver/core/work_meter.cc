#include "solver/core/work_meter.h"

#include <atomic>
#include <exception>
#include <mutex>
#include <utility>

#include "taut/embed/metering.h"

namespace taut {
namespace {

struct WorkStopped : std::exception {};

class MeterScope {
 public:
  explicit MeterScope(WorkMeter* meter) : outer_(std::exchange(local_work, {meter})) {}
  MeterScope(const MeterScope&) = delete;
  ~MeterScope() { local_work = outer_; }

 private:
  LocalWork outer_;
};

}  // namespace

constinit thread_local LocalWork local_work;

class WorkMeter {
 public:
  explicit WorkMeter(absl::FunctionRef<absl::Status(const Progress&)> check) : check_(check) {}

  void Add(size_t work, size_t bytes) {
    if (bytes > 0) bytes_ += bytes;
    const size_t before = work_.fetch_add(work);
    if (!stopped_ && before / kWorkBetweenChecks == (before + work) / kWorkBetweenChecks) return;
    const std::lock_guard lock(mutex_);
    if (!stopped_) status_ = check_({work_, bytes_});
    stopped_ = !status_.ok();
    if (stopped_) throw WorkStopped();
  }

  size_t work() const { return work_; }
  const absl::Status& status() const { return status_; }

 private:
  std::atomic<size_t> work_ = 0, bytes_ = 0;
  std::atomic<bool> stopped_ = false;
  std::mutex mutex_;
  absl::FunctionRef<absl::Status(const Progress&)> check_;
  absl::Status status_;
};

void FlushLocalWork() {
  const LocalWork spent = std::exchange(local_work, {local_work.meter});
  if (spent.meter != nullptr && spent.work > 0) spent.meter->Add(spent.work, spent.bytes);
}

void RunOnMeter(WorkMeter* meter, absl::FunctionRef<void()> task) {
  const MeterScope scope(meter);
  task();
  FlushLocalWork();
}

absl::Status RunMetered(absl::FunctionRef<absl::Status(const Progress&)> check,
                        absl::FunctionRef<void()> job) {
  WorkMeter meter(check);
  const MeterScope scope(&meter);
  try {
    job();
  } catch (const WorkStopped&) {
    return meter.status();
  }
  return absl::OkStatus();
}

void AddMeteredWork(size_t work) { SpendWork(work); }

size_t MeteredWork() {
  return local_work.meter == nullptr ? 0 : local_work.meter->work() + local_work.work;
}

}  // namespace taut
