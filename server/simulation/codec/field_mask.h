#ifndef TAUT_SERVER_SIMULATION_CODEC_FIELD_MASK_H_
#define TAUT_SERVER_SIMULATION_CODEC_FIELD_MASK_H_

#include "absl/status/status.h"
#include "google/protobuf/field_mask.pb.h"
#include "google/protobuf/message.h"
#include "taut/v1/settings.pb.h"

namespace taut::simulation {

// Copies the fields that `mask` names from `patch` to `target`, which have the same type. With an
// empty mask it copies those that `patch` has. Errors name "update_mask.paths[i]".
//
// Protobuf's FieldMaskUtil does not serve: it merges one vector into another, component by
// component, and it passes over a path that it does not know.
absl::Status ApplyMask(const google::protobuf::Message& patch,
                       const google::protobuf::FieldMask& mask, google::protobuf::Message& target);

// If a mask has just given `settings` a preset, this clears the fields that presets set, whose old
// values would override it, and returns true. Applying the mask again brings back any that it
// gives.
bool ClearPresetFields(v1::WorldSettings& settings);

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_CODEC_FIELD_MASK_H_
