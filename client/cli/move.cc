// A move keeps its progress in the holds of the world and its copy, which the servers change by
// compare-and-swap and keep on disk:
//
//   step      source                 target
//   hold      leaving ID for TARGET
//   copy      leaving ID for TARGET  arriving ID from SOURCE
//   commit    left ID for TARGET     arriving ID from SOURCE
//   start     left ID for TARGET     (running)
//   clear                            (running)
//
// Each attempt has a new id and makes at most one copy, and only the copy that a commit names is
// ever started. So an attempt that takes over a hold, or a release of it, shuts out the one before.
#include "client/cli/move.h"

#include <optional>
#include <random>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "client/cli/output.h"
#include "client/cli/support.h"

namespace taut::cli {
namespace {

using client::Client;

constexpr char kLeaving[] = "leaving";
constexpr char kLeft[] = "left";
constexpr char kArriving[] = "arriving";
constexpr size_t kMaxPeerBytes = 400;  // a hold has 512
// The load of an attempt that was killed keeps the name until the target has seen it through.
constexpr int kLoadTries = 50;
constexpr absl::Duration kLoadInterval = absl::Milliseconds(100);

// What a move writes in a hold. Any other hold reads as an empty one of these.
struct Mark {
  static Mark Of(const v1::World& world) {
    const std::vector<std::string> words = absl::StrSplit(world.hold(), absl::MaxSplits(' ', 3));
    if (words.size() != 4) return {};
    Mark mark{words[0], words[1], words[3]};
    return mark.Text() == world.hold() ? mark : Mark();
  }

  std::string Text() const {
    return absl::StrCat(stage, " ", id, stage == kArriving ? " from " : " for ", peer);
  }

  std::string stage;
  std::string id;
  std::string peer;  // the other server
};

std::string PeerName(const MoveEnd& end) {
  return absl::CHexEscape(end.address).substr(0, kMaxPeerBytes);
}

std::string NewAttemptId() {
  std::random_device random;
  return absl::StrFormat("%08x%08x", random(), random());
}

absl::Status At(const MoveEnd& end, const absl::Status& status) {
  return {status.code(), absl::StrCat(end.address, ": ", status.message())};
}

absl::Status Explain(const absl::Status& status, absl::string_view outcome) {
  return {status.code(), absl::StrCat(status.message(), "; ", outcome)};
}

// The reply waits for the disk, even if nothing changes.
absl::StatusOr<v1::UpdateWorldResponse> SwapHold(const Client& client, const std::string& world,
                                                 const std::string& from, const std::string& to) {
  v1::UpdateWorldRequest request;
  request.set_world(world);
  request.set_if_hold(from);
  request.set_hold(to);
  return client.Call(request);
}

absl::Status DeleteHeld(const Client& client, const std::string& world, const std::string& hold) {
  v1::DeleteWorldRequest request;
  request.set_world(world);
  request.set_if_hold(hold);
  absl::Status status = client.Call(request).status();
  return absl::IsNotFound(status) ? absl::OkStatus() : status;
}

class Mover {
 public:
  Mover(const MoveEnd& source, const MoveEnd& target, const std::string& world)
      : source_(source), target_(target), world_(world) {}

  absl::Status Run() {
    std::optional<v1::World> original, copy;
    TAUT_RETURN_IF_ERROR(Find(source_, original));
    TAUT_RETURN_IF_ERROR(Find(target_, copy));
    if (!original) return ReportAbsent(copy);
    if (Mark::Of(*original).stage == kLeft) return Resume(*original, copy);
    TAUT_RETURN_IF_ERROR(CheckMovable(*original, copy));

    CatchInterrupts();
    if (const absl::Status copied = HoldAndCopy(*original); !copied.ok()) {
      DeleteHeld(target_.client, world_, Hold(kArriving)).IgnoreError();
      return AbortMove(copied);
    }
    const auto committed = SwapHold(source_.client, world_, Hold(kLeaving), Hold(kLeft));
    if (!committed.ok()) return AbortMove(At(source_, committed.status()));
    return Finish(committed->world(), Hold(kArriving), "");
  }

 private:
  std::string Hold(absl::string_view stage) const {
    return Mark{std::string(stage), id_, PeerName(stage == kArriving ? source_ : target_)}.Text();
  }

