#include "server/simulation/rollback/buffered_batch.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/simulation/codec/known_fields.h"
#include "taut/assert.h"

namespace taut::simulation {
namespace {

constexpr size_t kMaxLabelBytes = 64;
constexpr size_t kBytesPerComplexity = 4, kOverheadBytes = 256;

absl::Status CheckUpload(const v1::Shape& shape, const Uploads& uploads) {
  return shape.has_upload() ? MakeShape(shape, uploads).status() : absl::OkStatus();
}

// An id that the world assigned would depend on what else arrives for earlier ticks.
absl::Status CheckId(absl::string_view kind, uint32_t id) {
  if (id != 0) return absl::OkStatus();
  return FieldError(absl::StrCat(kind, ".id"),
                    "a stamped batch must give the id of all it creates");
}

absl::Status CheckStampedCommand(const v1::Command& command, const Uploads& uploads) {
  switch (command.kind_case()) {
    case v1::Command::kCreateShape:
      TAUT_RETURN_IF_ERROR(Within("create_shape", CheckUpload(command.create_shape(), uploads)));
      return CheckId("create_shape", command.create_shape().id());
    case v1::Command::kUpdateShape:
      return Within("update_shape", CheckUpload(command.update_shape(), uploads));
    case v1::Command::kCreateBody:
      return CheckId("create_body", command.create_body().id());
    case v1::Command::kCreateConstraint:
      return CheckId("create_constraint", command.create_constraint().id());
    case v1::Command::kCreateGroup:
      return CheckId("create_group", command.create_group().id());
    case v1::Command::kCreatePrefab:
      return FieldError("create_prefab",
                        "is not for a stamped batch, since it assigns ids to shapes");
    case v1::Command::KIND_NOT_SET:
      return FieldError("kind", "the command is empty");
    default:
      return absl::OkStatus();
  }
}

}  // namespace

size_t BytesOf(const Uploads& uploads) {
  size_t bytes = 0;
  for (const auto& [key, shape] : uploads) {
    if (shape.ok()) bytes += kBytesPerComplexity * ComplexityOf((*shape)->def());
  }
  return bytes;
}

size_t BufferedBatch::size() const { return kOverheadBytes + encoded.size() + BytesOf(uploads); }

BatchPtr BufferBatch(const v1::Batch& batch, std::string encoded, const Uploads& uploads,
                     uint64_t tick, std::optional<NextIds> next_ids) {
  BufferedBatch buffered{tick, batch.source(), batch.sequence(), batch.request_id(),
                         std::move(encoded)};
  buffered.next_ids = next_ids;
  buffered.cost = BatchCost::Of(batch);
  buffered.footprint = Footprint(batch);
  const auto take = [&](const v1::Shape& shape) {
    if (!shape.has_upload()) return;
    const auto found = uploads.find(shape.upload());
    if (found != uploads.end() && found->second.ok()) buffered.uploads.insert(*found);
  };
  for (const v1::Command& command : batch.commands()) {
    take(command.create_shape());
    take(command.update_shape());
    for (const v1::Shape& shape : command.create_prefab().scene().shapes()) take(shape);
  }
  return std::make_shared<const BufferedBatch>(std::move(buffered));
}

v1::Batch BufferedBatch::Parse() const {
  v1::Batch batch;
  const bool parsed = batch.ParseFromString(encoded);
  TAUT_ASSERT(parsed);
  return batch;
}

bool HaveSameCommands(const BufferedBatch& a, const BufferedBatch& b) {
  const auto bytes_of = [](const v1::Command& command) { return command.SerializeAsString(); };
  return a.cost.commands == b.cost.commands &&
         std::ranges::equal(a.Parse().commands(), b.Parse().commands(), {}, bytes_of, bytes_of);
}

BatchPtr WithdrawalOf(const BufferedBatch& stamped) {
  v1::Batch empty;
  empty.set_tick(stamped.tick);
  empty.set_source(stamped.source);
  empty.set_sequence(stamped.sequence);
  return BufferBatch(empty, empty.SerializeAsString(), {}, stamped.tick, std::nullopt);
}

// A replay would take it for a retry if it had its request id.
BatchPtr ReinstatementOf(const BufferedBatch& stamped) {
  v1::Batch batch = stamped.Parse();
  batch.clear_request_id();
  batch.clear_expected_revision();
  return BufferBatch(batch, batch.SerializeAsString(), stamped.uploads, stamped.tick, std::nullopt);
}

absl::Status CheckLabel(absl::string_view field, const std::string& label) {
  if (label.size() <= kMaxLabelBytes) return absl::OkStatus();
  return FieldError(field, absl::StrCat("must be at most ", kMaxLabelBytes, " bytes"));
}

absl::Status CheckWellFormed(const v1::Batch& batch) {
  TAUT_RETURN_IF_ERROR(CheckKnownFields(batch));
  TAUT_RETURN_IF_ERROR(CheckLabel("request_id", batch.request_id()));
  return CheckLabel("source", batch.source());
}

absl::Status CheckStamped(const v1::Batch& batch, const Uploads& uploads) {
  if (batch.source().empty()) {
    return FieldError("source", "a stamped batch needs one, or it would replace another sender's");
  }
  for (int i = 0; i < batch.commands_size(); ++i) {
    TAUT_RETURN_IF_ERROR(Within("commands", i, CheckStampedCommand(batch.commands(i), uploads)));
  }
  return absl::OkStatus();
}

}  // namespace taut::simulation
