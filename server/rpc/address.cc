#include "server/rpc/address.h"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <set>
#include <system_error>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "server/base/errors.h"

namespace taut::rpc {
namespace {

absl::Status Bad(absl::string_view text, absl::string_view reason) {
  return absl::InvalidArgumentError(absl::StrCat("cannot listen on ", Quote(text), ": ", reason));
}

absl::StatusOr<Address> ParseSocket(absl::string_view text, absl::string_view path) {
  if (path.empty()) return Bad(text, "the path is missing");
  std::error_code error;
  const std::string absolute =
      std::filesystem::absolute(static_cast<std::string>(path), error).lexically_normal();
  if (error) return Bad(text, error.message());
  if (absolute.size() >= sizeof(sockaddr_un::sun_path)) {
    return Bad(text, absl::StrCat("a socket's full path must be under ",
                                  sizeof(sockaddr_un::sun_path), " bytes"));
  }
  if (absolute.find_first_of("%?#\n") != std::string::npos) {
    return Bad(text,
               "clients read the path as a URI, so it cannot hold '%', '?', '#' or a newline");
  }
  return Address{.socket_path = absolute};
}

bool IsListening(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof(address.sun_path) - 1);
  const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  const bool refused =
      connect(probe, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0 &&
      errno == ECONNREFUSED;
  close(probe);
  return !refused;
}

bool IsBoundTo(int socket, const Address& address) {
  union {
    sockaddr_storage storage;
    sockaddr any;
    sockaddr_in v4;
    sockaddr_in6 v6;
    sockaddr_un file;
  } own{};
  socklen_t size = sizeof(own);
  if (getsockname(socket, &own.any, &size) != 0) return false;
  switch (own.any.sa_family) {
    case AF_UNIX:
      return address.is_unix() && address.socket_path == own.file.sun_path;
    case AF_INET:
      return !address.is_unix() && address.port == ntohs(own.v4.sin_port);
    case AF_INET6:
      return !address.is_unix() && address.port == ntohs(own.v6.sin6_port);
    default:
      return false;
  }
}

}  // namespace

absl::StatusOr<Address> Address::Parse(absl::string_view text) {
  if (absl::string_view path = text; absl::ConsumePrefix(&path, "unix:")) {
    return ParseSocket(text, path);
  }
  Address address;
  const size_t colon = text.rfind(':');
  if (colon == absl::string_view::npos ||
      !absl::SimpleAtoi(text.substr(colon + 1), &address.port) || address.port < 0 ||
      address.port > 65535) {
    return Bad(text, "expected IP:PORT, with a port from 0 to 65535, or unix:PATH");
  }
  address.ip = static_cast<std::string>(text.substr(0, colon));
  if (address.ip == "localhost") address.ip = "127.0.0.1";

  absl::string_view bare = address.ip;
  in_addr v4{};
  in6_addr v6{};
  if (inet_pton(AF_INET, address.ip.c_str(), &v4) == 1) {
    address.local = ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
  } else if (absl::ConsumePrefix(&bare, "[") && absl::ConsumeSuffix(&bare, "]") &&
             inet_pton(AF_INET6, static_cast<std::string>(bare).c_str(), &v6) == 1) {
    address.local = IN6_IS_ADDR_LOOPBACK(&v6);
  } else {
    return Bad(text, "the host must be localhost, an IPv4 address, or an IPv6 one in brackets");
  }
  return address;
}

std::string Address::ToString() const {
  return is_unix() ? absl::StrCat("unix://", socket_path) : absl::StrCat(ip, ":", port);
}

absl::Status CheckAvailable(const std::vector<Address>& addresses) {
  std::set<std::string> paths;
  for (const Address& address : addresses) {
    if (!address.is_unix()) continue;
    const std::string& path = address.socket_path;
    if (!paths.insert(path).second) return Bad(address.ToString(), "it is given twice");
    std::error_code absent;
    const std::filesystem::file_status file = std::filesystem::status(path, absent);
    if (!exists(file)) continue;
    if (!is_socket(file)) return Bad(address.ToString(), "a file that is not a socket is there");
    if (IsListening(path)) return Bad(address.ToString(), "it is in use");
  }
  return absl::OkStatus();
}

void CutConnections(const std::vector<Address>& addresses) {
  std::error_code no_proc;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", no_proc)) {
    int descriptor = -1;
    if (!absl::SimpleAtoi(entry.path().filename().string(), &descriptor)) continue;
    for (const Address& address : addresses) {
      if (IsBoundTo(descriptor, address)) shutdown(descriptor, SHUT_RDWR);
    }
  }
}

}  // namespace taut::rpc
