// The server program: how it starts, and how it stops.
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <iostream>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "server/access/credential_files.h"
#include "server/base/errors.h"
#include "server/base/log.h"
#include "server/daemon/flags.h"
#include "server/daemon/scenes.h"
#include "server/daemon/signals.h"
#include "server/host/host.h"
#include "server/rpc/address.h"
#include "server/rpc/server.h"
#include "server/telemetry/metrics.h"
#include "server/telemetry/status_server.h"
#include "taut/simd.h"

namespace taut::tautd {
namespace {

using logging::Level;
using logging::Log;
using telemetry::Phase;

constexpr absl::Duration kDrainCheckInterval = absl::Milliseconds(100);

absl::StatusOr<SimdLevel> FindSimd(const std::string& name) {
  std::string choices;
  for (const SimdLevel level : SupportedSimdLevels()) {
    if (SimdLevelName(level) == name) return level;
    absl::StrAppend(&choices, " ", std::string(SimdLevelName(level)));
  }
  return FieldError("--simd",
                    absl::StrCat(Quote(name), " is not a level that this CPU runs:", choices));
}

// Other machines must meet TLS, and show a token or a certificate. `waiver` is the flag that lifts
// that, and `risk` what they could then do.
absl::Status CheckExposure(const rpc::Address& address, const Flags& flags, const char* risk,
                           const char* waiver) {
  const access::CredentialPaths& paths = flags.credentials;
  const bool has_tls = !paths.key.empty();
  const bool asks_who = !paths.tokens.empty() || !paths.client_authorities.empty();
  if (address.local || (has_tls && asks_who)) return absl::OkStatus();
  const std::string danger =
      asks_who ? absl::StrCat("tokens would travel to ", address.ToString(), " in the clear")
               : absl::StrCat("anyone who can reach ", address.ToString(), " could ", risk);
  if (flags.insecure) {
    Log({Level::kWarn, "insecure", danger});
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(absl::StrCat(
      danger, "; give ", has_tls ? "" : "--tls-cert and --tls-key, ",
      has_tls || asks_who ? "" : "with ", asks_who ? "" : "--token-file or --tls-client-ca, ",
      "or pass ", waiver, " if that is meant"));
}

struct Addresses {
  std::vector<rpc::Address> api;
  std::optional<rpc::Address> metrics;
};

absl::StatusOr<Addresses> ParseAddresses(const Flags& flags) {
  Addresses addresses;
  for (const std::string& text : flags.listen) {
    const absl::StatusOr<rpc::Address> address = rpc::Address::Parse(text);
    TAUT_RETURN_IF_ERROR(address.status());
    TAUT_RETURN_IF_ERROR(
        CheckExposure(*address, flags, "read, change and delete every world", "--insecure"));
    addresses.api.push_back(*address);
  }
  if (flags.metrics_listen.empty()) return addresses;
  const absl::StatusOr<rpc::Address> address = rpc::Address::Parse(flags.metrics_listen);
  TAUT_RETURN_IF_ERROR(address.status());
  if (address->is_unix()) return FieldError("--metrics-listen", "expected IP:PORT");
  if (!flags.metrics_insecure) {
    TAUT_RETURN_IF_ERROR(CheckExposure(*address, flags, "list every world", "--metrics-insecure"));
  }
  addresses.metrics = *address;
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

// Each connection takes a descriptor, and each durable world three.
void RaiseFileLimit() {
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

absl::Status InDirectory(const std::string& path, const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat("--data-dir ", path, ": ", status.message())};
}

void LogNotice(const std::string& world, const std::string& message) {
  // A client can make its world halt and go on at will.
  static auto* const limiter = new logging::RateLimiter;
  const std::optional<uint64_t> suppressed = limiter->Admit();
  if (!suppressed) return;
  logging::Record record{Level::kWarn, "world_notice", message, {{"world", world}}};
  if (*suppressed > 0) record.fields.push_back({"suppressed", *suppressed});
  Log(record);
}

// The parts of a running server. They end in the reverse of their order.
class Daemon {
 public:
  Daemon(const Flags& flags, SimdLevel simd, access::CredentialFiles& credentials)
      : flags_(flags),
        credentials_(credentials),
        host_(flags.threads, simd, flags.limits, LogNotice) {}

  // Sets `last_writes` when the daemon is destroyed, if there is a data directory.
  absl::Status Start(const Addresses& addresses, absl::Status& last_writes) {
    // First, so that a slow start does not look like a dead process.
    if (addresses.metrics) TAUT_RETURN_IF_ERROR(ServeStatus(*addresses.metrics));
    if (!flags_.data_dir.empty()) TAUT_RETURN_IF_ERROR(Recover(last_writes));
    TAUT_RETURN_IF_ERROR(LoadScenes(
        flags_.scenes, flags_.real_time_scenes ? v1::CLOCK_REAL_TIME : v1::CLOCK_MANUAL, host_));
    auto server = rpc::Server::Start(host_, {.addresses = addresses.api,
                                             .authenticator = credentials_.authenticator(),
                                             .identity = credentials_.identity(),
                                             .max_calls = flags_.max_calls});
    TAUT_RETURN_IF_ERROR(server.status());
    server_ = *std::move(server);
    host_.StartLeases();
    phase_ = Phase::kReady;
    Announce(addresses);
    return absl::OkStatus();
  }

  // Turns new worlds away, and serves the others until they are gone, time is up, or a second
  // signal comes.
  void Drain(Signals& signals) {
    host_.Drain();
    server_->StopBeingReady();
    phase_ = Phase::kDraining;
    Log({Level::kInfo, "draining", "no new worlds are accepted", {{"worlds", host_.WorldCount()}}});
    const absl::Time deadline = absl::Now() + absl::Seconds(flags_.drain_seconds);
    while (host_.WorldCount() > 0 && absl::Now() < deadline) {
      if (signals.WaitForStop(std::min(deadline, absl::Now() + kDrainCheckInterval))) break;
    }
    Log({Level::kInfo,
         "stopping",
         flags_.data_dir.empty() ? "its worlds end" : "its worlds stay in the data directory",
         {{"worlds", host_.WorldCount()}}});
  }

 private:
  absl::Status ServeStatus(const rpc::Address& address) {
    const bool open = flags_.metrics_insecure;
    auto status = telemetry::StatusServer::Start({
        .ip = address.ip,
        .port = address.port,
        .authenticator = open ? nullptr : credentials_.authenticator(),
        .identity = open ? nullptr : credentials_.identity(),
        .phase = [this] { return phase_.load(); },
        .metrics = [this] { return telemetry::FormatMetrics(TakeSample()); },
    });
    if (!status.ok()) {
      return absl::UnavailableError(absl::StrCat("cannot serve metrics on ", address.ToString(),
                                                 ": ", status.status().message()));
    }
    status_ = *std::move(status);
    return absl::OkStatus();
  }

  telemetry::MetricsSample TakeSample() {
    const access::CurrentIdentity* identity = credentials_.identity();
    return {.host = host_.Stats(),
            .calls = server_->counts(),
            .threads = flags_.threads,
            .simd = flags_.simd,
            .started = started_,
            .draining = phase_ == Phase::kDraining,
            .stale_credentials = credentials_.stale(),
            .certificate_expiry = identity ? std::optional(identity->Get()->expiry) : std::nullopt};
  }

  absl::Status Recover(absl::Status& last_writes) {
    const std::string& path = flags_.data_dir;
    const auto log = [](const std::string& line) { Log({Level::kWarn, "storage", line}); };
    const auto closed = [path, &last_writes](const absl::Status& status) {
      last_writes = InDirectory(path, status);
    };
    return InDirectory(path, host_.UseDataDirectory({path, flags_.salvage, log, closed}));
  }

  // Standard output has only the addresses, for the program that started this one.
  void Announce(const Addresses& addresses) {
    std::string all;
    for (const rpc::Address& address : server_->addresses()) {
      std::cout << "listening on " << address.ToString() << '\n';
      absl::StrAppend(&all, all.empty() ? "" : ",", address.ToString());
    }
    std::string metrics;
    if (status_ != nullptr) {
      metrics = absl::StrCat(addresses.metrics->ip, ":", status_->port());
      std::cout << "metrics on " << metrics << '\n';
    }
    std::cout.flush();
    Log({Level::kInfo,
         "ready",
         "serving",
         {{"release", TAUT_RELEASE},
          {"listen", all},
          {"metrics", metrics},
          {"threads", static_cast<uint64_t>(flags_.threads)},
          {"simd", flags_.simd},
          {"worlds", host_.WorldCount()}}});
  }

  const Flags& flags_;
  access::CredentialFiles& credentials_;
  const absl::Time started_ = absl::Now();
  std::atomic<Phase> phase_ = Phase::kStarting;
  host::Host host_;
  std::unique_ptr<rpc::Server> server_;
  std::unique_ptr<telemetry::StatusServer> status_;
};

absl::Status Serve(Flags flags, absl::Status& last_writes) {
  access::CredentialFiles credentials(flags.credentials);
  Signals signals(credentials, /*stop_at_end_of_input=*/flags.is_private);
  RaiseFileLimit();
  const absl::StatusOr<SimdLevel> simd = FindSimd(flags.simd);
  TAUT_RETURN_IF_ERROR(simd.status());

  std::string directory;
  const absl::Cleanup remove_directory = [&] {
    std::error_code ignored;
    if (!directory.empty()) std::filesystem::remove_all(directory, ignored);
  };
  if (flags.is_private) {
    const absl::StatusOr<std::string> made = MakePrivateDirectory();
    TAUT_RETURN_IF_ERROR(made.status());
    directory = *made;
    flags.listen = {absl::StrCat("unix:", directory, "/socket")};
  }
  const absl::StatusOr<Addresses> addresses = ParseAddresses(flags);
  TAUT_RETURN_IF_ERROR(addresses.status());
  TAUT_RETURN_IF_ERROR(credentials.Load());
  signals.WatchCredentials();

  Daemon daemon(flags, *simd, credentials);
  TAUT_RETURN_IF_ERROR(daemon.Start(*addresses, last_writes));
  signals.WaitForStop();
  daemon.Drain(signals);
  return absl::OkStatus();
}

absl::Status Run(const Flags& flags) {
  logging::ConfigureLog(flags.log_format, flags.log_level);
  absl::Status last_writes;
  TAUT_RETURN_IF_ERROR(Serve(flags, last_writes));
  return last_writes;
}

}  // namespace
}  // namespace taut::tautd

int main(int argc, char** argv) {
  // Debian's Abseil otherwise tracks every lock of gRPC's in one graph, under one global lock.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  absl::Status status;
  try {
    taut::tautd::Flags flags;
    if (const std::optional<int> exit = taut::tautd::ParseFlags(argc, argv, flags)) return *exit;
    status = taut::tautd::Run(flags);
  } catch (const std::exception& error) {
    status = absl::InternalError(error.what());
  }
  if (!status.ok()) {
    taut::logging::Log({taut::logging::Level::kError, "failed", std::string(status.message())});
  }
  taut::logging::FlushLog();
  return status.ok() ? EXIT_SUCCESS : EXIT_FAILURE;
}
