#include "server/rpc/reflection.h"

#include <algorithm>
#include <vector>

#include "absl/status/status.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/descriptor.pb.h"

namespace taut::rpc {
namespace {

using google::protobuf::FileDescriptor;

void Fail(absl::StatusCode code, const char* message, ReflectionResponse& response) {
  response.mutable_error_response()->set_error_code(static_cast<int>(code));
  response.mutable_error_response()->set_error_message(message);
}

// The file first, and then all that it imports.
void Describe(const FileDescriptor* file, ReflectionResponse& response) {
  if (file == nullptr) return Fail(absl::StatusCode::kNotFound, "no file has that", response);
  std::vector<const FileDescriptor*> files = {file};
  for (size_t next = 0; next < files.size(); ++next) {
    google::protobuf::FileDescriptorProto description;
    files[next]->CopyTo(&description);
    files[next]->CopyJsonNameTo(&description);
    response.mutable_file_descriptor_response()->add_file_descriptor_proto(
        description.SerializeAsString());
    for (int i = 0; i < files[next]->dependency_count(); ++i) {
      const FileDescriptor* imported = files[next]->dependency(i);
      if (std::ranges::find(files, imported) == files.end()) files.push_back(imported);
    }
  }
}

}  // namespace

ReflectionResponse Reflect(const ReflectionRequest& request) {
  const auto& pool = *google::protobuf::DescriptorPool::generated_pool();
  ReflectionResponse response;
  response.set_valid_host(request.host());
  *response.mutable_original_request() = request;
  switch (request.message_request_case()) {
    case ReflectionRequest::kListServices:
      for (const char* name : {"grpc.health.v1.Health", "grpc.reflection.v1.ServerReflection",
                               "taut.v1.WorldService"}) {
        response.mutable_list_services_response()->add_service()->set_name(name);
      }
      break;
    case ReflectionRequest::kFileByFilename:
      Describe(pool.FindFileByName(request.file_by_filename()), response);
      break;
    case ReflectionRequest::kFileContainingSymbol:
      Describe(pool.FindFileContainingSymbol(request.file_containing_symbol()), response);
      break;
    case ReflectionRequest::kAllExtensionNumbersOfType:
      response.mutable_all_extension_numbers_response()->set_base_type_name(
          request.all_extension_numbers_of_type());
      break;
    case ReflectionRequest::kFileContainingExtension:
      Fail(absl::StatusCode::kNotFound, "the API has no extensions", response);
      break;
    case ReflectionRequest::MESSAGE_REQUEST_NOT_SET:
      Fail(absl::StatusCode::kInvalidArgument, "the request asks for nothing", response);
      break;
  }
  return response;
}

}  // namespace taut::rpc
