#ifndef TAUT_SERVER_SIMULATION_PREDICTION_SMOOTHER_H_
#define TAUT_SERVER_SIMULATION_PREDICTION_SMOOTHER_H_

#include <vector>

#include "taut/body.h"

namespace taut::prediction {

// Hides corrections: a body is drawn at an offset from its predicted pose, which a correction adds
// to and each tick shrinks. So motion that was predicted right is drawn with no delay.
class Smoother {
 public:
  Smoother(float seconds, float snap_distance) : seconds_(seconds), snap_distance_(snap_distance) {}

  // Both take every body, by id: the first for the same tick as before, and the second for the
  // next.
  void Correct(const std::vector<BodyState>& states);
  void Advance(const std::vector<BodyState>& states, float tick_seconds);

  // `fraction` of the way through the latest tick.
  std::vector<BodyState> Bodies(float fraction) const;

 private:
  struct Track {
    BodyState Drawn() const;

    BodyState state;
    Vec3 shift, turn;  // the offset; the second is a rotation vector
    BodyState before;  // as it was drawn at the tick before
  };

  // carry(old, track) sets what a body's new track takes over.
  void Replace(const std::vector<BodyState>& states, auto carry);

  float seconds_, snap_distance_;
  std::vector<Track> tracks_;  // by id
};

}  // namespace taut::prediction

#endif  // TAUT_SERVER_SIMULATION_PREDICTION_SMOOTHER_H_