  absl::Status Find(const MoveEnd& end, std::optional<v1::World>& world) const {
    const absl::StatusOr<v1::World> found = end.client.GetWorld(world_);
    world.reset();
    if (found.ok()) world = *found;
    return absl::IsNotFound(found.status()) ? absl::OkStatus() : At(end, found.status());
  }

  absl::Status ReportAbsent(const std::optional<v1::World>& copy) const {
    if (!copy) return At(source_, absl::NotFoundError(absl::StrCat("no world is named ", world_)));
    if (Mark::Of(*copy).stage == kArriving) {
      return absl::FailedPreconditionError(absl::StrCat(
          source_.address, " has no such world, and the copy on ", target_.address, " is held as '",
          copy->hold(), "'. If the original is lost, start the copy with taut release --force"));
    }
    PrintResult(Printable(absl::StrCat(world_, " is already on ", target_.address)) + "\n",
                {{"name", world_}, {"version", ToJson(copy->version())}});
    return absl::OkStatus();
  }

  // An earlier attempt's copy is in nobody's way.
  absl::Status CheckNameIsFree(const std::optional<v1::World>& copy) const {
    if (!copy) return absl::OkStatus();
    const Mark mark = Mark::Of(*copy);
    if (mark.stage == kArriving && mark.peer == PeerName(source_)) return absl::OkStatus();
    return absl::AlreadyExistsError(
        absl::StrCat(target_.address, " already has a world named ", world_,
                     copy->hold().empty() ? "" : absl::StrCat(", held as '", copy->hold(), "'")));
  }

  absl::Status CheckMovable(const v1::World& original, const std::optional<v1::World>& copy) const {
    if (!original.hold().empty() && Mark::Of(original).stage != kLeaving) {
      return absl::FailedPreconditionError(
          absl::StrCat(world_, " is held as '", original.hold(), "' on ", source_.address));
    }
    TAUT_RETURN_IF_ERROR(CheckNameIsFree(copy));
    const auto from = source_.client.Call(v1::GetServerRequest());
    TAUT_RETURN_IF_ERROR(At(source_, from.status()));
    const auto to = target_.client.Call(v1::GetServerRequest());
    TAUT_RETURN_IF_ERROR(At(target_, to.status()));
    if (from->simulation_version() == to->simulation_version()) return absl::OkStatus();
    return absl::FailedPreconditionError(absl::StrCat(
        "the servers have simulation versions ", from->simulation_version(), " and ",
        to->simulation_version(), ", so the hash would change; use taut save and taut load"));
  }

  absl::Status HoldAndCopy(const v1::World& original) const {
    const auto held = SwapHold(source_.client, world_, original.hold(), Hold(kLeaving));
    TAUT_RETURN_IF_ERROR(At(source_, held.status()));
    const auto save = source_.client.SaveWorld(world_, /*history=*/true);
    TAUT_RETURN_IF_ERROR(At(source_, save.status()));
    const absl::StatusOr<v1::World> copy = Load(held->world(), save->data());
    TAUT_RETURN_IF_ERROR(copy.status());

    const v1::Version& wanted = held->world().version();
    if (copy->version().hash() != wanted.hash() || copy->version().tick() != wanted.tick()) {
      return absl::DataLossError(absl::StrCat("the copy has ", Describe(copy->version()),
                                              ", but the original has ", Describe(wanted)));
    }
    if (!copy->halted().empty() && held->world().halted().empty()) {
      return At(target_, absl::ResourceExhaustedError("it could not tick: " + copy->halted()));
    }
    return Interrupted() ? absl::CancelledError("interrupted") : absl::OkStatus();
  }

  absl::StatusOr<v1::World> Load(const v1::World& original, const std::string& save) const {
    v1::LoadWorldRequest request;
    request.set_world(world_);
    request.set_clock(original.clock());
    request.set_lease_seconds(original.lease_seconds());
    request.set_hold(Hold(kArriving));
    for (int tries = 1;; ++tries) {
      TAUT_RETURN_IF_ERROR(ClearEarlierCopy());
      absl::StatusOr<v1::World> copy = target_.client.LoadWorld(request, save);
      if (copy.ok()) return copy;
      const bool taken = absl::IsAborted(copy.status()) || absl::IsAlreadyExists(copy.status());
      if (!taken || tries == kLoadTries || Interrupted()) return At(target_, copy.status());
      absl::SleepFor(kLoadInterval);
    }
  }

