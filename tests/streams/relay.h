#ifndef TAUT_TESTS_STREAMS_RELAY_H_
#define TAUT_TESTS_STREAMS_RELAY_H_

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <thread>
#include <utility>

#include "tests/e2e/process.h"

namespace taut::test {

// Carries one connection at a time to a server's Unix socket, until the test cuts the line.
class Relay {
 public:
  explicit Relay(const std::string& server) : target_(server.substr(server.find(':') + 1)) {
    Mend();
  }

  std::string address() const { return "unix:" + path_; }
  void Cut() { thread_ = {}; }
  void Mend() {
    Cut();
    unlink(path_.c_str());
    const int listener = Socket(path_, bind);
    listen(listener, 1);
    thread_ = std::jthread([this, listener](const std::stop_token& stop) { Run(listener, stop); });
  }

 private:
  static constexpr int kPollMs = 2;

  static int Socket(const std::string& path, int (*join)(int, const sockaddr*, socklen_t)) {
    sockaddr_un name{.sun_family = AF_UNIX};
    path.copy(name.sun_path, sizeof(name.sun_path) - 1);
    const int made = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (join(made, reinterpret_cast<const sockaddr*>(&name), sizeof(name)) == 0) return made;
    throw std::runtime_error("the relay cannot use " + path);
  }

  static bool Carry(const pollfd& from, const pollfd& to) {
    if (from.revents == 0) return true;
    std::array<char, 1 << 14> bytes;
    const ssize_t count = read(from.fd, bytes.data(), bytes.size());
    return count > 0 && send(to.fd, bytes.data(), count, MSG_NOSIGNAL) == count;
  }

  void Run(int listener, const std::stop_token& stop) const {
    while (!stop.stop_requested()) {
      if (pollfd caller{listener, POLLIN}; poll(&caller, 1, kPollMs) <= 0) continue;
      std::array ends = {pollfd{accept4(listener, nullptr, nullptr, SOCK_CLOEXEC), POLLIN},
                         pollfd{Socket(target_, connect), POLLIN}};
      while (!stop.stop_requested() && Carry(ends[0], ends[1]) && Carry(ends[1], ends[0])) {
        poll(ends.data(), ends.size(), kPollMs);
      }
      for (const pollfd& end : ends) close(end.fd);
    }
    close(listener);
  }

  const ScratchDirectory directory_;
  const std::string path_ = directory_.path() / "relay";
  const std::string target_;
  std::jthread thread_;
};

}  // namespace taut::test

#endif  // TAUT_TESTS_STREAMS_RELAY_H_
