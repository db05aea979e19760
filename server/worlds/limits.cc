#include "server/worlds/limits.h"

#include <array>

#include "server/simulation/rollback/input_buffer.h"
#include "server/simulation/state_machine/simulation.h"
#include "taut/limits.h"

namespace taut::worlds {
namespace {

// Where neither the solver nor a file format sets a bound.
constexpr size_t kMany = 1 << 30;
constexpr size_t kVast = size_t{1} << 50;

constexpr auto kFlags = std::to_array<LimitFlag>({
    {"max-worlds", &Limits::max_worlds, 1, kMany, "Worlds"},
    {"max-memory", &Limits::max_memory, 0, kVast,
     "Memory at which worlds stop growing; 0 for 80% of what the process may use", true},
    {"max-bodies", &Limits::max_bodies, 1, limits::kMaxBodies, "Bodies in a world"},
    {"max-constraints", &Limits::max_constraints, 0, limits::kMaxConstraints,
     "Constraints in a world"},
    {"max-contacts", &Limits::max_contacts, 0, kMany,
     "Pairs of bodies that touch or nearly do, past which a world halts"},
    {"max-triangles", &Limits::max_triangles, 0, Limits().max_triangles,
     "Triangles in a mesh or a height field"},
    {"max-multiplier", &Limits::max_multiplier, 1, limits::kMaxMultiplier, "A group's multiplier"},
    {"max-direct-group", &Limits::max_direct_group, 0, kMany,
     "Bodies and constraints in a group that may use the direct solver"},
    {"max-work", &Limits::max_work, 1, kVast, "Units of work in a tick, a correction or a rewind"},
    {"max-query-work", &Limits::max_query_work, 1, kVast, "Units of work in a request's queries"},
    {"max-history-ticks", &Limits::max_history_ticks, 0, simulation::Simulation::kMaxHistoryTicks,
     "A world's history_ticks"},
    {"max-request-bytes", &Limits::max_request_bytes, 2 << 20, kMany, "Size of one message", true},
    {"max-commands", &Limits::max_commands, 1, kMany,
     "Commands in a request, or stamped for one tick"},
    {"max-ticks", &Limits::max_ticks, 1, Limits().max_ticks, "Ticks in one Step"},
    {"max-queued-requests", &Limits::max_queued_requests, 1, kMany,
     "Unanswered requests to a world"},
    {"max-queued-bytes", &Limits::max_queued_bytes, 1, kVast,
     "Size of the unanswered requests to a world, or of all scenes that wait to be built", true},
    {"max-stamped-batches", &Limits::max_stamped_batches, 0, simulation::InputBuffer::kMaxWaiting,
     "Stamped batches that wait in a world"},
    {"max-streams", &Limits::max_streams, 0, kMany, "Watches and step streams on a world"},
    {"max-token-percent", &Limits::max_token_percent, 1, 100,
     "The share of calls, transfers, and a world's streams and queue, that one of several tokens "
     "may take"},
    {"max-idle-seconds", &Limits::max_idle_seconds, 1, 24 * 3600,
     "How long a transfer may wait for its client to send or read a message"},
});
static_assert(kFlags.size() == sizeof(Limits) / sizeof(size_t));

}  // namespace

std::span<const LimitFlag> LimitFlags() { return kFlags; }

}  // namespace taut::worlds