  absl::Status ClearEarlierCopy() const {
    std::optional<v1::World> original, copy;
    TAUT_RETURN_IF_ERROR(Find(target_, copy));
    if (!copy) return absl::OkStatus();
    TAUT_RETURN_IF_ERROR(CheckNameIsFree(copy));
    // The copy is an earlier attempt's only if this one still has the hold after seeing it.
    TAUT_RETURN_IF_ERROR(Find(source_, original));
    if (!original || original->hold() != Hold(kLeaving)) {
      return absl::AbortedError("another move, or a release, has taken over");
    }
    return At(target_, DeleteHeld(target_.client, world_, copy->hold()));
  }

  // A commit whose reply was lost may have happened. If so, the release fails.
  absl::Status AbortMove(const absl::Status& cause) const {
    if (SwapHold(source_.client, world_, Hold(kLeaving), "").ok()) {
      DeleteHeld(target_.client, world_, Hold(kArriving)).IgnoreError();
      return Explain(cause, absl::StrCat(world_, " goes on at ", source_.address));
    }
    std::optional<v1::World> original;
    if (Find(source_, original).ok() && original && original->hold().empty()) return cause;
    return Explain(cause, absl::StrCat(world_, " may be held until this move is run again"));
  }

  absl::Status Resume(const v1::World& original, const std::optional<v1::World>& copy) const {
    const Mark commit = Mark::Of(original);
    const Mark arrival = copy ? Mark::Of(*copy) : Mark();
    const bool waits = arrival.stage == kArriving && arrival.id == commit.id;
    if (!waits && commit.peer != PeerName(target_)) {
      return absl::FailedPreconditionError(
          absl::StrCat(world_, " has left for ", commit.peer, ", so finish the move to there"));
    }
    if (!waits && (!copy || arrival.stage == kArriving)) {
      return absl::FailedPreconditionError(absl::StrCat(
          world_, " has left for ", commit.peer, ", which no longer has it. If it was lost there, ",
          "use taut release --force; if it was deleted or moved on, taut release --delete"));
    }
    // What was only read may not be on disk yet, so both holds are written again.
    TAUT_RETURN_IF_ERROR(
        At(source_, SwapHold(source_.client, world_, original.hold(), original.hold()).status()));
    return Finish(original, copy->hold(), waits ? "" : copy->hold());
  }

  absl::Status Finish(const v1::World& original, const std::string& copy_hold,
                      const std::string& next_hold) const {
    absl::Status status =
        At(target_, SwapHold(target_.client, world_, copy_hold, next_hold).status());
    if (status.ok()) status = At(source_, DeleteHeld(source_.client, world_, original.hold()));
    if (!status.ok()) return Explain(status, "run this move again to finish it");
    PrintVersion(absl::StrCat("moved ", world_, " to ", target_.address), world_,
                 original.version());
    return absl::OkStatus();
  }

  const MoveEnd& source_;
  const MoveEnd& target_;
  const std::string& world_;
  const std::string id_ = NewAttemptId();
};

}  // namespace

absl::Status MoveWorld(const MoveEnd& source, const MoveEnd& target, const std::string& world) {
  return Mover(source, target, world).Run();
}

absl::Status ReleaseWorld(const Client& client, const std::string& world,
                          const ReleaseOptions& options) {
  const absl::StatusOr<v1::World> found = client.GetWorld(world);
  TAUT_RETURN_IF_ERROR(found.status());
  const std::string& hold = found->hold();
  if (hold.empty()) return absl::FailedPreconditionError(absl::StrCat(world, " is not held"));
  if (options.remove) {
    TAUT_RETURN_IF_ERROR(DeleteHeld(client, world, hold));
    PrintResult("", {{"name", world}});
    return absl::OkStatus();
  }
  if (Mark::Of(*found).stage != kLeaving && !options.force) {
    return absl::FailedPreconditionError(
        absl::StrCat(world, " is held as '", hold,
                     "', so another server may be running it. Finish the move, or use --force"));
  }
  const auto released = SwapHold(client, world, hold, "");
  TAUT_RETURN_IF_ERROR(released.status());
  PrintVersion("released " + world, world, released->world().version());
  return absl::OkStatus();
}

}  // namespace taut::cli
