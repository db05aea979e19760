#include "server/shapes/cooker.h"

#include <chrono>
#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/shapes/limits.h"
#include "server/simulation/codec/known_fields.h"

namespace taut::shapes {

using simulation::ComplexityOf;
using simulation::ShapePtr;
using simulation::Uploads;

namespace {

constexpr std::chrono::seconds kSweepInterval(1);
constexpr size_t kBytesOfAPart = 256;  // so that empty parts are bounded too

void Collect(v1::Shape& shape, std::vector<v1::Shape*>& shapes) {
  if (shape.has_upload() || ComplexityOf(shape) > 0) shapes.push_back(&shape);
}

void Collect(v1::Prefab& prefab, std::vector<v1::Shape*>& shapes) {
  if (!prefab.has_scene()) return;
  for (v1::Shape& shape : *prefab.mutable_scene()->mutable_shapes()) Collect(shape, shapes);
}

v1::Upload Describe(const Shape& shape) {
  v1::Upload upload;
  upload.set_key(simulation::KeyOf(shape));
  upload.set_dropped_triangles(shape.dropped_triangles());
  return upload;
}

}  // namespace

std::vector<v1::Shape*> ShapesToCook(v1::Scene& scene) {
  std::vector<v1::Shape*> shapes;
  for (v1::Shape& shape : *scene.mutable_shapes()) Collect(shape, shapes);
  for (v1::Prefab& prefab : *scene.mutable_prefabs()) Collect(prefab, shapes);
  return shapes;
}

std::vector<v1::Shape*> ShapesToCook(v1::StepRequest& request) {
  std::vector<v1::Shape*> shapes;
  for (v1::Batch& batch : *request.mutable_batches()) {
    for (v1::Command& command : *batch.mutable_commands()) {
      if (command.has_create_shape()) Collect(*command.mutable_create_shape(), shapes);
      if (command.has_update_shape()) Collect(*command.mutable_update_shape(), shapes);
      if (command.has_create_prefab()) Collect(*command.mutable_create_prefab(), shapes);
    }
  }
  return shapes;
}

absl::Status Cooker::Upload::Add(v1::UploadShapeRequest request) {
  TAUT_RETURN_IF_ERROR(simulation::CheckKnownFields(request));
  v1::Shape& part = *request.mutable_part();
  if (part.id() != 0)
    return FieldError("id", "an upload has none; give it to the shape that uses it");
  if (part.has_upload() || part.kind_case() == v1::Shape::KIND_NOT_SET) {
    return FieldError("kind", "each part needs the shape's own, such as mesh or height_field");
  }
  if (!parts_.empty() && part.kind_case() != parts_[0].kind_case()) {
    return FieldError("kind", absl::StrCat("part ", parts_.size(), " differs from the first"));
  }
  if (!part.mesh().vertices().empty())
    return FieldError("mesh.vertices", "an upload takes coordinates");
  const size_t bytes = kBytesPerComplexity * ComplexityOf(part) + kBytesOfAPart;
  TAUT_RETURN_IF_ERROR(CheckCount("part", bytes_ + bytes, kMaxUploadBytes, "bytes in one upload"));
  TAUT_RETURN_IF_ERROR(cooker_.Reserve("part", bytes));
  bytes_ += bytes;
  parts_.push_back(std::move(part));
  return absl::OkStatus();
}

Cooker::Cooker(Admit admit) : admit_(std::move(admit)) { slow_jobs_.LowerPriority(); }

void Cooker::Stop() {
  Close();
  slow_jobs_.Stop();
  quick_jobs_.Stop();
}

absl::Status Cooker::Reserve(absl::string_view field, size_t bytes) {
  absl::Status status = CheckCount(field, waiting_bytes_ += bytes, kMaxUncookedBytes,
                                   "bytes of shapes waiting to be prepared");
  if (!status.ok()) Release(bytes);
  return status;
}

void Cooker::Run(size_t complexity, std::function<void()> job) {
  if (complexity <= kMaxImmediateComplexity) return job();
  (complexity <= kMaxQuickComplexity ? quick_jobs_ : slow_jobs_).RunSoon(std::move(job));
}

absl::Status Cooker::CheckNotStopped(const std::stop_token& stop) const {
  if (closed_) return ShuttingDown();
  return stop.stop_requested() ? CallerGone() : absl::OkStatus();
}

void Cooker::Cook(std::vector<v1::Shape*> shapes, size_t bytes, Call<Uploads> call) {
  size_t complexity = 0;
  for (const v1::Shape* shape : shapes) complexity += ComplexityOf(*shape);
  if (complexity <= kMaxImmediateComplexity) return call.reply(CookAll(shapes, call.stop));
  if (absl::Status status = Reserve("world", bytes); !status.ok()) return call.reply(status);
  Run(complexity, [this, bytes, shapes = std::move(shapes), call = std::move(call)] {
    absl::StatusOr<Uploads> uploads = CookAll(shapes, call.stop);
    Release(bytes);
    call.reply(std::move(uploads));
  });
}

absl::StatusOr<Uploads> Cooker::CookAll(const std::vector<v1::Shape*>& shapes,
                                        const std::stop_token& stop) {
  Uploads uploads;
  for (v1::Shape* shape : shapes) {
    TAUT_RETURN_IF_ERROR(CheckNotStopped(stop));
    if (shape->has_upload()) {
      if (ShapePtr found = store_.Find(shape->upload()))
        uploads[shape->upload()] = std::move(found);
      continue;
    }
    const ShapeId id = shape->id();
    absl::StatusOr<ShapePtr> made = CookOne(std::exchange(*shape, {}));
    // A bad shape fails only its own batch, when that runs.
    shape->set_id(id);
    shape->set_upload(made.ok() ? simulation::KeyOf(**made)
                                : absl::StrCat("refused ", uploads.size()));
    uploads[shape->upload()] = std::move(made);
  }
  return uploads;
}

absl::StatusOr<ShapePtr> Cooker::CookOne(v1::Shape shape) {
  TAUT_RETURN_IF_ERROR(simulation::CheckKnownFields(shape));
  absl::StatusOr<ShapeDef> def = simulation::DecodeShape(shape);
  TAUT_RETURN_IF_ERROR(def.status());
  shape.clear_kind();  // frees its lists
  const absl::StatusOr<simulation::Reservation> memory =
      admit_ ? admit_(*def) : simulation::Reservation();
  TAUT_RETURN_IF_ERROR(memory.status());
  absl::StatusOr<ShapePtr> made = store_.Cook(*std::move(def));
  SweepLater();
  return made;
}

absl::StatusOr<ShapePtr> Cooker::Make(ShapeDef def) {
  if (ComplexityOf(def) == 0) return Shape::Create(std::move(def));
  absl::StatusOr<ShapePtr> made = store_.Cook(std::move(def));
  SweepLater();
  return made;
}

absl::Status Cooker::Offer(const ShapePtr& shape) {
  const absl::StatusOr<ShapePtr> held = store_.Adopt(shape);
  TAUT_RETURN_IF_ERROR(held.status());
  store_.Retain(**held);
  SweepLater();
  return absl::OkStatus();
}

void Cooker::Finish(std::shared_ptr<Upload> upload, Call<v1::UploadShapeResponse> call) {
  const size_t complexity = upload->bytes_ / kBytesPerComplexity;
  Run(complexity, [this, upload = std::move(upload), call = std::move(call)]() mutable {
    absl::StatusOr<v1::UploadShapeResponse> response = Assemble(*upload, call.stop);
    upload = nullptr;
    call.reply(std::move(response));
  });
}

absl::StatusOr<v1::UploadShapeResponse> Cooker::Assemble(Upload& upload,
                                                         const std::stop_token& stop) {
  TAUT_RETURN_IF_ERROR(CheckNotStopped(stop));
  if (upload.parts_.empty()) return FieldError("part", "an upload needs at least one");
  v1::Shape whole;
  for (v1::Shape& part : upload.parts_) {
    whole.MergeFrom(part);
    part.clear_kind();
  }
  const absl::StatusOr<ShapePtr> made = CookOne(std::move(whole));
  TAUT_RETURN_IF_ERROR(made.status());
  TAUT_RETURN_IF_ERROR(CheckNotStopped(stop));
  store_.Retain(**made);
  v1::UploadShapeResponse response;
  *response.mutable_upload() = Describe(**made);
  return response;
}

absl::StatusOr<v1::GetUploadResponse> Cooker::Read(const v1::GetUploadRequest& request) {
  TAUT_RETURN_IF_ERROR(simulation::CheckKnownFields(request));
  TAUT_RETURN_IF_ERROR(CheckNotStopped({}));
  const ShapePtr shape = store_.Find(request.key());
  if (shape == nullptr) return simulation::NoSuchUpload("key", request.key());
  const std::string& token = request.page_token();
  uint32_t number = 0;
  if (!token.empty() && (!absl::SimpleAtoi(token, &number) ||
                         number > ComplexityOf(shape->def()) / simulation::kMaxInlineComplexity)) {
    return FieldError("page_token", absl::StrCat(Quote(token), " is not from a page"));
  }
  v1::GetUploadResponse response;
  *response.mutable_upload() = Describe(*shape);
  if (simulation::EncodePart(shape->def(), number, *response.mutable_part())) {
    response.set_next_page_token(absl::StrCat(number + 1));
  }
  return response;
}

// A server that holds no shapes does not wake to sweep.
void Cooker::SweepLater() {
  if (sweep_due_.exchange(true)) return;
  quick_jobs_.RunAt(Now() + kSweepInterval, [this] {
    sweep_due_ = false;
    if (store_.Sweep(Now())) SweepLater();
  });
}

}  // namespace taut::shapes
