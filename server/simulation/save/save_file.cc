#include "server/simulation/save/save_file.h"

#include <map>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/simulation/save/bounded_parse.h"
#include "server/simulation/save/layout.h"
#include "server/simulation/save/state_codec.h"
#include "taut/embed/float_environment.h"
#include "taut/embed/record.h"

namespace taut::save {
namespace {

using simulation::SaveContents;
using simulation::ShapePtr;

// Encodes each content once, in the order of first use.
class ShapeWriter {
 public:
  explicit ShapeWriter(simulation::Uploads* external) : external_(external) {}

  uint32_t IndexOf(const ShapePtr& shape) {
    const auto [entry, added] = indices_.try_emplace(shape->content_hash(), encoded_.size());
    if (added) encoded_.push_back(Encode(shape));
    return entry->second;
  }

  const std::vector<std::string>& encoded() const { return encoded_; }

 private:
  std::string Encode(const ShapePtr& shape) {
    if (external_ == nullptr ||
        simulation::ComplexityOf(shape->def()) <= simulation::kMaxInlineComplexity) {
      return EncodeShape(shape->def());
    }
    v1::Shape key;
    key.set_upload(simulation::KeyOf(*shape));
    external_->insert_or_assign(key.upload(), shape);
    return key.SerializeAsString();
  }

  simulation::Uploads* external_;
  absl::flat_hash_map<uint64_t, uint32_t> indices_;
  std::vector<std::string> encoded_;
};

// Prepares each shape when it is first named.
class ShapeReader {
 public:
  ShapeReader(std::vector<absl::string_view> encoded, const DecodeOptions& options)
      : encoded_(std::move(encoded)), made_(encoded_.size()), options_(options) {}

  absl::StatusOr<ShapePtr> At(uint32_t index) {
    if (index >= encoded_.size()) return FieldError("content", "the save has no such shape");
    ShapePtr& made = made_[index];
    if (made == nullptr) {
      absl::StatusOr<ShapePtr> shape = Make(encoded_[index]);
      TAUT_RETURN_IF_ERROR(shape.status());
      made = *std::move(shape);
    }
    return CopyIfPrimitive(made);
  }

 private:
  absl::StatusOr<ShapePtr> Make(absl::string_view bytes) const {
    v1::Shape message;
    TAUT_RETURN_IF_ERROR(ParseBounded(bytes, message));
    if (message.has_upload()) {
      if (options_.find_shape) return options_.find_shape(message.upload());
      return FieldError("upload",
                        "the shape is kept apart, in the data directory that holds the save");
    }
    absl::StatusOr<ShapeDef> def = simulation::DecodeShape(message);
    TAUT_RETURN_IF_ERROR(def.status());
    if (!options_.make_shape || simulation::ComplexityOf(*def) == 0) {
      return Shape::Create(*std::move(def));
    }
    return options_.make_shape(*std::move(def));
  }

