#ifndef TAUT_TESTS_TRANSFER_TRANSFER_FIXTURE_H_
#define TAUT_TESTS_TRANSFER_TRANSFER_FIXTURE_H_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "tests/e2e/server_fixture.h"

namespace taut::test {

// Its world "w" has a history.
class TransferFixture : public ServerFixture {
 protected:
  void SetUp() override { Must(client_.CreateWorld("w", SmallScene(), v1::CLOCK_MANUAL, 30)); }

  uint64_t Step(uint32_t ticks, const std::string& world = "w") {
    return Must(client_.Step(world, ticks)).version().hash();
  }

  void ApplyAt(uint64_t tick, const std::string& command, const std::string& world = "w") {
    v1::Batch batch = BatchOf({command});
    batch.set_tick(tick);
    batch.set_source("ann");
    batch.set_sequence(tick);
    Must(client_.Apply(world, batch));
  }

  std::string Path(const std::string& name) const { return scratch_.path() / name; }

  // The `taut` command, for this server.
  std::vector<std::string> Words(std::vector<std::string> words) const {
    words.insert(words.begin(), kTaut);
    words.insert(words.end(), {"--server", server_.address()});
    return words;
  }
  Exit Taut(std::vector<std::string> words) const { return RunToEnd(Words(std::move(words))); }

  ScratchDirectory scratch_;
};

// The status, and some of what was printed to either stream.
MATCHER_P2(Exits, status, text, "") {
  *result_listener << "status " << arg.status << ": " << arg.out << arg.err;
  return arg.status == status && (arg.out + arg.err).find(text) != std::string::npos;
}

}  // namespace taut::test

#endif  // TAUT_TESTS_TRANSFER_TRANSFER_FIXTURE_H_
