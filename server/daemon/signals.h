#ifndef TAUT_SERVER_DAEMON_SIGNALS_H_
#define TAUT_SERVER_DAEMON_SIGNALS_H_

#include "absl/time/time.h"
#include "server/access/credential_files.h"
#include "server/access/file_watch.h"

namespace taut::tautd {

// What the main thread sleeps on: orders to stop, and reasons to read the credentials again.
class Signals {
 public:
  // It comes before any thread starts, so that all inherit its mask. Throws if the system refuses.
  Signals(access::CredentialFiles& credentials, bool stop_at_end_of_input);
  Signals(const Signals&) = delete;
  ~Signals();

  // Comes once the credentials are loaded.
  void WatchCredentials();
  // True at SIGTERM, SIGINT or the end of input, and false at the deadline. Meanwhile it reloads
  // the credentials at SIGHUP, and when their files change.
  bool WaitForStop(absl::Time deadline = absl::InfiniteFuture());

 private:
  access::CredentialFiles& credentials_;
  access::FileWatch files_;
  int signals_ = -1;
  int input_;
  absl::Time reload_at_ = absl::InfiniteFuture();
};

}  // namespace taut::tautd

#endif  // TAUT_SERVER_DAEMON_SIGNALS_H_
