#ifndef TAUT_SERVER_SIMULATION_CODEC_KNOWN_FIELDS_H_
#define TAUT_SERVER_SIMULATION_CODEC_KNOWN_FIELDS_H_

#include <initializer_list>

#include "absl/status/status.h"
#include "google/protobuf/message.h"

namespace taut::simulation {

// Refuses a field or an enum number, at any depth, that this build does not know: a newer client
// asked for something that would otherwise be ignored. It does not look inside messages of the
// types in `checked_later`.
absl::Status CheckKnownFields(
    const google::protobuf::Message& message,
    std::initializer_list<const google::protobuf::Descriptor*> checked_later = {});

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_CODEC_KNOWN_FIELDS_H_
