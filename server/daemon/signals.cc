#include "server/daemon/signals.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "server/base/log.h"

namespace taut::tautd {
namespace {

// A certificate and its key are not replaced at the same moment.
constexpr absl::Duration kReloadDelay = absl::Milliseconds(200);

int MillisecondsUntil(absl::Time time) {
  if (time == absl::InfiniteFuture()) return -1;
  return std::max<int>(0, absl::ToInt64Milliseconds(time - absl::Now()) + 1);
}

}  // namespace

Signals::Signals(access::CredentialFiles& credentials, bool stop_at_end_of_input)
    : credentials_(credentials), input_(stop_at_end_of_input ? STDIN_FILENO : -1) {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on a file's size is then an error like a full disk
  sigset_t caught;
  sigemptyset(&caught);
  for (const int signal : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&caught, signal);
  sigprocmask(SIG_BLOCK, &caught, nullptr);
  signals_ = signalfd(-1, &caught, SFD_CLOEXEC);
  if (signals_ < 0) throw std::system_error(errno, std::generic_category(), "signalfd");
}

Signals::~Signals() { close(signals_); }

void Signals::WatchCredentials() {
  // The watch comes first, so that no change falls between the two.
  if (const absl::Status status = files_.Watch(credentials_.RenewablePaths()); !status.ok()) {
    logging::Log({logging::Level::kWarn, "watch_failed",
                  absl::StrCat(status.message(), "; send SIGHUP when the credentials change")});
  }
  credentials_.Reload();
}

bool Signals::WaitForStop(absl::Time deadline) {
  while (absl::Now() < deadline) {
    if (absl::Now() >= reload_at_) {
      reload_at_ = absl::InfiniteFuture();
      WatchCredentials();
    }
    std::array<pollfd, 3> sources = {
        {{signals_, POLLIN}, {input_, POLLIN}, {files_.descriptor(), POLLIN}}};
    const int timeout = MillisecondsUntil(std::min(deadline, reload_at_));
    if (poll(sources.data(), sources.size(), timeout) <= 0) continue;
    const auto& [signals, input, files] = sources;
    signalfd_siginfo signal{};
    if (signals.revents != 0 && read(signals_, &signal, sizeof(signal)) > 0) {
      if (signal.ssi_signo != SIGHUP) return true;
      reload_at_ = absl::Now();
    }
    std::array<char, 256> discarded{};
    if (input.revents != 0 && read(input_, discarded.data(), discarded.size()) <= 0) {
      input_ = -1;
      return true;
    }
    if (files.revents != 0 && files_.TakeChange()) {
      reload_at_ = std::min(reload_at_, absl::Now() + kReloadDelay);
    }
  }
  return false;
}

}  // namespace taut::tautd
