#ifndef TAUT_SERVER_SIMULATION_RECORDING_WRITER_H_
#define TAUT_SERVER_SIMULATION_RECORDING_WRITER_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/simulation/changes/encode_changes.h"
#include "server/simulation/recording/record_file.h"
#include "server/simulation/recording/sampler.h"
#include "taut/store/v1/recording.pb.h"

namespace taut::recording {

// Turns a Sampler's samples, in their order, into a recording.
class Writer {
 public:
  Writer();

  // The file's next bytes, after which it is whole. An error ends the recording.
  absl::StatusOr<std::string> Encode(const Sample& sample);

 private:
  void Append(const store::v1::Record& record);
  std::string AddShape(const Shape& shape);
  void AddEntry(const simulation::JournalEntry& entry);
  absl::Status AddKeyframe(const Sample& sample);

  // The part of the view that is being filled. It starts a new part unless about `bytes` more fit.
  store::v1::RecordedView& ViewWithRoom(size_t bytes);
  void EndPart();
  void WriteView(const simulation::Report& report, const std::optional<Definitions>& definitions,
                 const v1::Version& version);
  void WriteShapes(const Definitions& definitions);
  void WriteBodies(std::span<const BodyState> states, const Definitions& definitions);
  template <typename Item>
  void WriteList(const simulation::ChangeLists& all,
                 std::span<const Item> simulation::ChangeLists::*list);

  RecordWriter file_;
  absl::Status status_;
  absl::flat_hash_set<uint64_t> written_shapes_;
  store::v1::Record part_;
  size_t part_bytes_ = 0;

  // What a viewer has by now. Shapes and bodies are hashes of their definitions.
  double tick_rate_ = 0;
  std::map<ShapeId, uint64_t> shapes_;
  absl::flat_hash_map<BodyId, uint64_t> bodies_;
};

}  // namespace taut::recording

#endif  // TAUT_SERVER_SIMULATION_RECORDING_WRITER_H_
