#ifndef TAUT_TESTS_E2E_SERVER_FIXTURE_H_
#define TAUT_TESTS_E2E_SERVER_FIXTURE_H_

#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "taut/client/client.h"
#include "taut/client/private_server.h"
#include "tests/e2e/process.h"
#include "tests/support/messages.h"
#include "tests/support/waiting.h"

namespace taut::test {

inline client::Client Connect(const std::string& address) {
  return client::Client(address).WithTimeout(absl::FromChrono(kPatience));
}

inline int64_t MemoryKib(pid_t process, const std::string& label = "VmRSS:") {
  const std::string status = ReadFile(absl::StrCat("/proc/", process, "/status"));
  return std::stoll(status.substr(status.find(label) + label.size()));
}

// A real tautd with one manual world, "w", made from SmallScene. It must still be alive, and stop
// cleanly, when the test ends.
class ServerFixture : public testing::Test {
 protected:
  void SetUp() override { Must(client_.CreateWorld("w", SmallScene())); }
  void TearDown() override {
    client_ = Connect(server_.address());  // hangs up, so that the server need not wait for it
    EXPECT_EQ(server_.Stop(), absl::OkStatus());
  }

  template <typename Request>
  auto Call(const std::string& text) {
    return client_.Call(Parse<Request>(text));
  }

  absl::StatusOr<v1::BatchResult> Apply(const std::string& command) {
    return client_.Apply("w", BatchOf({command}));
  }

  v1::Version Version(const std::string& world = "w") {
    return Must(client_.GetWorld(world)).version();
  }

  std::string ServerProcFile(const std::string& name) const {
    return ReadFile(absl::StrCat("/proc/", server_.pid(), "/", name));
  }

  int64_t ServerMemoryKib() const { return MemoryKib(server_.pid()); }

  client::PrivateServer server_ = Must(client::PrivateServer::Start({.threads = 2}));
  client::Client client_ = Connect(server_.address());
};

}  // namespace taut::test

#endif  // TAUT_TESTS_E2E_SERVER_FIXTURE_H_
