#include "taut/client/private_server.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "server/base/system_error.h"

namespace taut::client {
namespace {

// For the server to start, and to stop.
constexpr absl::Duration kTimeout = absl::Seconds(30);

std::string FindExecutable() {
  std::error_code error;
  const auto beside =
      std::filesystem::read_symlink("/proc/self/exe", error).parent_path() / "tautd";
  return !error && access(beside.c_str(), X_OK) == 0 ? beside.string() : "tautd";
}

absl::StatusOr<pid_t> Spawn(const PrivateServerOptions& options, int input, int output) {
  std::vector<std::string> words = {
      options.executable.empty() ? FindExecutable() : options.executable, "--private"};
  if (options.threads) words.insert(words.end(), {"--threads", absl::StrCat(*options.threads)});
  if (options.simd) words.insert(words.end(), {"--simd", *options.simd});
  if (options.data_dir) words.insert(words.end(), {"--data-dir", *options.data_dir});
  std::vector<char*> arguments(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  // In a process group of its own, it outlives a signal to this one's and can clean up.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  pid_t pid = 0;
  const int error =
      posix_spawnp(&pid, arguments[0], &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) return SystemError(absl::StrCat("cannot run ", words[0]), error);
  return pid;
}

// Empty if no whole line comes in time.
std::string ReadLine(int descriptor) {
  const absl::Time deadline = absl::Now() + kTimeout;
  std::string line;
  while (absl::Now() < deadline) {
    pollfd source{.fd = descriptor, .events = POLLIN};
    if (poll(&source, 1, /*timeout=*/100) <= 0) continue;
    char next = 0;
    if (read(descriptor, &next, 1) != 1) break;
    if (next == '\n') return line;
    line += next;
  }
  return "";
}

absl::Status WaitForExit(pid_t pid) {
  const absl::Time deadline = absl::Now() + kTimeout;
  int status = 0;
  // If the program reaps its children itself, waitpid fails and there is nothing to report.
  while (waitpid(pid, &status, WNOHANG) == 0) {
    if (absl::Now() > deadline) kill(pid, SIGKILL);
    absl::SleepFor(absl::Milliseconds(1));
  }
  if (WIFSIGNALED(status)) {
    return absl::InternalError(absl::StrCat("tautd was ended by signal ", WTERMSIG(status)));
  }
  if (WEXITSTATUS(status) == 0) return absl::OkStatus();
  return absl::InternalError(absl::StrCat("tautd exited with status ", WEXITSTATUS(status)));
}

}  // namespace

absl::StatusOr<PrivateServer> PrivateServer::Start(const PrivateServerOptions& options) {
  std::array<int, 2> input = {-1, -1};
  std::array<int, 2> output = {-1, -1};
  const absl::Cleanup close_pipes = [&] {
    for (const int end : {input[0], input[1], output[0], output[1]}) {
      if (end >= 0) close(end);
    }
  };
  if (pipe2(input.data(), O_CLOEXEC) != 0 || pipe2(output.data(), O_CLOEXEC) != 0) {
    return SystemError("cannot make a pipe", errno);
  }
  const absl::StatusOr<pid_t> pid = Spawn(options, input[0], output[1]);
  if (!pid.ok()) return pid.status();
  close(std::exchange(output[1], -1));

  PrivateServer server;
  server.pid_ = *pid;
  server.lifeline_ = std::exchange(input[1], -1);
  const std::string line = ReadLine(output[0]);
  absl::string_view address = line;
  if (!absl::ConsumePrefix(&address, "listening on ")) {
    const absl::Status end = server.Stop();
    return absl::UnavailableError(absl::StrCat("the private server did not start: ",
                                               end.ok() ? "it gave no address" : end.message()));
  }
  server.address_ = static_cast<std::string>(address);
  return server;
}

PrivateServer::PrivateServer(PrivateServer&& other) noexcept
    : pid_(std::exchange(other.pid_, 0)),
      lifeline_(std::exchange(other.lifeline_, -1)),
      address_(std::move(other.address_)) {}

PrivateServer::~PrivateServer() { Stop().IgnoreError(); }

absl::Status PrivateServer::Stop() {
  if (pid_ == 0) return absl::OkStatus();
  // The pipe alone is not enough: a child made by fork may hold a copy.
  kill(pid_, SIGTERM);
  close(std::exchange(lifeline_, -1));
  absl::Status end = WaitForExit(std::exchange(pid_, 0));

  // A server that was killed has left these behind.
  if (absl::string_view path = address_; !end.ok() && absl::ConsumePrefix(&path, "unix://")) {
    const std::filesystem::path socket = static_cast<std::string>(path);
    unlink(socket.c_str());
    rmdir(socket.parent_path().c_str());
  }
  return end;
}

}  // namespace taut::client
