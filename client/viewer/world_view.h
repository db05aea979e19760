// One moment of a world, read in the same way from a server, a simulation or a recording's frame.
#ifndef TAUT_CLIENT_VIEWER_WORLD_VIEW_H_
#define TAUT_CLIENT_VIEWER_WORLD_VIEW_H_

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "server/simulation/reads/read.h"
#include "server/simulation/recording/recorded_frame.h"
#include "taut/client/client.h"
#include "taut/client/world_copy.h"

namespace taut::viewer {

// Answers the API's requests that only read, whatever their `world`.
class WorldReader {
 public:
  WorldReader(const client::Client& client, std::string world)
      : client_(&client), world_(std::move(world)) {}
  explicit WorldReader(const simulation::Simulation& simulation) : simulation_(&simulation) {}

  template <typename Request>
  auto Call(Request request) const {
    request.set_world(world_);
    return client_ != nullptr ? client_->Call(request) : simulation::Read(*simulation_, request);
  }

  template <typename Request, typename Visit>
  absl::Status ForEachPage(Visit visit) const {
    Request request;
    request.set_page_size(kPageSize);
    return client::internal::ForEachPage(*this, std::move(request), std::move(visit));
  }

 private:
  static constexpr uint32_t kPageSize = 10'000;

  const client::Client* client_ = nullptr;
  const simulation::Simulation* simulation_ = nullptr;
  std::string world_;
};

// What the bodies look like. A batch or a fracture changes it.
struct Layout {
  struct Body {
    uint32_t id = 0;
    uint32_t shape = 0;
    uint32_t group = 0;  // its own, or else that of one of its joints
    v1::Motion motion = v1::MOTION_DYNAMIC;
    v1::Presence presence = v1::PRESENCE_SOLID;
    std::string name;
    std::array<double, 3> scale = {1, 1, 1};
    std::vector<uint32_t> children;
    std::vector<std::vector<double>> patches;  // each has its column, row, columns and heights
    bool operator==(const Body&) const = default;
  };

  // The place in `bodies` of the one with this id.
  std::optional<size_t> Find(uint32_t id) const;
  bool operator==(const Layout&) const = default;

  std::vector<Body> bodies;                // in order of id
  std::map<uint32_t, std::string> shapes;  // a key for each, which changes with its geometry
};

using ShapesByKey = std::map<std::string, v1::Shape>;

// Replaces `shapes` with the world's. A large one has only its `upload`.
absl::StatusOr<Layout> ReadLayout(const WorldReader& reads, ShapesByKey& shapes);
Layout LayoutOf(const recording::RecordedFrame& frame);

// It refers to its Source, and is valid until the next call of that.
struct WorldView {
  v1::Version version;
  const Layout* layout = nullptr;
  std::function<std::optional<client::BodyCopy>(uint32_t id)> state_of;
  // One of these is set. A frame has only bodies.
  std::optional<WorldReader> reads;
  const recording::RecordedFrame* frame = nullptr;
};

// These leave the layout unset.
WorldView ViewOf(const simulation::Simulation& simulation);
WorldView ViewOf(const recording::RecordedFrame& frame);

}  // namespace taut::viewer

#endif  // TAUT_CLIENT_VIEWER_WORLD_VIEW_H_
