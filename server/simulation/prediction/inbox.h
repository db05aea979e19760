#ifndef TAUT_SERVER_SIMULATION_PREDICTION_INBOX_H_
#define TAUT_SERVER_SIMULATION_PREDICTION_INBOX_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "taut/store/v1/packet.pb.h"
#include "taut/types.h"

namespace taut::prediction {

// Puts a predictor's packets in order, and decides what to ask the world for. Feedback may be lost
// too, so it asks again every few packets until it has its answer.
class Inbox {
 public:
  using Apply = absl::FunctionRef<absl::Status(const store::v1::Packet&)>;

  // Passes on each packet that is now next. After one fails, it waits for a whole state.
  absl::Status Receive(absl::string_view bytes, Apply apply);
  void AskForRestart();
  // As the packet with that number showed them.
  void SetDesynced(uint32_t number, std::vector<BodyId> bodies);
  // Without the contents of shapes.
  std::optional<store::v1::Feedback> TakeFeedback();

 private:
  struct Waiting {
    store::v1::Packet packet;
    size_t bytes = 0;
  };

  absl::Status Pass(const store::v1::Packet& packet, Apply apply);
  bool IsTooFarBehind() const;

  uint32_t applied_ = 0, seen_ = 0;  // numbers
  std::map<uint32_t, Waiting> waiting_;
  bool wants_restart_ = false;
  int quiet_packets_ = 0;  // that must come before it asks again for those, or for a restart
  uint32_t desync_number_ = 0;
  std::vector<BodyId> desynced_;
};

}  // namespace taut::prediction

#endif  // TAUT_SERVER_SIMULATION_PREDICTION_INBOX_H_
