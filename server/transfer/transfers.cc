#include "server/transfer/transfers.h"

#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "oneapi/tbb/task_arena.h"
#include "server/simulation/save/export.h"
#include "server/simulation/save/save_file.h"
#include "server/transfer/recorder.h"
#include "server/worlds/epoch.h"
#include "server/worlds/hosted_world.h"

namespace taut::transfer {

using simulation::SaveContents;
using simulation::Simulation;
using When = worlds::HostedWorld::When;

namespace {

// While a save is decoded: its bytes, their messages, and the world.
constexpr size_t kMemoryPerSavedByte = 8;
// While a save is encoded: a copy of the world, its messages, and their bytes.
constexpr size_t kMemoryPerEncodedByte = 6;

absl::Status SendSave(const SaveContents& contents, const v1::Version& version,
                      Download& download) {
  const absl::StatusOr<std::string> save = save::Encode(contents);
  TAUT_RETURN_IF_ERROR(save.status());
  v1::SaveWorldResponse part;
  *part.mutable_version() = version;
  for (size_t sent = 0; sent < save->size(); sent += kTransferPartBytes) {
    part.set_data(save->substr(sent, kTransferPartBytes));
    TAUT_RETURN_IF_ERROR(download.Add(part));
    part.clear_version();
  }
  // Encoding is never refused for memory, so unread saves must leave room for the next one.
  return download.Flush(kMemoryPerEncodedByte * save->size());
}

// Every field of a scene is a message or a list of them.
absl::Status SendScene(const v1::Scene& scene, const v1::Version& version, Download& download) {
  const google::protobuf::Reflection& reflection = *v1::Scene::GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(scene, &fields);
  v1::ExportSceneResponse response;
  *response.mutable_version() = version;
  size_t bytes = 0;
  for (const google::protobuf::FieldDescriptor* field : fields) {
    if (!field->is_repeated()) {
      reflection.MutableMessage(response.mutable_part(), field)
          ->CopyFrom(reflection.GetMessage(scene, field));
      continue;
    }
    for (int i = 0; i < reflection.FieldSize(scene, field); ++i) {
      const google::protobuf::Message& item = reflection.GetRepeatedMessage(scene, field, i);
      const size_t size = item.ByteSizeLong();
      if (bytes > 0 && bytes + size > kTransferPartBytes) {
        TAUT_RETURN_IF_ERROR(download.Send(response));
        response.Clear();
        bytes = 0;
      }
      reflection.AddMessage(response.mutable_part(), field)->CopyFrom(item);
      bytes += size;
    }
  }
  return download.Send(response);
}

absl::Status CheckLaterPart(const v1::LoadWorldRequest& part) {
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  v1::LoadWorldRequest::GetReflection()->ListFields(part, &fields);
  for (const google::protobuf::FieldDescriptor* field : fields) {
    if (field->number() != v1::LoadWorldRequest::kDataFieldNumber) {
      return FieldError(field->name(), "is given in the first part alone");
    }
  }
  return absl::OkStatus();
}

}  // namespace

struct Transfers::Captured {
  simulation::DeferredSave image;
  v1::Version version;
};

Transfers::Transfers(const worlds::Services& services, worlds::Registry& registry,
                     shapes::Cooker& cooker, SimdLevel simd)
    : services_(services), registry_(registry), cooker_(cooker), simd_(simd) {
  // Not the recorder, which must keep up with the ticks.
  saver_.LowerPriority();
  opener_.LowerPriority();
}

void Transfers::Stop() {
  Close();
  saver_.Stop();
  opener_.Stop();
  recorder_.Stop();
}

absl::Status Transfers::CheckNotStopped(const std::stop_token& stop) const {
  if (closed_) return ShuttingDown();
  return stop.stop_requested() ? CallerGone() : absl::OkStatus();
}

// Replies on the world's task.
void Transfers::Capture(worlds::HostedWorld& world, bool history, bool even_if_held,
                        Call<Captured> call) {
  world.Submit(even_if_held ? When::kEvenIfHeld : When::kBetweenTicks, 0, std::move(call),
               [history](worlds::WorldRunner& runner, const Call<Captured>& admitted) {
                 admitted.reply(Captured{runner.Capture(history), runner.simulation().version()});
               });
}

template <typename Request>
Transfers::Started Transfers::StartDownload(const Request& request, bool history, Receiver receiver,
                                            Send send) {
  const auto world = registry_.Find(request);
  TAUT_RETURN_IF_ERROR(world.status());
  auto download = std::make_shared<Download>(calls_, bytes_, services_.memory, std::move(receiver));
  TAUT_RETURN_IF_ERROR(download->Admit());
  const auto encode = [this, download, send = std::move(send)](absl::StatusOr<Captured> captured) {
    if (!captured.ok()) return download->End(captured.status());
    saver_.RunSoon([this, download, send, captured = *std::move(captured)] {
      const absl::Status wanted = CheckNotStopped(download->stop());
      download->End(wanted.ok() ? send(captured, *download) : wanted);
    });
  };
  Capture(**world, history, /*even_if_held=*/std::is_same_v<Request, v1::SaveWorldRequest>,
          {encode, download->stop()});
  return download;
}

Transfers::Started Transfers::Start(const v1::SaveWorldRequest& request, Receiver receiver) {
  return StartDownload(request, request.history(), std::move(receiver),
                       [](const Captured& captured, Download& download) {
                         return SendSave(captured.image(), captured.version, download);
                       });
}

Transfers::Started Transfers::Start(const v1::ExportSceneRequest& request, Receiver receiver) {
  const auto send = [this](const Captured& captured, Download& download) {
    simulation::Uploads uploads;
    const v1::Scene scene = save::Export(captured.image().present, uploads);
    for (const auto& [key, shape] : uploads) TAUT_RETURN_IF_ERROR(cooker_.Offer(shape.value()));
    return SendScene(scene, captured.version, download);
  };
  return StartDownload(request, /*history=*/false, std::move(receiver), send);
}

Transfers::Started Transfers::Start(const v1::RecordWorldRequest& request, Receiver receiver) {
  const auto world = registry_.Find(request);
  TAUT_RETURN_IF_ERROR(world.status());
  auto download =
      std::make_shared<Download>(recordings_, bytes_, services_.memory, std::move(receiver));
  TAUT_RETURN_IF_ERROR(download->Admit());
  const auto reply = [download](const absl::StatusOr<std::monostate>& started) {
    if (!started.ok()) download->End(started.status());
  };
  (*world)->Submit(When::kBetweenTicks, 0, Call<std::monostate>{reply, download->stop()},
                   [this, download](worlds::WorldRunner& runner, const auto& admitted) {
                     runner.AddObserver(NewRecorder(download, recorder_, bytes_));
                     admitted.reply(std::monostate());
                   });
  return download;
}

absl::Status Transfers::Load::Add(v1::LoadWorldRequest part) {
  TAUT_RETURN_IF_ERROR(worlds::CheckRequest(part));
  TAUT_RETURN_IF_ERROR(transfers_.CheckNotStopped({}));
  if (claim_ == nullptr) {
    TAUT_RETURN_IF_ERROR(worlds::CheckHoldText(part.hold()));
    TAUT_RETURN_IF_ERROR(slot_.Add(1));
    auto claim = transfers_.registry_.Reserve({.name = part.world(), .replace = part.replace()});
    TAUT_RETURN_IF_ERROR(claim.status());
    claim_ = *std::move(claim);
    metadata_ = storage::MakeMetadata(part.clock(), part.lease_seconds(), part.hold());
  } else {
    TAUT_RETURN_IF_ERROR(CheckLaterPart(part));
  }
  TAUT_RETURN_IF_ERROR(
      CheckCount("data", data_.size() + part.data().size(), save::kMaxSaveBytes, "bytes"));
  TAUT_RETURN_IF_ERROR(
      Within("data", transfers_.services_.memory.Reserve(part.data().size()).status()));
  TAUT_RETURN_IF_ERROR(bytes_.Add(part.data().size()));
  data_.Append(std::move(*part.mutable_data()));
  return absl::OkStatus();
}

absl::StatusOr<SaveContents> Transfers::Decode(Load& load, const std::stop_token& stop) {
  TAUT_RETURN_IF_ERROR(CheckNotStopped(stop));
  const auto memory = services_.memory.Reserve(kMemoryPerSavedByte * load.data_.size());
  TAUT_RETURN_IF_ERROR(memory.status());
  const auto make_shape = [&](ShapeDef def) -> absl::StatusOr<simulation::ShapePtr> {
    TAUT_RETURN_IF_ERROR(CheckNotStopped(stop));
    const auto room = services_.AdmitShape(def);
    TAUT_RETURN_IF_ERROR(room.status());
    return cooker_.Make(std::move(def));
  };
  // A save of another version has its contacts found again.
  const simulation::Admission admission = services_.NewAdmission();
  simulation::WorkGuard guard(admission, "or more units of work on its contacts",
                              [&] { return CheckNotStopped(stop); });
  absl::StatusOr<SaveContents> contents;
  const absl::Status stopped = RunMetered(
      [&](const Progress& progress) { return guard.Check(progress, 0); },
      [&] { contents = save::Decode(load.data_.Flatten(), {.make_shape = make_shape}); });
  load.data_.Clear();
  TAUT_RETURN_IF_ERROR(stopped);
  return contents;
}

absl::StatusOr<Simulation> Transfers::Open(const SaveContents& contents,
                                           const std::stop_token& stop) const {
  TAUT_RETURN_IF_ERROR(CheckNotStopped(stop));
  const Simulation::AdmissionOptions vetting{services_.NewAdmission(),
                                             [&] { return CheckNotStopped(stop); }};
  TAUT_RETURN_IF_ERROR(services_.memory.Reserve(0).status());
  // An arena of this thread alone, so that a history takes no thread from any world.
  return tbb::task_arena(1).execute(
      [&] { return Simulation::Open(contents, worlds::NewEpoch(), simd_, vetting); });
}

void Transfers::Finish(std::shared_ptr<Load> load, Call<v1::LoadWorldResponse> call) {
  if (load->claim_ == nullptr)
    return call.reply(FieldError("world", "a load needs at least one part"));
  opener_.RunSoon([this, load = std::move(load), call = std::move(call)]() mutable {
    const absl::StatusOr<SaveContents> contents = Decode(*load, call.stop);
    absl::StatusOr<Simulation> opened =
        contents.ok() ? Open(*contents, call.stop) : contents.status();
    if (!opened.ok()) {
      const absl::Status wanted = CheckNotStopped(call.stop);
      opened = wanted.ok() ? FieldError("data", opened.status().message(), opened.status().code())
                           : wanted;
    }
    std::optional<v1::Upgrade> upgrade;
    if (contents.ok() && contents->simulation_version != kSimulationVersion) {
      upgrade.emplace().set_from_simulation_version(contents->simulation_version);
    }
    registry_.Install(load->claim_, std::move(opened), load->metadata_, std::move(upgrade),
                      worlds::ReplyWithWorld(std::move(call)));
  });
}

void Transfers::Handle(const v1::ForkWorldRequest& request, Call<v1::ForkWorldResponse> call) {
  const auto world = registry_.Find(request);
  if (!world.ok()) return call.reply(world.status());
  const auto slot = std::make_shared<Quota::Share>(calls_);
  if (absl::Status status = slot->Add(1); !status.ok()) return call.reply(status);
  const auto claim = registry_.Reserve({.field = "new_world", .name = request.new_world()});
  if (!claim.ok()) return call.reply(claim.status());

  const auto open = [this, slot, claim = *claim,
                     metadata = storage::MakeMetadata(request.clock(), request.lease_seconds()),
                     call](absl::StatusOr<Captured> captured) {
    opener_.RunSoon([this, slot, claim, metadata, call, captured = std::move(captured)] {
      registry_.Install(claim,
                        captured.ok() ? Open(captured->image(), call.stop) : captured.status(),
                        metadata, std::nullopt, worlds::ReplyWithWorld(call));
    });
  };
  Capture(**world, request.history(), /*even_if_held=*/false, {open, std::move(call.stop)});
}

}  // namespace taut::transfer
