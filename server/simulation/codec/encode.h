// From the solver's values to the API's messages. Decoding a result gives the same bits back.
#ifndef TAUT_SERVER_SIMULATION_CODEC_ENCODE_H_
#define TAUT_SERVER_SIMULATION_CODEC_ENCODE_H_

#include <span>

#include "absl/status/status.h"
#include "server/simulation/changes/report.h"
#include "taut/body.h"
#include "taut/constraint.h"
#include "taut/group.h"
#include "taut/step.h"
#include "taut/v1/batch.pb.h"
#include "taut/v1/body.pb.h"
#include "taut/v1/changes.pb.h"
#include "taut/v1/constraint.pb.h"
#include "taut/v1/group.pb.h"
#include "taut/v1/settings.pb.h"

namespace taut::simulation {

// Views of the lists that make a v1::Changes.
struct ChangeLists {
  std::span<const BodyState> bodies;
  std::span<const BodyId> removed_bodies;
  std::span<const ConstraintState> constraints;
  std::span<const ConstraintId> removed_constraints;
  std::span<const GroupState> groups;
  std::span<const GroupId> removed_groups;
  std::span<const CharacterState> characters;
  std::span<const Event> events;
  std::span<const DroppedBatch> dropped_batches;
  // If there is a `correction`, these three stand for its lists.
  std::span<const BodyId> corrected_bodies;
  std::span<const Event> retracted_events;
  std::span<const DroppedBatch> retracted_drops;
  const Correction* correction = nullptr;
};

ChangeLists ListsOf(const Report& report);

v1::Body Encode(BodyId id, const BodyProperties& properties);
v1::BodyInfo Encode(const BodyInfo& info);
v1::CharacterState Encode(const CharacterState& state);
v1::Constraint Encode(const ConstraintDef& def);
v1::ConstraintState Encode(const ConstraintState& state);
v1::Group Encode(const GroupDef& def);
v1::GroupState Encode(const GroupState& state);
v1::WorldSettings Encode(const WorldSettings& settings);
v1::Activity Encode(Activity activity);
v1::Event Encode(const Event& event);
v1::Changes Encode(const ChangeLists& lists);
v1::Error Encode(const absl::Status& refusal);

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_CODEC_ENCODE_H_
