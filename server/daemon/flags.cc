#include "server/daemon/flags.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <utility>

#include "CLI/App.hpp"
#include "CLI/Config.hpp"
#include "CLI/Formatter.hpp"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "server/scheduler/limits.h"
#include "server/scheduler/scheduler.h"
#include "taut/simd.h"

namespace taut::tautd {
namespace {

constexpr int kUsageError = 2;
constexpr uint64_t kMaxDrainSeconds = 7 * 24 * 3600;
constexpr uint64_t kMaxCalls = 1 << 30;

// Removes a unit such as "Mi" or "MiB" from the end of `text`, and returns its power of two.
int TakeUnit(absl::string_view& text) {
  int shift = 0;
  for (const absl::string_view unit : {"Ki", "Mi", "Gi", "Ti"}) {
    shift += 10;
    if (absl::ConsumeSuffix(&text, unit) || absl::ConsumeSuffix(&text, absl::StrCat(unit, "B"))) {
      return shift;
    }
  }
  return 0;
}

// Decimal only. CLI11 by itself reads 010 as eight, and -1 as a huge unsigned number.
template <typename Number>
void AddNumber(CLI::App& app, const std::string& name, Number& number, const std::string& help,
               uint64_t least, uint64_t most, bool is_bytes = false) {
  const auto normalise = [=](std::string& text) {
    absl::string_view digits = text;
    const int shift = is_bytes ? TakeUnit(digits) : 0;
    uint64_t value = 0;
    if (!absl::SimpleAtoi(digits, &value) || value > most >> shift || value << shift < least) {
      return absl::StrCat(text, " is not a whole number from ", least, " to ", most,
                          is_bytes ? ", which may end in Ki, Mi, Gi or Ti" : "");
    }
    text = absl::StrCat(value << shift);
    return std::string();
  };
  app.add_option(name, number, help)
      ->transform(CLI::Validator(normalise, ""))
      ->type_name(is_bytes ? "BYTES" : "N")
      ->capture_default_str();
}

// An empty --token-file, as from a shell's unset variable, must not mean a server without tokens.
CLI::Option* AddText(CLI::App& app, const char* name, std::string& text, const char* kind,
                     const char* help) {
  const auto check = [](const std::string& given) { return given.empty() ? "it is empty" : ""; };
  return app.add_option(name, text, help)->check(check)->type_name(kind);
}

// `words` are in the order of the values.
template <typename Value>
CLI::Option* AddChoice(CLI::App& app, const char* name, Value& value,
                       const std::vector<std::string>& words, const char* help) {
  const auto set = [&value, words](const std::string& word) {
    value = static_cast<Value>(std::ranges::find(words, word) - words.begin());
  };
  return app.add_option_function<std::string>(name, set, help)
      ->check(CLI::IsMember(words))
      ->default_str(words[static_cast<size_t>(value)]);
}

void AddAccess(CLI::App& app, Flags& flags) {
  app.option_defaults()->group("Access");
  access::CredentialPaths& paths = flags.credentials;
  CLI::Option* listen =
      app.add_option("--listen", flags.listen, "IP:PORT or unix:PATH; port 0 takes any free one")
          ->allow_extra_args(false)
          ->capture_default_str();
  app.add_flag("--private", flags.is_private,
               "Listen on a temporary Unix socket, ignore the environment, and stop when standard "
               "input closes")
      ->excludes(listen);
  CLI::Option* certificate =
      AddText(app, "--tls-cert", paths.certificates, "FILE", "The server's certificates, in PEM");
  CLI::Option* key = AddText(app, "--tls-key", paths.key, "FILE", "Its private key");
  certificate->needs(key);
  key->needs(certificate);
  AddText(app, "--tls-client-ca", paths.client_authorities, "FILE",
          "Let in only clients with a certificate from one of these authorities")
      ->needs(certificate);
  AddText(app, "--token-file", paths.tokens, "FILE", "Lines of NAME TOKEN ROLE:WORLDS...");
  app.add_flag("--insecure", flags.insecure,
               "Let other machines in without TLS, or without a token or a certificate");
}

void AddWorlds(CLI::App& app, Flags& flags) {
  app.option_defaults()->group("Worlds");
  AddNumber(app, "--threads", flags.threads, "Threads that simulate, for all worlds together", 1,
            scheduler::kMaxThreads);
  app.add_option("--simd", flags.simd, "scalar, avx2, avx512 or neon")->capture_default_str();
  AddText(app, "--data-dir", flags.data_dir, "DIRECTORY",
          "Keep worlds here, through restarts and crashes");
  app.add_flag("--salvage", flags.salvage,
               "Open a world whose file is damaged as of its last good revision");
  app.add_option("--scene", flags.scenes, "Create this world at the start, unless it is recovered")
      ->allow_extra_args(false)
      ->type_name("NAME=FILE");
  AddChoice(app, "--scene-clock", flags.real_time_scenes, {"manual", "real-time"},
            "The clock of those worlds");
}

void AddOperation(CLI::App& app, Flags& flags) {
  app.option_defaults()->group("Operation");
  AddText(app, "--metrics-listen", flags.metrics_listen, "IP:PORT",
          "Serve /metrics, /readyz and /healthz here");
  app.add_flag("--metrics-insecure", flags.metrics_insecure,
               "Serve those to anyone, without TLS or a token");
  AddChoice(app, "--log-format", flags.log_format, {"text", "json"}, "Of standard error");
  AddChoice(app, "--log-level", flags.log_level, {"debug", "info", "warn", "error"},
            "The least that is logged");
  AddNumber(app, "--drain-seconds", flags.drain_seconds,
            "How long its worlds may go on after SIGTERM", 0, kMaxDrainSeconds);
}

void AddLimits(CLI::App& app, Flags& flags) {
  app.option_defaults()->group("Limits");
  AddNumber(app, "--max-calls", flags.max_calls, "Open calls and streams", 1, kMaxCalls);
  for (const worlds::LimitFlag& flag : worlds::LimitFlags()) {
    AddNumber(app, absl::StrCat("--", flag.name), flags.limits.*flag.value, flag.help, flag.least,
              flag.greatest, flag.is_bytes);
  }
}

bool IsGiven(const std::vector<std::string>& words, const std::string& flag) {
  return std::ranges::any_of(
      words, [&](const std::string& word) { return word == flag || word.starts_with(flag + "="); });
}

// Adds a flag to `words` for each variable whose flag they lack, and returns those variables.
// CLI11's own way can neither be turned off nor split a list.
std::vector<std::string> AddEnvironment(CLI::App& app, std::vector<std::string>& words) {
  std::vector<std::string> variables, added;
  // A private server belongs to its parent, and must not take another server's directory or port.
  if (IsGiven(words, "--private")) return variables;
  for (const CLI::Option* option : app.get_options()) {
    const std::string& name = option->get_lnames()[0];
    if (name == "help" || name == "version" || name == "private") continue;
    const std::string variable =
        "TAUT_" + absl::AsciiStrToUpper(absl::StrReplaceAll(name, {{"-", "_"}}));
    const char* value = std::getenv(variable.c_str());
    if (value == nullptr || *value == '\0' || IsGiven(words, "--" + name)) continue;
    variables.push_back(variable);
    std::vector<std::string> values = {value};
    if (option->get_expected_max() > 1) values = absl::StrSplit(value, ',', absl::SkipEmpty());
    for (const std::string& each : values) added.push_back(absl::StrCat("--", name, "=", each));
  }
  // First, where none can pass for the value of an argument that lacks one.
  words.insert(words.begin(), added.begin(), added.end());
  return variables;
}

}  // namespace

std::optional<int> ParseFlags(int argc, char** argv, Flags& flags) {
  flags.threads = scheduler::Scheduler::DefaultThreads();
  flags.simd = SimdLevelName(SupportedSimdLevels().back());
  CLI::App app("Serves worlds of rigid bodies over gRPC, until SIGTERM or SIGINT.", "tautd");
  app.set_version_flag("--version", TAUT_RELEASE);
  app.footer(
      "Each flag but --private is also a variable: --max-worlds is TAUT_MAX_WORLDS. Commas part "
      "a variable's list.");
  AddAccess(app, flags);
  AddWorlds(app, flags);
  AddOperation(app, flags);
  AddLimits(app, flags);

  std::vector<std::string> words(argv + 1, argv + argc);
  const std::vector<std::string> variables = AddEnvironment(app, words);
  try {
    // CLI11 would take the next argument, be it another flag, for the missing value.
    for (const std::string& word : words) {
      if (word.starts_with("--") && word.find('=') == word.size() - 1) {
        throw CLI::ValidationError(word.substr(0, word.size() - 1), "it is empty");
      }
    }
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
    if (flags.salvage && flags.data_dir.empty())
      throw CLI::RequiresError("--salvage", "--data-dir");
  } catch (const CLI::ParseError& error) {
    if (app.exit(error) == 0) return EXIT_SUCCESS;
    if (!variables.empty()) {
      std::cerr << "The environment gave " << absl::StrJoin(variables, ", ") << ".\n";
    }
    return kUsageError;
  }
  if (flags.is_private && app.count("--log-level") == 0) flags.log_level = logging::Level::kWarn;
  return std::nullopt;
}

}  // namespace taut::tautd
