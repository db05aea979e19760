#ifndef TAUT_TESTS_STORAGE_FIXTURE_H_
#define TAUT_TESTS_STORAGE_FIXTURE_H_

#include <csignal>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "server/storage/database.h"
#include "tests/e2e/server_fixture.h"

namespace taut::test {

// All of a version but its epoch.
inline auto WithoutEpoch(const v1::Version& version) {
  return std::tuple(version.revision(), version.tick(), version.hash());
}

// A real tautd that a test stops, kills and starts again on one data directory.
class StorageTest : public testing::Test {
 protected:
  using Names = std::set<std::string>;

  // Returns once every world is recovered.
  void Start(const std::vector<std::string>& flags = {}) {
    Listen(flags);
    Must(client_.Call(v1::ListWorldsRequest()));
  }

  // `words` go before the program's name.
  void Listen(const std::vector<std::string>& flags = {}, std::vector<std::string> words = {}) {
    words.insert(words.end(),
                 {kTautd, "--listen", "127.0.0.1:0", "--threads", "2", "--data-dir", data_});
    words.insert(words.end(), flags.begin(), flags.end());
    server_.emplace(words);
    address_ = server_->ReadAddress();
    client_ = Connect(address_);
  }

  // These two return the server's log.
  std::string Stop(int status = 0) {
    client_ = client::Client();  // hangs up, so that the server need not wait for it
    server_->Signal(SIGTERM);
    const Exit exit = server_->Wait();
    EXPECT_EQ(exit.status, status) << exit.err;
    return exit.err;
  }
  // A thread of its own writes the log, so a line that the test wants must be waited for.
  std::string Kill(const std::string& once_logged = "") {
    server_->AwaitError(once_logged);
    server_->Signal(SIGKILL);
    return server_->Wait().err;
  }

  template <typename Request>
  auto Call(const std::string& text) {
    return client_.Call(Parse<Request>(text));
  }
  v1::World World(const std::string& name = "w") { return Must(client_.GetWorld(name)); }

  Names Files() const {
    Names names;
    for (const auto& file : std::filesystem::directory_iterator(data_)) {
      names.insert(file.path().filename());
    }
    return names;
  }

  // Runs one statement while no server has the file.
  uint64_t Sql(const char* sql, const std::string& file = "w.world") const {
    return Must(Must(storage::Database::Open(data_ / file, /*create=*/false)).Number(sql));
  }

  ScratchDirectory scratch_;
  const std::filesystem::path data_ = scratch_.path() / "data";
  std::optional<Process> server_;
  std::string address_;
  client::Client client_;
};

}  // namespace taut::test

#endif  // TAUT_TESTS_STORAGE_FIXTURE_H_
