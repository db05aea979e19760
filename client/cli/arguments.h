// What the subcommands' declarations share. Only main.cc includes them, since CLI11 is slow to
// compile.
#ifndef TAUT_CLIENT_CLI_ARGUMENTS_H_
#define TAUT_CLIENT_CLI_ARGUMENTS_H_

#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <utility>

#include "CLI/App.hpp"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "taut/client/client.h"

namespace taut::cli {

inline constexpr uint64_t kMaxTicks = 100'000'000;  // a run keeps each tick's time
inline constexpr uint64_t kMaxHistoryTicks = 1024;
inline constexpr uint64_t kMaxInt = std::numeric_limits<int>::max();
inline constexpr uint64_t kMaxId = std::numeric_limits<uint32_t>::max();
inline constexpr uint64_t kAny = std::numeric_limits<uint64_t>::max();

// Decimal only. CLI11 by itself reads 010 as eight, and -1 as a huge unsigned number.
inline CLI::Validator Whole(uint64_t least, uint64_t most) {
  const auto normalise = [=](std::string& text) {
    uint64_t value = 0;
    if (!absl::SimpleAtoi(text, &value) || value < least || value > most) {
      return absl::StrCat(text, " is not a whole number from ", least, " to ", most);
    }
    text = absl::StrCat(value);
    return std::string();
  };
  return {normalise, ""};
}

// What looks like a number must be an id.
inline CLI::Validator IdOrName() {
  const auto normalise = [](std::string& text) {
    return text.find_first_not_of("+-0123456789") == std::string::npos ? Whole(1, kMaxId)(text)
                                                                       : "";
  };
  return {normalise, ""};
}

// One run of the program: whom it talks to, and how that went.
struct Session {
  absl::StatusOr<client::Client> Connect(const std::string& address) const {
    return client::Client::Connect(address, credentials);
  }

  std::string server = client::kDefaultAddress;
  client::Credentials credentials;
  std::string world;
  absl::Status status;
};

// CLI11 reads the variables of every subcommand, chosen or not. They share a Session, so another's
// variable would override the chosen one's flag.
inline void IgnoreOthersVariables(CLI::App& chosen) {
  const auto is_other = [&](CLI::App* command) { return command != &chosen; };
  for (CLI::App* other : chosen.get_parent()->get_subcommands(is_other)) {
    for (CLI::Option* option : other->get_options()) option->envname("");
  }
}

// The variables are apart from tautd's, so that both programs can run in one container.
inline void AddCredentials(CLI::App& command, client::Credentials& credentials) {
  command.preparse_callback([&command](size_t /*words*/) { IgnoreOthersVariables(command); });
  const auto add = [](CLI::Option* option, const char* variable) {
    option->envname(absl::StrCat("TAUT_CLIENT_", variable))->group("Access");
  };
  add(command.add_option("--token-file", credentials.token_file, "A file that holds the token"),
      "TOKEN_FILE");
  add(command.add_flag("--tls", credentials.tls, "Use TLS, as any of the next four also does"),
      "TLS");
  add(command.add_option("--tls-ca", credentials.ca_file, "Whom to trust; default: the system's"),
      "TLS_CA");
  add(command.add_option("--tls-cert", credentials.certificate_file, "The client's certificate"),
      "TLS_CERT");
  add(command.add_option("--tls-key", credentials.key_file, "Its private key"), "TLS_KEY");
  add(command.add_option("--tls-name", credentials.server_name,
                         "The name in the server's certificate; default: its address's"),
      "TLS_NAME");
  add(command.add_flag("--insecure", credentials.insecure,
                       "Send the token to another machine without TLS"),
      "INSECURE");
}

using Action = std::function<absl::Status(const client::Client&)>;

// A subcommand that talks to `session.server`.
inline CLI::App& AddForServer(CLI::App& app, Session& session, const char* name,
                              const char* description, Action action) {
  CLI::App& command = *app.add_subcommand(name, description);
  command.add_option("--server", session.server, "HOST:PORT or unix:PATH")
      ->envname("TAUT_SERVER")
      ->capture_default_str();
  AddCredentials(command, session.credentials);
  return *command.callback([&session, action = std::move(action)] {
    const absl::StatusOr<client::Client> client = session.Connect(session.server);
    session.status = client.ok() ? action(*client) : client.status();
  });
}

// The same, whose first argument is `session.world`.
inline CLI::App& AddForWorld(CLI::App& app, Session& session, const char* name,
                             const char* description, Action action) {
  CLI::App& command = AddForServer(app, session, name, description, std::move(action));
  command.add_option("world", session.world, "The world's name")->required();
  return command;
}

}  // namespace taut::cli

#endif  // TAUT_CLIENT_CLI_ARGUMENTS_H_
