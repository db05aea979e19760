#include "tests/deploy/relay.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <system_error>
#include <utility>

namespace taut::test {
namespace {

// Of HTTP/2.
constexpr size_t kPrefaceBytes = 24;
constexpr size_t kFrameHeaderBytes = 9;
constexpr char kHeadersFrame = 1;
constexpr char kEndStreamFlag = 1;

int NewSocket() { return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0); }

// `join` is bind or connect.
bool JoinTo(decltype(connect) join, int socket, const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  return join(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

bool ReceiveMore(int socket, size_t count, std::string& bytes) {
  bytes.resize(bytes.size() + count);
  return count == 0 || recv(socket, &bytes[bytes.size() - count], count, MSG_WAITALL) ==
                           static_cast<ssize_t>(count);
}

bool ReceiveFrame(int socket, std::string& frame) {
  if (!ReceiveMore(socket, kFrameHeaderBytes, frame)) return false;
  size_t length = 0;
  for (int i = 0; i < 3; ++i) length = length << 8 | static_cast<uint8_t>(frame[i]);
  return ReceiveMore(socket, length, frame);
}

bool SendAll(int socket, const std::string& bytes) {
  return send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL) ==
         static_cast<ssize_t>(bytes.size());
}

}  // namespace

Relay::Relay(const std::string& path, std::string server_path, Filter filter)
    : server_path_(std::move(server_path)), filter_(std::move(filter)), listener_(NewSocket()) {
  if (!JoinTo(bind, listener_, path) || listen(listener_, SOMAXCONN) != 0) {
    throw std::system_error(errno, std::generic_category(), path);
  }
  thread_ = std::thread([this] {
    for (int client = 0; (client = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
      Serve(client);
      close(client);
    }
  });
}

Relay::~Relay() {
  shutdown(listener_, SHUT_RDWR);
  thread_.join();
  close(listener_);
}

void Relay::Serve(int client) const {
  const int server = NewSocket();
  std::string preface;
  bool open = JoinTo(connect, server, server_path_) &&
              ReceiveMore(client, kPrefaceBytes, preface) && SendAll(server, preface);
  while (open) {
    std::array<pollfd, 2> ends = {{{client, POLLIN}, {server, POLLIN}}};
    if (poll(ends.data(), ends.size(), -1) <= 0) continue;
    const bool from_client = ends[0].revents != 0;
    std::string frame;
    open = ReceiveFrame(from_client ? client : server, frame);
    if (open && frame[3] == kHeadersFrame && (from_client || (frame[4] & kEndStreamFlag) != 0)) {
      open = filter_(from_client ? Direction::kRequest : Direction::kReply);
    }
    open = open && SendAll(from_client ? server : client, frame);
  }
  close(server);
}

}  // namespace taut::test
