#include "server/simulation/prediction/shape_cache.h"

#include "server/base/errors.h"
#include "server/simulation/prediction/wire.h"
#include "server/simulation/save/state_codec.h"

namespace taut::prediction {
namespace {

using simulation::ShapePtr;

absl::Status AddShapes(const v1::Scene& scene, std::map<uint64_t, ShapePtr>& shapes) {
  for (int i = 0; i < scene.shapes_size(); ++i) {
    const absl::StatusOr<ShapePtr> shape = simulation::MakeShape(scene.shapes(i), {});
    TAUT_RETURN_IF_ERROR(Within("shapes", i, shape.status()));
    shapes.emplace((*shape)->content_hash(), *shape);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ShapeCache::Preload(const v1::Scene& scene) {
  std::map<uint64_t, ShapePtr> shapes = shapes_;
  TAUT_RETURN_IF_ERROR(AddShapes(scene, shapes));
  for (int i = 0; i < scene.prefabs_size(); ++i)
    TAUT_RETURN_IF_ERROR(
        Within("prefabs", i, Within("scene", AddShapes(scene.prefabs(i).scene(), shapes))));
  TAUT_RETURN_IF_ERROR(CheckCount("shapes", shapes.size(), kMaxHeldShapes, "shapes"));
  shapes_ = std::move(shapes);
  return absl::OkStatus();
}

absl::StatusOr<ShapePtr> ShapeCache::Take(const store::v1::SentShape& sent) {
  auto known = shapes_.find(sent.hash());
  if (known == shapes_.end()) {
    if (sent.parts().empty()) {
      return FieldError("hash", "is of a shape that the predictor lacks",
                        absl::StatusCode::kFailedPrecondition);
    }
    TAUT_RETURN_IF_ERROR(CheckCount("hash", shapes_.size() + 1, 2 * kMaxHeldShapes, "shapes"));
    v1::Shape whole;
    for (const v1::Shape& part : sent.parts()) whole.MergeFrom(part);
    const absl::StatusOr<ShapePtr> made = simulation::MakeShape(whole, {});
    TAUT_RETURN_IF_ERROR(Within("parts", made.status()));
    if ((*made)->content_hash() != sent.hash())
      return FieldError("hash", "is not that of its parts");
    known = shapes_.emplace(sent.hash(), *made).first;
  }
  return save::CopyIfPrimitive(known->second);
}

void ShapeCache::ClearIfFull() {
  if (shapes_.size() > kMaxHeldShapes) shapes_.clear();
}

void ShapeCache::ListContents(google::protobuf::RepeatedField<uint64_t>& hashes) const {
  if (shapes_.size() > kMaxHeldShapes) return;
  for (const auto& [hash, shape] : shapes_) hashes.Add(hash);
}

}  // namespace taut::prediction
