// Talks to a tautd. A refusal comes back with the server's status code and its message, which reads
// "<field>: <reason>".
#ifndef TAUT_CLIENT_CLIENT_H_
#define TAUT_CLIENT_CLIENT_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "taut/client/watch.h"
#include "taut/v1/world_service.pb.h"

namespace taut::client {

inline constexpr char kDefaultAddress[] = "127.0.0.1:8288";

class Connection;
class Recording;
class StepStream;

// Internal: it may change in any release.
namespace internal {

template <typename Caller, typename Request, typename Visit>
absl::Status ForEachPage(const Caller& caller, Request request, Visit visit) {
  do {
    const auto page = caller.Call(request);
    if (!page.ok()) return page.status();
    visit(*page);
    request.set_page_token(page->next_page_token());
  } while (!request.page_token().empty());
  return absl::OkStatus();
}

}  // namespace internal

// How a client and its server come to trust each other. The TLS files are in PEM, and are read
// once.
struct Credentials {
  // Any of the four that follow also turns TLS on. A Unix socket never has it.
  bool tls = false;
  std::string ca_file;                     // default: the system's authorities
  std::string certificate_file, key_file;  // for a server that asks for them
  std::string server_name;                 // in its certificate; default: the address's host

  // One or neither. The file holds only the token, and a new one there is in use within a second.
  std::string token, token_file;
  bool insecure = false;  // lets a token go to another machine without TLS
};

// Any number of threads may use one, and copies share a connection. Calls block.
class Client {
 public:
  // `address` is HOST:PORT or unix:PATH. It connects at the first call, and again after a failure.
  explicit Client(const std::string& address = kDefaultAddress);
  // The same, with TLS or a token. It fails only if the credentials cannot be used.
  static absl::StatusOr<Client> Connect(const std::string& address, const Credentials& credentials);

  // A copy whose calls, and whole streams, fail after `timeout`. By default they wait for ever.
  Client WithTimeout(absl::Duration timeout) const;
  // A call that names a world has that name in its `taut-world` header, by which a proxy finds the
  // server. This gives a copy whose other calls, such as uploads, go to `world`'s server.
  Client RoutedTo(std::string world) const;

  // Waits until the server is there and says that it is ready, or for the timeout. Needs no token.
  absl::Status WaitUntilReady() const;

  // It uploads the scene's large shapes first, as Apply does a batch's.
  absl::StatusOr<v1::World> CreateWorld(const std::string& world, v1::Scene scene = {},
                                        v1::Clock clock = v1::CLOCK_MANUAL,
                                        uint32_t history_ticks = 0) const;
  absl::StatusOr<v1::World> GetWorld(const std::string& world) const;
  absl::Status DeleteWorld(const std::string& world) const;
  absl::StatusOr<v1::StepResponse> Step(const std::string& world, uint32_t ticks) const;
  // Sends one batch and asks for no ticks. If the batch fails, its error is the status.
  absl::StatusOr<v1::BatchResult> Apply(const std::string& world, v1::Batch batch) const;
  absl::StatusOr<v1::BodyInfo> GetBody(const std::string& world, uint32_t id) const;
  // Takes the world back to a tick in its history.
  absl::StatusOr<v1::StepResponse> Rewind(const std::string& world, uint64_t tick) const;

  // The parts joined: `data` is the whole save.
  absl::StatusOr<v1::SaveWorldResponse> SaveWorld(const std::string& world,
                                                  bool history = false) const;
  // Sends a save of any size, in parts.
  absl::StatusOr<v1::World> LoadWorld(const std::string& world, absl::string_view save,
                                      v1::Clock clock = v1::CLOCK_MANUAL,
                                      bool replace = false) const;
  // The same with every option. `request` is the first part, less its data.
  absl::StatusOr<v1::World> LoadWorld(v1::LoadWorldRequest request, absl::string_view save) const;
  // The copy has a manual clock and no history yet. Call takes a request for any other.
  absl::StatusOr<v1::World> ForkWorld(const std::string& world, const std::string& new_world) const;
  // It downloads the large shapes too, so the scene needs nothing from this server.
  absl::StatusOr<v1::Scene> ExportScene(const std::string& world) const;

  // Sends a shape of any size, in parts, and waits until the server has prepared it.
  absl::StatusOr<v1::Upload> UploadShape(const v1::Shape& shape) const;
  // The whole of an upload. A mesh has `coordinates`.
  absl::StatusOr<v1::Shape> DownloadShape(const std::string& key) const;
  // Replaces the large shapes of a batch with uploads, so that it fits in a request of your own.
  // Errors name the field within the batch.
  absl::Status UploadLargeShapes(v1::Batch& batch) const;

