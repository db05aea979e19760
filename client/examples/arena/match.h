// The rules of the game. Each tick is one request and its reply.
#ifndef TAUT_CLIENT_EXAMPLES_ARENA_MATCH_H_
#define TAUT_CLIENT_EXAMPLES_ARENA_MATCH_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "client/examples/arena/player.h"
#include "taut/importer/report.h"

namespace arena {

class Match {
 public:
  Match(int players, const taut::importer::Report& level);

  taut::v1::StepRequest NextRequest();
  absl::Status Observe(const taut::v1::StepResponse& reply);

  // How often each thing has happened.
  std::map<std::string, int> Tally() const;

 private:
  Player* PlayerTagged(uint64_t tag);
  const Player* NearestEnemy(const Player& shooter) const;
  void MoveLift(taut::v1::Batch& batch) const;
  void ObserveBodies(const taut::v1::Changes& changes);
  void ObserveEvent(const taut::v1::Event& event);
  void ObserveShot(const Vector& direction, const taut::v1::Answer& answer);

  std::vector<Player> players_;
  std::map<uint32_t, std::string> material_names_;
  int tick_ = 0;
  std::vector<Vector> shots_;  // the direction of each query in flight
  std::map<std::string, int> tally_;
};

}  // namespace arena

#endif  // TAUT_CLIENT_EXAMPLES_ARENA_MATCH_H_
