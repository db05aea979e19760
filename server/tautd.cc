// The server program.
#include <poll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include "CLI/App.hpp"
#include "CLI/Config.hpp"
#include "CLI/Formatter.hpp"
#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "server/host/host.h"
#include "server/host/limits.h"
#include "server/rpc/address.h"
#include "server/rpc/server.h"
#include "server/simulation/errors.h"
#include "taut/simd.h"

namespace taut {
namespace {

constexpr int kUsageError = 2;

struct Flags {
  std::vector<std::string> listen = {"127.0.0.1:8288"};
  bool insecure = false;
  bool is_private = false;
  int threads = host::Scheduler::DefaultThreads();
  std::string simd{SimdLevelName(SupportedSimdLevels().back())};
  std::optional<std::string> data_dir;
  bool salvage = false;
};

absl::StatusOr<SimdLevel> FindSimd(const std::string& name) {
  std::string choices;
  for (const SimdLevel level : SupportedSimdLevels()) {
    if (SimdLevelName(level) == name) return level;
    absl::StrAppend(&choices, " ", std::string(SimdLevelName(level)));
  }
  return simulation::Refuse("--simd", absl::StrCat(simulation::Quote(name),
                                                   " is not a level that this CPU runs:", choices));
}

absl::StatusOr<std::vector<rpc::Address>> ParseAddresses(const Flags& flags) {
  std::vector<rpc::Address> addresses;
  for (const std::string& text : flags.listen) {
    absl::StatusOr<rpc::Address> address = rpc::Address::Parse(text);
    TAUT_TRY(address.status());
    if (!address->local && !flags.insecure) {
      return absl::InvalidArgumentError(absl::StrCat(
          "anyone who can reach ", address->ToString(),
          " could read, change and delete every world; pass --insecure if that is meant"));
    }
    addresses.push_back(*std::move(address));
  }
  return addresses;
}

// A new directory that only this user can enter, where a socket's path is short and plain enough.
absl::StatusOr<std::string> MakePrivateDirectory() {
  const char* preferred = std::getenv("TMPDIR");
  for (const char* parent : {preferred, "/tmp"}) {
    if (parent == nullptr || parent[0] != '/') continue;
    std::string path = absl::StrCat(parent, "/taut-XXXXXX");
    if (!rpc::Address::Parse(absl::StrCat("unix:", path, "/socket")).ok()) continue;
    if (mkdtemp(path.data()) != nullptr) return path;
  }
  return absl::UnavailableError(
      absl::StrCat("cannot make a directory in /tmp: ", std::strerror(errno)));
}

// Call it before any thread starts, so that all inherit the mask and the signals go only to the
// descriptor that it returns.
int CatchStopSignals() {
  std::signal(SIGPIPE, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  return signalfd(-1, &signals, SFD_CLOEXEC);
}

void WaitForStop(int signals, bool or_end_of_input) {
  std::array<pollfd, 2> sources = {{{.fd = signals, .events = POLLIN},
                                    {.fd = or_end_of_input ? STDIN_FILENO : -1, .events = POLLIN}}};
  std::array<char, 256> discarded{};
  while (true) {
    if (poll(sources.data(), sources.size(), -1) < 0) continue;
    if (sources[0].revents != 0) return;
    if (read(STDIN_FILENO, discarded.data(), discarded.size()) <= 0) return;
  }
}

absl::Status InDirectory(const std::string& path, const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat("--data-dir ", path, ": ", status.message())};
}

absl::Status UseDataDirectory(const std::string& path, bool salvage, host::Host& host,
                              absl::Status& last_writes) {
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on a file's size is then an error like a full disk
  // Each world keeps two files open.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  const auto log = [](const std::string& line) { std::cerr << "tautd: " + line + "\n"; };
  const auto closed = [path, &last_writes](const absl::Status& status) {
    last_writes = InDirectory(path, status);
  };
  return InDirectory(path, host.UseDataDirectory({path, salvage, log, closed}));
}

// Sets `last_writes` on its way out, if there is a data directory.
absl::Status Serve(Flags flags, absl::Status& last_writes) {
  const int signals = CatchStopSignals();
  if (signals < 0) return absl::InternalError(absl::StrCat("signalfd: ", std::strerror(errno)));
  const absl::StatusOr<SimdLevel> simd = FindSimd(flags.simd);
  TAUT_TRY(simd.status());

  std::string directory;
  const absl::Cleanup remove_directory = [&] {
    std::error_code ignored;
    if (!directory.empty()) std::filesystem::remove_all(directory, ignored);
  };
  if (flags.is_private) {
    const absl::StatusOr<std::string> made = MakePrivateDirectory();
    TAUT_TRY(made.status());
    directory = *made;
    flags.listen = {absl::StrCat("unix:", directory, "/socket")};
  }
  const auto addresses = ParseAddresses(flags);
  TAUT_TRY(addresses.status());

  host::Host host(flags.threads, *simd);
  if (flags.data_dir) TAUT_TRY(UseDataDirectory(*flags.data_dir, flags.salvage, host, last_writes));
  const auto server = rpc::Server::Start(host, *addresses);
  TAUT_TRY(server.status());
  for (const rpc::Address& address : (*server)->addresses()) {
    std::cout << "listening on " << address.ToString() << '\n';
  }
  std::cout.flush();
  WaitForStop(signals, flags.is_private);
  return absl::OkStatus();
}

int Main(int argc, char** argv) {
  Flags flags;
  CLI::App app("Serves worlds of rigid bodies over gRPC, until SIGTERM or SIGINT.", "tautd");
  app.set_version_flag("--version", TAUT_RELEASE);
  CLI::Option* listen =
      app.add_option("--listen", flags.listen, "IP:PORT or unix:PATH; port 0 takes any free one")
          ->capture_default_str();
  app.add_flag("--insecure", flags.insecure, "Allow an address that other machines can reach");
  app.add_flag("--private", flags.is_private,
               "Listen on a temporary Unix socket, and stop when standard input closes")
      ->excludes(listen);
  app.add_option("--threads", flags.threads, "Threads that simulate, for all worlds together")
      ->check(CLI::Range(1, host::kMaxThreads))
      ->capture_default_str();
  app.add_option("--simd", flags.simd, "scalar, avx2, avx512 or neon")->capture_default_str();
  CLI::Option* data_dir = app.add_option(
      "--data-dir", flags.data_dir, "Keep worlds in this directory, through restarts and crashes");
  app.add_flag("--salvage", flags.salvage,
               "Open a world whose file is damaged as of its last good revision")
      ->needs(data_dir);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? EXIT_SUCCESS : kUsageError;
  }

  absl::Status last_writes;
  absl::Status status = Serve(flags, last_writes);
  status.Update(last_writes);
  if (status.ok()) return EXIT_SUCCESS;
  std::cerr << "tautd: " << status.message() << '\n';
  return EXIT_FAILURE;
}

}  // namespace
}  // namespace taut

int main(int argc, char** argv) {
  try {
    return taut::Main(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "tautd: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
