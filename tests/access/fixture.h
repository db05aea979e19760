#ifndef TAUT_TESTS_ACCESS_FIXTURE_H_
#define TAUT_TESTS_ACCESS_FIXTURE_H_

#include <csignal>
#include <filesystem>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/e2e/server_fixture.h"

namespace taut::test {

using Words = std::vector<std::string>;

inline Words operator+(Words a, const Words& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

// In every token, so that one search of a log finds any of them.
inline constexpr char kSecret[] = "0123456789abcdef0123456789abcdef";

inline std::string TokenOf(const std::string& name) { return absl::StrCat(kSecret, "-", name); }

inline std::string TokenLine(const std::string& name, const std::string& grants) {
  return absl::StrCat(name, " ", TokenOf(name), " ", grants, "\n");
}

// A real tautd on loopback, which each test starts with flags of its own.
class DaemonTest : public testing::Test {
 protected:
  struct HttpReply {
    int code = 0;  // 0 if none came
    std::string body;
  };

  void TearDown() override {
    if (server_) Stop();
  }

  void Start(const Words& flags = {}, const Words& variables = {}) {
    server_.emplace(Words{"env"} + variables +
                    Words{kTautd, "--listen", "127.0.0.1:0", "--metrics-listen", "127.0.0.1:0"} +
                    flags);
    address_ = server_->ReadAddress();
    metrics_ = server_->ReadLine().substr(std::string("metrics on ").size());
  }

  // Returns the log.
  std::string Stop() {
    server_->Signal(SIGTERM);
    return WaitForEnd();
  }

  std::string WaitForEnd() {
    const Exit exit = server_->Wait();
    server_.reset();
    EXPECT_EQ(exit.status, 0) << exit.err;
    EXPECT_THAT(exit.out + exit.err, testing::Not(testing::HasSubstr(kSecret)));
    return exit.err;
  }

  static void ExpectNoStart(const Words& flags, int status, const std::string& message) {
    const Exit exit = RunToEnd(Words{kTautd, "--listen", "127.0.0.1:0"} + flags);
    EXPECT_EQ(exit.status, status) << message;
    EXPECT_THAT(exit.err, testing::HasSubstr(message));
    EXPECT_THAT(exit.err, testing::Not(testing::HasSubstr(kSecret)));
    EXPECT_EQ(exit.out, "");
  }

  client::Client With(const client::Credentials& credentials) const {
    return Must(client::Client::Connect(address_, credentials))
        .WithTimeout(absl::FromChrono(kPatience));
  }
  client::Client As(const std::string& name) const { return With({.token = TokenOf(name)}); }

  std::string PathOf(const std::string& name) const { return scratch_.path() / name; }

  // In one step, as an operator should.
  std::string Replace(const std::string& name, const std::string& text) const {
    std::filesystem::rename(scratch_.Write("next", text), PathOf(name));
    return PathOf(name);
  }

  HttpReply Get(const std::string& path, const Words& options = {},
                const std::string& scheme = "http") const {
    const Exit exit = RunToEnd(Words{"curl", "--silent", "--noproxy", "*", "--write-out",
                                     "%{http_code}", absl::StrCat(scheme, "://", metrics_, path)} +
                               options);
    const size_t end = exit.out.size() - 3;
    return {std::stoi(exit.out.substr(end)), exit.out.substr(0, end)};
  }

  // NaN if the page has no such series.
  static double ValueIn(const std::string& page, const std::string& series) {
    const size_t start = page.find("\n" + series + " ");
    if (start == std::string::npos) return std::numeric_limits<double>::quiet_NaN();
    return std::stod(page.substr(start + series.size() + 2));
  }

  double Metric(const std::string& series, const Words& options = {}) const {
    return ValueIn(Get("/metrics", options).body, series);
  }

  ScratchDirectory scratch_;
  std::optional<Process> server_;
  std::string address_, metrics_;
};

}  // namespace taut::test

#endif  // TAUT_TESTS_ACCESS_FIXTURE_H_
