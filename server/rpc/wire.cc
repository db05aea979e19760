#include "server/rpc/wire.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "google/rpc/error_details.pb.h"
#include "google/rpc/status.pb.h"
#include "grpcpp/impl/codegen/proto_utils.h"
#include "server/simulation/errors.h"

namespace taut::rpc {

using Codec = grpc::SerializationTraits<google::protobuf::Message>;

grpc::Status ToGrpc(const absl::Status& status) {
  if (status.ok()) return grpc::Status::OK;
  const std::string message(status.message());
  const std::string field(simulation::FieldOf(status));
  google::rpc::Status details;
  details.set_code(status.raw_code());
  details.set_message(message);

  google::rpc::ErrorInfo info;
  info.set_reason(absl::StatusCodeToString(status.code()));
  info.set_domain("taut");
  if (!field.empty()) (*info.mutable_metadata())["field"] = field;
  details.add_details()->PackFrom(info);
  if (!field.empty()) {
    google::rpc::BadRequest bad_request;
    auto& violation = *bad_request.add_field_violations();
    violation.set_field(field);
    violation.set_description(message.substr(field.size() + 2));
    details.add_details()->PackFrom(bad_request);
  }
  return {static_cast<grpc::StatusCode>(status.code()), message, details.SerializeAsString()};
}

absl::Status Parse(grpc::ByteBuffer bytes, google::protobuf::Message& request) {
  if (Codec::Deserialize(&bytes, &request).ok()) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("the request is not a valid ",
                                                 request.GetDescriptor()->full_name(),
                                                 ", or has a string that is not UTF-8"));
}

absl::Status Serialize(const google::protobuf::Message& response, grpc::ByteBuffer& bytes) {
  bytes.Clear();
  bool owned = false;
  if (Codec::Serialize(response, &bytes, &owned).ok()) return absl::OkStatus();
  return absl::InternalError("the reply could not be serialised");
}

}  // namespace taut::rpc