  StepStream OpenStepStream() const;
  Watch WatchWorld(const std::string& world, const WatchOptions& options = {},
                   std::optional<v1::Resume> resume = std::nullopt) const;
  Recording RecordWorld(const std::string& world) const;

  // Every unary call of the API, as it is.
  absl::StatusOr<v1::GetServerResponse> Call(const v1::GetServerRequest& request) const;
  absl::StatusOr<v1::CreateWorldResponse> Call(const v1::CreateWorldRequest& request) const;
  absl::StatusOr<v1::GetWorldResponse> Call(const v1::GetWorldRequest& request) const;
  absl::StatusOr<v1::ListWorldsResponse> Call(const v1::ListWorldsRequest& request) const;
  absl::StatusOr<v1::UpdateWorldResponse> Call(const v1::UpdateWorldRequest& request) const;
  absl::StatusOr<v1::DeleteWorldResponse> Call(const v1::DeleteWorldRequest& request) const;
  absl::StatusOr<v1::ForkWorldResponse> Call(const v1::ForkWorldRequest& request) const;
  absl::StatusOr<v1::StepResponse> Call(const v1::StepRequest& request) const;
  absl::StatusOr<v1::GetShapeResponse> Call(const v1::GetShapeRequest& request) const;
  absl::StatusOr<v1::ListShapesResponse> Call(const v1::ListShapesRequest& request) const;
  absl::StatusOr<v1::GetBodyResponse> Call(const v1::GetBodyRequest& request) const;
  absl::StatusOr<v1::ListBodiesResponse> Call(const v1::ListBodiesRequest& request) const;
  absl::StatusOr<v1::GetConstraintResponse> Call(const v1::GetConstraintRequest& request) const;
  absl::StatusOr<v1::ListConstraintsResponse> Call(const v1::ListConstraintsRequest& request) const;
  absl::StatusOr<v1::GetGroupResponse> Call(const v1::GetGroupRequest& request) const;
  absl::StatusOr<v1::ListGroupsResponse> Call(const v1::ListGroupsRequest& request) const;
  absl::StatusOr<v1::ListRaisedRigsResponse> Call(const v1::ListRaisedRigsRequest& request) const;
  absl::StatusOr<v1::ListIgnoredPairsResponse> Call(
      const v1::ListIgnoredPairsRequest& request) const;
  absl::StatusOr<v1::ListPrefabsResponse> Call(const v1::ListPrefabsRequest& request) const;
  absl::StatusOr<v1::ListInstancesResponse> Call(const v1::ListInstancesRequest& request) const;
  absl::StatusOr<v1::ListSourcesResponse> Call(const v1::ListSourcesRequest& request) const;
  absl::StatusOr<v1::QueryResponse> Call(const v1::QueryRequest& request) const;
  absl::StatusOr<v1::DrawResponse> Call(const v1::DrawRequest& request) const;
  absl::StatusOr<v1::GetUploadResponse> Call(const v1::GetUploadRequest& request) const;

  // Calls `visit` with each response to a List request, to the last page.
  template <typename Request, typename Visit>
  absl::Status ForEachPage(Request request, Visit visit) const {
    return internal::ForEachPage(*this, std::move(request), std::move(visit));
  }

 private:
  friend class Connection;
  explicit Client(std::shared_ptr<Connection> connection);

  std::shared_ptr<Connection> connection_;
  absl::Duration timeout_ = absl::InfiniteDuration();
  std::string route_;
};

// Exchanges with one world, for one thread at a time. Each reply covers all that happened since the
// one before.
class StepStream {
 public:
  StepStream(StepStream&&) noexcept;
  ~StepStream();

  // The first call opens the stream. An error ends it, and every later call gives that again.
  absl::StatusOr<v1::StepResponse> Step(v1::StepRequest request);

 private:
  friend class Client;
  struct Impl;
  explicit StepStream(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

// The file that records one world, as it grows. For one thread at a time.
class Recording {
 public:
  Recording(Recording&&) noexcept;
  ~Recording();

  // Waits for the next part. The first shows that the recording has begun. Empty once the world has
  // been deleted.
  absl::StatusOr<std::optional<v1::RecordWorldResponse>> Next();
  // Makes Next fail with CANCELLED. Any thread may call it.
  void Cancel();

 private:
  friend class Client;
  struct Impl;
  explicit Recording(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

// OK if the batch was applied.
absl::Status StatusOf(const v1::BatchResult& result);
// OK if the query was answered.
absl::Status StatusOf(const v1::Answer& answer);

}  // namespace taut::client

#endif  // TAUT_CLIENT_CLIENT_H_
