#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "server/simulation/recording/player.h"
#include "server/simulation/recording/writer.h"
#include "tests/fuzz/input_file.h"
#include "tests/fuzz/promises.h"
#include "tests/fuzz/small_scenes.h"
#include "tests/fuzz/targets.h"
#include "tests/support/messages.h"

namespace taut::fuzz {
namespace {

using recording::RawRecord;
using recording::RecordKind;

bool RunRecording(const std::string& input, bool thorough) {
  const std::string path = WriteInputFile(input);
  absl::StatusOr<recording::Reader> reader = recording::Reader::Open(path);
  if (!reader.ok()) return false;
  absl::StatusOr<recording::Playback> played = recording::Play(*reader);
  if (!played.ok()) return false;
  if (played->simulation) CheckState(*played->simulation);
  if (!thorough) return true;
  for (const auto& [id, key] : played->frame.shapes) reader->MakeShape(key).IgnoreError();
  for (const auto& [id, body] : played->frame.bodies) recording::InfoOf(body);
  Require(recording::Reader::Open(path, {.tick = played->frame.version.tick()}).ok() ||
              played->mismatch.has_value(),
          "the frame that it ends at can be sought");
  return true;
}

// As far as they are whole.
std::vector<RawRecord> RecordsOf(const std::string& bytes) {
  std::vector<RawRecord> records;
  auto file = recording::RecordReader::Open(WriteInputFile(bytes));
  for (uint64_t offset = recording::RecordReader::kFirstOffset; file.ok();) {
    std::optional<RawRecord> record = file->Read(offset).value_or(std::nullopt);
    if (!record) break;
    offset = records.emplace_back(*std::move(record)).next;
  }
  return records;
}

void MutateRecord(RawRecord& record, Mutator& mutator) {
  if (record.kind == RecordKind::kSave)
    return kSaves.mutate(record.payload, record.payload, mutator);
  if (record.kind == RecordKind::kRecord)
    return mutator.MutateEncoded(record.payload, store::v1::Record());
  store::v1::Entry entry;
  if (!entry.ParseFromString(record.payload) || !entry.has_batch() || mutator.OneIn(3))
    return mutator.MutateEncoded(record.payload, store::v1::Entry());
  mutator.MutateEncoded(*entry.mutable_batch(), v1::Batch());
  record.payload = entry.SerializeAsString();
}

// All but a few changes keep the checksums right.
void MutateRecording(std::string& input, const std::string& /*donor*/, Mutator& mutator) {
  std::vector<RawRecord> records = RecordsOf(input);
  if (records.empty() || mutator.OneIn(50)) return mutator.MutateBytes(input);
  const auto any = [&] {
    return records.begin() + static_cast<ptrdiff_t>(mutator.Below(records.size()));
  };
  if (mutator.OneIn(12)) {
    records.erase(any());
  } else if (mutator.OneIn(12)) {
    records.insert(any(), RawRecord(*any()));
  } else {
    MutateRecord(*any(), mutator);
  }
  recording::RecordWriter writer;
  for (const RawRecord& record : records) writer.Append(record.kind, record.payload).IgnoreError();
  input = writer.Take();
}

std::string RecordingOf(const v1::Scene& scene, const v1::Batch& batch) {
  auto simulation = simulation::Simulation::Create(scene, 0, std::nullopt, {}, 2).value();
  simulation.KeepJournal(true);
  recording::Sampler sampler;
  recording::Writer writer;
  const std::string start = writer.Encode(sampler.Begin(simulation)).value();
  const auto hull = Shape::Create(ConvexHullDef{{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}}});
  simulation.Apply(batch, 0, {{"rock", hull}});
  simulation::Report report;
  simulation.Step(report);
  return start + writer.Encode(sampler.Take(simulation, simulation.TakeJournal(), report)).value();
}

std::vector<std::string> RecordingSeeds() {
  const std::vector<v1::Batch> batches = {
      test::BatchOf({"apply_impulse { id: 2 impulse { x: 1 } }"}),
      test::BatchOf({"create_shape { id: 9 upload: 'rock' }", "create_body { shape: 9 }"}),
      test::BatchOf({"delete_body { id: 2 }"})};
  const std::vector<v1::Scene> scenes = SmallScenes();
  std::vector<std::string> seeds;
  for (size_t i = 0; i < scenes.size(); i += 2)
    seeds.push_back(RecordingOf(scenes[i], batches[seeds.size() % batches.size()]));
  return seeds;
}

}  // namespace

const Target kRecordings = {"recordings", RunRecording, MutateRecording, RecordingSeeds};

}  // namespace taut::fuzz
