#ifndef TAUT_CLIENT_CLI_RECORDED_TICKS_H_
#define TAUT_CLIENT_CLI_RECORDED_TICKS_H_

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "server/simulation/recording/player.h"

namespace taut::cli {

// A recording's ticks in their final form. If it has corrections or rewinds, and this program can
// verify it, it is simulated again with all input on time and without what was rewound. Any other
// is taken as it was recorded.
class RecordedTicks {
 public:
  explicit RecordedTicks(recording::Reader& reader) : reader_(reader) {}

  // Goes to the first frame.
  absl::Status Open();
  // False at the end.
  absl::StatusOr<bool> Next();

  v1::Version version() const { return version_; }
  std::vector<BodyState> Bodies();  // in order of id
  std::string NameOf(BodyId id);
  // The commands that ran just before this tick, in order, and the batches that were refused.
  const std::vector<std::string>& inputs() const { return inputs_; }

 private:
  using Change = simulation::JournalEntry;
  using Stamp = std::tuple<uint64_t, std::string, uint64_t>;  // tick, source and sequence

  absl::StatusOr<bool> NeedsSettling();
  absl::StatusOr<bool> Settle();
  bool NextSettled();
  void Apply(const Change& change);
  void NoteInputs(const Change& change);

  recording::Reader& reader_;
  std::optional<recording::Player> player_;
  v1::Version version_;
  std::vector<std::string> inputs_;
  std::map<Stamp, std::vector<std::string>> waiting_;

  // Only if it is simulated again.
  std::optional<simulation::Simulation> settled_;
  std::deque<Change> changes_;
  std::multimap<uint64_t, Change> stamped_;  // by the tick that they are for
};

}  // namespace taut::cli

#endif  // TAUT_CLIENT_CLI_RECORDED_TICKS_H_
