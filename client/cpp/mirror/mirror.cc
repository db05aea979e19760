#include "taut/client/mirror.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <random>
#include <thread>
#include <utility>

#include "client/cpp/connection.h"
#include "client/cpp/mirror/playhead.h"

namespace taut::client {
namespace {

// Past this the thread stops reading, and the server merges what follows.
constexpr size_t kMaxWaitingSnapshots = 16;
constexpr double kFirstPause = 0.05, kLongestPause = 2;  // s
constexpr double kJitter = 0.05;                         // s

double Seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// A proxy that loses its server may give any of the last three.
bool IsTransient(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsAborted(status) ||
         absl::IsDeadlineExceeded(status) || absl::IsCancelled(status) ||
         absl::IsInternal(status) || absl::IsUnknown(status);
}

}  // namespace

class Mirror::Impl {
 public:
  Impl(Client client, std::string name, MirrorOptions options)
      : client_(std::move(client)), name_(std::move(name)), options_(std::move(options)) {}

  ~Impl() {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
      if (watch_ != nullptr) watch_->Cancel();
    }
    changed_.notify_all();
    thread_.join();
  }

  absl::StatusOr<bool> Update(const Listener& listener, absl::Duration wait) {
    std::unique_lock lock(mutex_);
    constexpr absl::Duration kForEver = absl::Seconds(1'000'000'000);  // more overflows the clock
    changed_.wait_for(lock, absl::ToChronoNanoseconds(std::clamp(wait, {}, kForEver)),
                      [&] { return !arrivals_.empty() || end_; });
    const bool had_snapshots = !arrivals_.empty();
    for (size_t left = arrivals_.size(); left > 0; --left) {
      const Arrival arrival = std::move(arrivals_.front());
      arrivals_.pop_front();
      if (absl::Status status = Apply(arrival); !status.ok()) return Fail(status);
      lock.unlock();
      changed_.notify_all();
      if (listener) listener(arrival.snapshot);
      lock.lock();
    }
    if (world_.version()) playhead_.Advance(Seconds(), Delay());
    if (had_snapshots || !end_) return true;
    if (end_->ok()) return false;
    return *end_;
  }

  void Change(WatchOptions options) {
    const std::lock_guard lock(mutex_);
    options_.watch = std::move(options);
    ++changes_;
    filtered_ = filtered_ || options_.watch.interest;
    if (watch_ != nullptr) watch_->Change(options_.watch);
  }

  const WorldCopy& world() const { return world_; }
  double tick() const { return playhead_.tick(); }

  absl::Status connection() {
    const std::lock_guard lock(mutex_);
    return connection_;
  }

 private:
  struct Arrival {
    v1::WatchWorldResponse snapshot;
    double time = 0;
  };

  absl::Status Apply(const Arrival& arrival) {
    const v1::WatchWorldResponse& snapshot = arrival.snapshot;
    const bool fresh = snapshot.changes().full() || !world_.version() ||
                       world_.version()->epoch() != snapshot.version().epoch();
    if (absl::Status status = world_.Apply(snapshot); !status.ok()) return status;
    tick_rate_ = std::max(snapshot.tick_rate(), 1.0);
    playhead_.OnSnapshot(snapshot.version().tick(), tick_rate_, arrival.time, fresh);
    return absl::OkStatus();
  }

  absl::Status Fail(const absl::Status& status) {
    end_ = connection_ = status;
    stopping_ = true;
    arrivals_.clear();
    if (watch_ != nullptr) watch_->Cancel();
    changed_.notify_all();
    return status;
  }

  double Delay() const {
    if (options_.delay) return absl::ToDoubleSeconds(*options_.delay);
    const double rate = options_.watch.rate;
    return (rate > 0 ? std::ceil(tick_rate_ / rate) : 1) / tick_rate_ + kJitter;
  }

  // The rest runs on the thread.
  void Run() {
    std::unique_lock lock(mutex_);
    const absl::Status end = FollowName(lock);
    if (!end_) end_ = end;
    connection_ = end_->ok() ? absl::NotFoundError("the world was deleted") : *end_;
    changed_.notify_all();
  }

  // OK if the world was deleted.
  absl::Status FollowName(std::unique_lock<std::mutex>& lock) {
    const double patience = absl::ToDoubleSeconds(options_.patience);
    std::minstd_rand random(std::random_device{}());
    double broke = Seconds();
    double pause = 0;
    bool world_ended = false;
    while (!stopping_) {
      absl::Status status = ReadStream(lock);
      if (connection_.ok()) {
        broke = Seconds();
        pause = 0;
        world_ended = status.ok();
      }
      // A stream also ends cleanly when its world is replaced, so only another try can tell.
      if (world_ended && (patience <= 0 || absl::IsNotFound(status))) return absl::OkStatus();
      // After a restart the world may be yet to be made again, or its streams all taken.
      const bool may_return =
          has_connected_ && (absl::IsNotFound(status) || absl::IsResourceExhausted(status));
      if (!(status.ok() || IsTransient(status) || may_return) || Seconds() - broke >= patience) {
        return status;
      }
      connection_ = status.ok() ? absl::UnavailableError("the world has ended") : status;
      // At random, so that the readers of a server that restarts do not all come at once.
      Pause(lock, pause * std::uniform_real_distribution(0.5, 1.0)(random));
      pause = std::clamp(2 * pause, kFirstPause, kLongestPause);
      // It resumes from the copy, which must first have all that came.
      changed_.wait(lock, [&] { return stopping_ || arrivals_.empty(); });
    }
    return absl::CancelledError("the mirror was closed");
  }

  // In short steps, so that the mirror can be closed meanwhile.
  void Pause(std::unique_lock<std::mutex>& lock, double seconds) {
    constexpr absl::Duration kStep = absl::Milliseconds(20);
    for (const double end = Seconds() + seconds; !stopping_ && Seconds() < end;) {
      lock.unlock();
      Connection::Pause(client_, kStep);
      lock.lock();
    }
  }

  absl::Status ReadStream(std::unique_lock<std::mutex>& lock) {
    const WatchOptions asked = options_.watch;
    const uint64_t changes = changes_;
    auto resume = world_.version() ? std::optional(world_.ToResume(filtered_)) : std::nullopt;
    lock.unlock();  // opening can take a few milliseconds
    std::optional<Watch> watch = client_.WatchWorld(name_, asked, std::move(resume));
    lock.lock();
    if (stopping_) watch->Cancel();
    if (changes_ != changes) watch->Change(options_.watch);
    watch_ = &*watch;
    while (true) {
      lock.unlock();
      auto next = watch->Next();
      lock.lock();
      if (stopping_ || !next.ok() || !next->has_value()) {
        watch_ = nullptr;
        lock.unlock();  // and so can closing
        watch.reset();
        lock.lock();
        return next.status();
      }
      connection_ = absl::OkStatus();
      has_connected_ = true;
      arrivals_.push_back({**std::move(next), Seconds()});
      changed_.notify_all();
      changed_.wait(lock, [&] { return stopping_ || arrivals_.size() < kMaxWaitingSnapshots; });
    }
  }

  const Client client_;
  const std::string name_;

  // For the caller alone.
  Playhead playhead_;
  double tick_rate_ = 1;

  std::mutex mutex_;
  std::condition_variable changed_;
  MirrorOptions options_;
  uint64_t changes_ = 0;
  WorldCopy world_;  // only the caller writes it, so it reads without the lock
  bool filtered_ = options_.watch.interest.has_value();  // now or ever
  Watch* watch_ = nullptr;
  std::deque<Arrival> arrivals_;
  absl::Status connection_ = absl::UnavailableError("it has not connected yet");
  bool has_connected_ = false;
  bool stopping_ = false;
  std::optional<absl::Status> end_;

  std::thread thread_{[this] { Run(); }};  // last, since it uses the rest
};

Mirror::Mirror(Client client, std::string world, MirrorOptions options)
    : impl_(std::make_unique<Impl>(std::move(client), std::move(world), std::move(options))) {}
Mirror::Mirror(Mirror&&) noexcept = default;
Mirror::~Mirror() = default;

absl::StatusOr<bool> Mirror::Update(const Listener& listener, absl::Duration wait) {
  return impl_->Update(listener, wait);
}

void Mirror::Change(WatchOptions options) { impl_->Change(std::move(options)); }
const WorldCopy& Mirror::world() const { return impl_->world(); }
double Mirror::tick() const { return impl_->tick(); }
absl::Status Mirror::connection() const { return impl_->connection(); }

}  // namespace taut::client
