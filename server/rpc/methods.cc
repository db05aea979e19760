#include "server/rpc/methods.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "server/rpc/method_streams.h"
#include "server/rpc/step_stream.h"
#include "server/rpc/watch_stream.h"

namespace taut::rpc {
namespace {

using access::Role;

template <typename Kind>
std::shared_ptr<Stream> New(host::Host& host) {
  return std::make_shared<Kind>(host);
}

void SetQuotas(const std::string& method, MethodPolicy& policy) {
  using enum TokenQuotas::Pool;
  if (method == "SaveWorld" || method == "ExportScene" || method == "ForkWorld") {
    policy.slots = kTransfers;
  } else if (method == "LoadWorld") {
    policy.slots = kTransfers;
    policy.bytes = kLoadBytes;
  } else if (method == "RecordWorld") {
    policy.slots = kRecordings;
  } else if (method == "UploadShape") {
    policy.bytes = kUploadBytes;
  } else if (method == "CreateWorld") {
    policy.bytes = kSceneBytes;
  } else if (method == "WatchWorld") {
    policy.slots = kWatches;
  } else if (method == "StepStream") {
    policy.slots = kStepStreams;
  } else if (!policy.world.empty() && method != "GetWorld" && method != "DeleteWorld") {
    policy.slots = kRequests;  // it waits in the world's queue
    policy.bytes = kRequestBytes;
  }
  policy.ends_when_idle =
      policy.slots == kTransfers || policy.slots == kRecordings || policy.bytes == kUploadBytes;
}

Method OfWorlds(const std::string& name, decltype(Method::serve) serve, Role role,
                const char* event = nullptr) {
  const auto& service = *v1::GetServerRequest::descriptor()->file()->service(0);
  const google::protobuf::Descriptor* request = service.FindMethodByName(name)->input_type();
  MethodPolicy policy{
      .role = role, .event = event, .lists_worlds = request == v1::ListWorldsRequest::descriptor()};
  if (request == v1::StepStreamRequest::descriptor()) {
    policy.world.push_back(request->FindFieldByName("step"));
    request = v1::StepRequest::descriptor();
  }
  if (const auto* world = request->FindFieldByName("world")) policy.world.push_back(world);
  SetQuotas(name, policy);
  return {name, absl::StrCat("/", service.full_name(), "/", name), std::move(policy), serve};
}

// The two versions differ only in their names.
Method OfReflection(absl::string_view version) {
  return {"ServerReflectionInfo",
          absl::StrCat("/grpc.reflection.", version, ".ServerReflection/ServerReflectionInfo"),
          {.role = Role::kRead},
          New<ReflectionStream>};
}

}  // namespace

std::vector<Method> ListMethods() {
  using enum Role;
  using ShapeUpload = Upload<&host::Host::cooker, shapes::Cooker::Upload, v1::UploadShapeRequest,
                             v1::UploadShapeResponse>;
  using WorldUpload = Upload<&host::Host::transfers, transfer::Transfers::Load,
                             v1::LoadWorldRequest, v1::LoadWorldResponse>;
#define TAUT_UNARY(Name) #Name, New < Unary < v1::Name##Request, v1::Name##Response>>
  return {
      OfWorlds(TAUT_UNARY(GetServer), kRead),
      OfWorlds(TAUT_UNARY(CreateWorld), kAdmin, "world_created"),
      OfWorlds(TAUT_UNARY(GetWorld), kRead),
      OfWorlds(TAUT_UNARY(ListWorlds), kRead),
      OfWorlds(TAUT_UNARY(UpdateWorld), kWrite),  // the interceptor asks more for some fields
      OfWorlds(TAUT_UNARY(DeleteWorld), kAdmin, "world_deleted"),
      OfWorlds("SaveWorld", New<Download<v1::SaveWorldRequest>>, kRead),
      OfWorlds("LoadWorld", New<WorldUpload>, kAdmin, "world_loaded"),
      OfWorlds(TAUT_UNARY(ForkWorld), kRead, "world_forked"),  // and kAdmin on the copy
      OfWorlds("ExportScene", New<Download<v1::ExportSceneRequest>>, kRead),
      OfWorlds("RecordWorld", New<Download<v1::RecordWorldRequest>>, kRead),
      OfWorlds(TAUT_UNARY(Step), kWrite),
      OfWorlds("StepStream", NewStepStream, kWrite),
      OfWorlds("WatchWorld", NewWatchStream, kRead),
      OfWorlds(TAUT_UNARY(Query), kRead),
      OfWorlds(TAUT_UNARY(Draw), kRead),
      OfWorlds("UploadShape", New<ShapeUpload>, kWrite),
      OfWorlds(TAUT_UNARY(GetUpload), kRead),
      OfWorlds(TAUT_UNARY(GetShape), kRead),
      OfWorlds(TAUT_UNARY(ListShapes), kRead),
      OfWorlds(TAUT_UNARY(GetBody), kRead),
      OfWorlds(TAUT_UNARY(ListBodies), kRead),
      OfWorlds(TAUT_UNARY(GetConstraint), kRead),
      OfWorlds(TAUT_UNARY(ListConstraints), kRead),
      OfWorlds(TAUT_UNARY(GetGroup), kRead),
      OfWorlds(TAUT_UNARY(ListGroups), kRead),
      OfWorlds(TAUT_UNARY(ListRaisedRigs), kRead),
      OfWorlds(TAUT_UNARY(ListIgnoredPairs), kRead),
      OfWorlds(TAUT_UNARY(ListPrefabs), kRead),
      OfWorlds(TAUT_UNARY(ListInstances), kRead),
      OfWorlds(TAUT_UNARY(ListSources), kRead),
      OfReflection("v1"),
      OfReflection("v1alpha"),
  };
#undef TAUT_UNARY
}

}  // namespace taut::rpc
