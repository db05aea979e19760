// From the solver's values to the API's messages. Decoding a result gives the same bits back.
#ifndef TAUT_SERVER_SIMULATION_CODEC_ENCODE_H_
#define TAUT_SERVER_SIMULATION_CODEC_ENCODE_H_

#include "absl/status/status.h"
#include "taut/body.h"
#include "taut/constraint.h"
#include "taut/group.h"
#include "taut/raised_rig.h"
#include "taut/step.h"
#include "taut/v1/batch.pb.h"
#include "taut/v1/body.pb.h"
#include "taut/v1/changes.pb.h"
#include "taut/v1/constraint.pb.h"
#include "taut/v1/group.pb.h"
#include "taut/v1/settings.pb.h"

namespace taut::simulation {

// What would create the body as it is now.
BodyDef DefinitionOf(const BodyInfo& info);

// Without a pose or velocities.
v1::Body Encode(BodyId id, const BodyProperties& properties);
v1::BodyInfo Encode(const BodyInfo& info);
v1::CharacterState Encode(const CharacterState& state);
v1::VehicleState Encode(const VehicleState& state);
v1::Constraint Encode(const ConstraintDef& def);
v1::ConstraintState Encode(const ConstraintState& state);
v1::Group Encode(const GroupDef& def);
v1::GroupState Encode(const GroupState& state);
v1::RaisedRig Encode(const RaisedRig& rig);
v1::WorldSettings Encode(const WorldSettings& settings);
v1::Activity Encode(Activity activity);
v1::Event Encode(const Event& event);

v1::Error Encode(const absl::Status& status);

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_CODEC_ENCODE_H_
