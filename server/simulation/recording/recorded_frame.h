#ifndef TAUT_SERVER_SIMULATION_RECORDING_RECORDED_FRAME_H_
#define TAUT_SERVER_SIMULATION_RECORDING_RECORDED_FRAME_H_

#include <map>
#include <string>

#include "absl/status/status.h"
#include "taut/body.h"
#include "taut/store/v1/recording.pb.h"
#include "taut/world.h"

namespace taut::recording {

// One frame of a recording: the bodies and shapes as recorded, with no simulation.
struct RecordedFrame {
  struct Body {
    v1::Body definition;  // without its pose and velocities
    BodyState state;
  };

  v1::Version version;
  double tick_rate = 0;
  std::map<ShapeId, std::string> shapes;  // each one's key
  std::map<BodyId, Body> bodies;
};

// Without its mass properties, which only a simulation has.
v1::BodyInfo InfoOf(const RecordedFrame::Body& body);

// Refuses a view that is malformed, or that shows more than a world can hold.
absl::Status Update(RecordedFrame& frame, const store::v1::RecordedView& view);

// Describes the difference in the body of lowest id that differs. Empty if none does.
std::string FirstDifference(const RecordedFrame& recorded, const World& replayed);
// The same for one body.
std::string Difference(const RecordedFrame& recorded, const World& replayed, BodyId id);

}  // namespace taut::recording

#endif  // TAUT_SERVER_SIMULATION_RECORDING_RECORDED_FRAME_H_
