// From the words and numbers of a JSON file to a message's fields. Errors name no field.
#ifndef TAUT_SERVER_SCENE_FILE_FIELDS_H_
#define TAUT_SERVER_SCENE_FILE_FIELDS_H_

#include <cstdint>
#include <string>
#include <variant>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "google/protobuf/message.h"

namespace taut::scene_file {

using JsonScalar = std::variant<bool, int64_t, uint64_t, double, std::string>;

// In snake, camel or any other case.
absl::StatusOr<const google::protobuf::FieldDescriptor*> FindField(
    const google::protobuf::Descriptor& type, const std::string& name);

// Sets the field, or adds to it if it is a list. Refuses a value that it cannot hold.
absl::Status Store(const JsonScalar& value, const google::protobuf::FieldDescriptor& field,
                   google::protobuf::Message& message);

}  // namespace taut::scene_file

#endif  // TAUT_SERVER_SCENE_FILE_FIELDS_H_