  std::vector<absl::string_view> encoded_;
  std::vector<ShapePtr> made_;
  const DecodeOptions& options_;
};

struct Sections {
  std::vector<absl::string_view> objects, caches, shapes;
};

absl::StatusOr<Sections> Sort(const Container& container) {
  Sections sections;
  for (const auto& [tag, bytes] : container.sections) {
    if (tag == kObjectsTag) {
      sections.objects.push_back(bytes);
    } else if (tag == kCachesTag) {
      sections.caches.push_back(bytes);
    } else if (tag == kShapeTag) {
      sections.shapes.push_back(bytes);
    } else {
      return FieldError("sections", absl::StrCat(Quote(tag), " is not a known kind"));
    }
  }
  if (sections.objects.size() != 1) return FieldError("sections", "must have one of objects");
  return sections;
}

absl::Status WriteUploads(const simulation::Uploads& uploads, ShapeWriter& shapes,
                          store::v1::Save& out) {
  for (const auto& [key, shape] : std::map(uploads.begin(), uploads.end())) {
    TAUT_RETURN_IF_ERROR(Within("uploads", shape.status()));
    store::v1::SavedUpload& saved = *out.add_uploads();
    saved.set_key(key);
    saved.set_content(shapes.IndexOf(*shape));
  }
  return absl::OkStatus();
}

absl::Status ReadUploads(const store::v1::Save& message, ShapeReader& shapes,
                         simulation::Uploads& out) {
  for (int i = 0; i < message.uploads_size(); ++i) {
    const store::v1::SavedUpload& saved = message.uploads(i);
    absl::StatusOr<ShapePtr> shape = shapes.At(saved.content());
    TAUT_RETURN_IF_ERROR(Within("uploads", i, shape.status()));
    if (!out.emplace(saved.key(), std::move(shape)).second) {
      return Within("uploads", i, FieldError("key", "is repeated"));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckSize(size_t bytes) { return CheckCount("save", bytes, kMaxSaveBytes, "bytes"); }

}  // namespace

// Messages that follow each other parse as one, with their lists joined.
std::string EncodeShape(const ShapeDef& def) {
  std::string bytes;
  for (size_t number = 0;; ++number) {
    v1::Shape part;
    const bool more = simulation::EncodePart(def, number, part);
    part.AppendToString(&bytes);
    if (!more) return bytes;
  }
}

absl::StatusOr<std::string> Encode(const SaveContents& contents, const EncodeOptions& options) {
  const StandardFloatEnvironment environment;
  ShapeWriter shapes(options.external_shapes);
  google::protobuf::Arena arena;
  auto& message = *google::protobuf::Arena::CreateMessage<store::v1::Save>(&arena);
  std::vector<std::string> caches;
  const auto write = [&](const simulation::SavedState& saved_state, store::v1::Moment& out) {
    const World world = WorldAt(saved_state);
    WriteState(
        world, saved_state.prefabs, [&](const ShapePtr& shape) { return shapes.IndexOf(shape); },
        out);
    caches.push_back(CachesOf(world));
  };
  write(contents.present, *message.mutable_present());
  if (contents.past) write(*contents.past, *message.mutable_past());
  *message.mutable_inputs() = contents.inputs;
  TAUT_RETURN_IF_ERROR(WriteUploads(contents.uploads, shapes, message));

  TAUT_RETURN_IF_ERROR(CheckSize(message.ByteSizeLong()));
  const std::string objects = message.SerializeAsString();
  Container container{kSaveFile.format_version, kSimulationVersion, {{kObjectsTag, objects}}};
  for (const std::string& bytes : caches) container.sections.push_back({kCachesTag, bytes});
  for (const std::string& bytes : shapes.encoded())
    container.sections.push_back({kShapeTag, bytes});
  TAUT_RETURN_IF_ERROR(CheckSize(PackedSize(container)));
  return Pack(kSaveFile, container);
}

absl::StatusOr<SaveContents> Decode(absl::string_view bytes, const DecodeOptions& options) {
  const StandardFloatEnvironment environment;
  TAUT_RETURN_IF_ERROR(CheckSize(bytes.size()));
  const absl::StatusOr<Container> container = Unpack(kSaveFile, bytes);
  TAUT_RETURN_IF_ERROR(container.status());
  absl::StatusOr<Sections> sections = Sort(*container);
  TAUT_RETURN_IF_ERROR(sections.status());
  google::protobuf::Arena arena;
  auto& message = *google::protobuf::Arena::CreateMessage<store::v1::Save>(&arena);
  TAUT_RETURN_IF_ERROR(Within("objects", ParseBounded(sections->objects[0], message)));
  if (!message.has_present()) return FieldError("present", "is required");

  const bool exact = container->simulation_version == kSimulationVersion;
  if (exact && sections->caches.size() != (message.has_past() ? 2 : 1)) {
    return FieldError("sections", "must have one of caches for each moment");
  }
  ShapeReader shapes(std::move(sections->shapes), options);
  const auto read = [&](const store::v1::Moment& saved_state, size_t number) {
    return ReadState(saved_state, exact ? std::optional(sections->caches[number]) : std::nullopt,
                     [&](uint32_t index) { return shapes.At(index); });
  };
  absl::StatusOr<simulation::SavedState> present = read(message.present(), 0);
  TAUT_RETURN_IF_ERROR(Within("present", present.status()));
  SaveContents contents{.present = *std::move(present),
                        .inputs = message.inputs(),
                        .simulation_version = container->simulation_version};
  if (exact && message.has_past()) {
    absl::StatusOr<simulation::SavedState> past = read(message.past(), 1);
    TAUT_RETURN_IF_ERROR(Within("past", past.status()));
    contents.past = *std::move(past);
  }
  TAUT_RETURN_IF_ERROR(ReadUploads(message, shapes, contents.uploads));
  return contents;
}

absl::StatusOr<std::string> Save(simulation::Simulation& simulation, bool with_history) {
  return Encode(simulation.Capture(with_history)());
}

absl::StatusOr<simulation::Simulation> Load(absl::string_view bytes, uint64_t epoch,
                                            std::optional<SimdLevel> simd) {
  const absl::StatusOr<SaveContents> contents = Decode(bytes);
  TAUT_RETURN_IF_ERROR(contents.status());
  return simulation::Simulation::Open(*contents, epoch, simd);
}

}  // namespace taut::save
