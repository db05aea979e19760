#include "server/simulation/reads/read.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/simulation/codec/encode.h"
#include "server/simulation/codec/shapes.h"
#include "server/simulation/drawing/draw.h"
#include "server/simulation/reads/queries.h"

namespace taut::simulation {
namespace {

constexpr size_t kDefaultPageSize = 1000;
constexpr size_t kMaxPageSize = 10'000;
// Under gRPC's default limit of 4 MiB.
constexpr size_t kMaxPageBytes = 2 << 20;
constexpr size_t kMaxConstraintStateBytes = 170;
// A group's state takes a pass over all the world's constraints, and a page holds up the ticks.
constexpr size_t kMaxConstraintVisitsPerPage = 1 << 24;

template <typename Def>
auto EncodeFound(const absl::StatusOr<Def>& def) -> absl::StatusOr<decltype(Encode(*def))> {
  TAUT_RETURN_IF_ERROR(def.status());
  return Encode(*def);
}

absl::StatusOr<v1::Shape> FindShape(const World& world, ShapeId id) {
  const auto shape = world.GetShape(id);
  TAUT_RETURN_IF_ERROR(shape.status());
  return Encode(id, **shape);
}

absl::StatusOr<v1::BodyInfo> FindBody(const World& world, BodyId id) {
  absl::StatusOr<v1::BodyInfo> info = EncodeFound(world.GetBody(id));
  if (info.ok() && info->body().has_vehicle())
    *info->mutable_vehicle_state() = Encode(*world.GetVehicleState(id));
  if (!info.ok() || !info->body().has_character()) return info;
  const absl::StatusOr<CharacterState> state = world.GetCharacterState(id);
  TAUT_RETURN_IF_ERROR(state.status());
  *info->mutable_character_state() = Encode(*state);
  return info;
}

v1::PrefabInfo DescribePrefab(uint32_t id, const Prefabs::Prefab& prefab) {
  const CompiledPrefab& compiled = *prefab.compiled;
  v1::PrefabInfo info;
  info.set_id(id);
  info.mutable_counts()->set_shapes(compiled.shapes);
  info.mutable_counts()->set_bodies(compiled.bodies.size());
  info.mutable_counts()->set_constraints(compiled.constraints.size());
  info.mutable_counts()->set_groups(compiled.groups.size());
  info.mutable_counts()->set_instances(prefab.instances);
  info.set_id_span(compiled.id_span);
  for (size_t i = 0; i < compiled.shapes; ++i) info.add_shapes(prefab.first_shape + i);
  return info;
}

v1::Instance DescribeInstance(uint32_t id, const Prefabs& prefabs) {
  v1::Instance instance;
  instance.set_id(id);
  instance.set_prefab(prefabs.instances().at(id));
  for (const BodyId body : prefabs.BodiesOf(id)) instance.add_bodies(body);
  for (const GroupId group : prefabs.GroupsOf(id)) instance.add_groups(group);
  return instance;
}

std::vector<uint32_t> KeysOf(const auto& map) {
  std::vector<uint32_t> keys;
  keys.reserve(map.size());
  for (const auto& [key, value] : map) keys.push_back(key);
  return keys;
}

template <typename Response, typename Item>
absl::StatusOr<Response> One(const Simulation& simulation, absl::StatusOr<Item> item,
                             Item* (Response::*field)()) {
  TAUT_RETURN_IF_ERROR(item.status());
  Response response;
  *response.mutable_version() = simulation.version();
  *(response.*field)() = *std::move(item);
  return response;
}

// `keys` ascend. A token is the last key of the page before, so paging neither repeats nor misses
// an object when others come and go.
template <typename Request, typename Response, typename Item, typename Key, typename Find>
absl::StatusOr<Response> Page(const Simulation& simulation, const Request& request,
                              Item* (Response::*add)(), const std::vector<Key>& keys, Find find,
                              size_t extra_bytes_each = 0) {
  const absl::StatusOr<size_t> page_size = PageSize(request.page_size());
  TAUT_RETURN_IF_ERROR(page_size.status());
  Key after = 0;
  if (!request.page_token().empty() && !absl::SimpleAtoi(request.page_token(), &after)) {
    return FieldError("page_token",
                      absl::StrCat(Quote(request.page_token()), " is not from a page"));
  }

  Response response;
  *response.mutable_version() = simulation.version();
  size_t count = 0;
  size_t bytes = 0;
  for (auto key = std::upper_bound(keys.begin(), keys.end(), after); key != keys.end(); ++key) {
    absl::StatusOr<Item> item = find(*key);
    TAUT_RETURN_IF_ERROR(item.status());
    bytes += item->ByteSizeLong() + extra_bytes_each;
    if (count == *page_size || (count > 0 && bytes > kMaxPageBytes)) {
      response.set_next_page_token(absl::StrCat(key[-1]));
      break;
    }
    *(response.*add)() = *std::move(item);
    ++count;
  }
  return response;
}

}  // namespace

absl::StatusOr<size_t> PageSize(uint32_t requested) {
  if (requested <= kMaxPageSize) return requested == 0 ? kDefaultPageSize : requested;
  return FieldError("page_size",
                    absl::StrCat("must be at most ", kMaxPageSize, ", but is ", requested));
}

absl::StatusOr<v1::GetShapeResponse> Read(const Simulation& simulation,
                                          const v1::GetShapeRequest& request) {
  return One(simulation, FindShape(simulation.world(), request.id()),
             &v1::GetShapeResponse::mutable_shape);
}

absl::StatusOr<v1::GetBodyResponse> Read(const Simulation& simulation,
                                         const v1::GetBodyRequest& request) {
  return One(simulation, FindBody(simulation.world(), request.id()),
             &v1::GetBodyResponse::mutable_body);
}

absl::StatusOr<v1::GetConstraintResponse> Read(const Simulation& simulation,
                                               const v1::GetConstraintRequest& request) {
  const World& world = simulation.world();
  auto response = One(simulation, EncodeFound(world.GetConstraint(request.id())),
                      &v1::GetConstraintResponse::mutable_constraint);
  if (response.ok()) *response->mutable_state() = Encode(*world.GetConstraintState(request.id()));
  return response;
}

absl::StatusOr<v1::GetGroupResponse> Read(const Simulation& simulation,
                                          const v1::GetGroupRequest& request) {
  const World& world = simulation.world();
  auto response = One(simulation, EncodeFound(world.GetGroup(request.id())),
                      &v1::GetGroupResponse::mutable_group);
  if (response.ok()) *response->mutable_state() = Encode(*world.GetGroupState(request.id()));
  return response;
}

absl::StatusOr<v1::ListShapesResponse> Read(const Simulation& simulation,
                                            const v1::ListShapesRequest& request) {
  const World& world = simulation.world();
  return Page(simulation, request, &v1::ListShapesResponse::add_shapes, world.ShapeIds(),
              [&](ShapeId id) { return FindShape(world, id); });
}

absl::StatusOr<v1::ListBodiesResponse> Read(const Simulation& simulation,
                                            const v1::ListBodiesRequest& request) {
  const World& world = simulation.world();
  return Page(simulation, request, &v1::ListBodiesResponse::add_bodies, world.BodyIds(),
              [&](BodyId id) { return FindBody(world, id); });
}

absl::StatusOr<v1::ListConstraintsResponse> Read(const Simulation& simulation,
                                                 const v1::ListConstraintsRequest& request) {
  const World& world = simulation.world();
  auto page = Page(
      simulation, request, &v1::ListConstraintsResponse::add_constraints, world.ConstraintIds(),
      [&](ConstraintId id) { return EncodeFound(world.GetConstraint(id)); },
      kMaxConstraintStateBytes);
  TAUT_RETURN_IF_ERROR(page.status());
  for (const v1::Constraint& constraint : page->constraints()) {
    *page->add_states() = Encode(*world.GetConstraintState(constraint.id()));
  }
  return page;
}

absl::StatusOr<v1::ListGroupsResponse> Read(const Simulation& simulation,
                                            const v1::ListGroupsRequest& request) {
  const World& world = simulation.world();
  const absl::StatusOr<size_t> page_size = PageSize(request.page_size());
  TAUT_RETURN_IF_ERROR(page_size.status());
  v1::ListGroupsRequest bounded = request;
  bounded.set_page_size(std::min(
      *page_size, kMaxConstraintVisitsPerPage / std::max<size_t>(world.counts().constraints, 1)));
  auto page = Page(simulation, bounded, &v1::ListGroupsResponse::add_groups, world.GroupIds(),
                   [&](GroupId id) { return EncodeFound(world.GetGroup(id)); });
  TAUT_RETURN_IF_ERROR(page.status());
  for (const v1::Group& group : page->groups()) {
    *page->add_states() = Encode(*world.GetGroupState(group.id()));
  }
  return page;
}

absl::StatusOr<v1::ListRaisedRigsResponse> Read(const Simulation& simulation,
                                                const v1::ListRaisedRigsRequest& request) {
  const std::vector<RaisedRig>& rigs = simulation.world().raised_rigs();
  std::vector<BodyId> keys;
  keys.reserve(rigs.size());
  for (const RaisedRig& rig : rigs) keys.push_back(rig.body);
  return Page(simulation, request, &v1::ListRaisedRigsResponse::add_rigs, keys, [&](BodyId body) {
    return Encode(*std::ranges::lower_bound(rigs, body, {}, &RaisedRig::body));
  });
}

absl::StatusOr<v1::ListIgnoredPairsResponse> Read(const Simulation& simulation,
                                                  const v1::ListIgnoredPairsRequest& request) {
  std::vector<uint64_t> keys;
  for (const auto& [a, b] : simulation.world().IgnoredPairs()) {
    keys.push_back(uint64_t{a} << 32 | b);
  }
  return Page(simulation, request, &v1::ListIgnoredPairsResponse::add_ignored_pairs, keys,
              [](uint64_t key) {
                v1::BodyPair pair;
                pair.set_body_a(key >> 32);
                pair.set_body_b(static_cast<BodyId>(key));
                return pair;
              });
}

absl::StatusOr<v1::ListPrefabsResponse> Read(const Simulation& simulation,
                                             const v1::ListPrefabsRequest& request) {
  const auto& prefabs = simulation.prefabs().prefabs();
  return Page(simulation, request, &v1::ListPrefabsResponse::add_prefabs, KeysOf(prefabs),
              [&](uint32_t id) { return DescribePrefab(id, prefabs.at(id)); });
}

absl::StatusOr<v1::ListInstancesResponse> Read(const Simulation& simulation,
                                               const v1::ListInstancesRequest& request) {
  const Prefabs& prefabs = simulation.prefabs();
  return Page(simulation, request, &v1::ListInstancesResponse::add_instances,
              KeysOf(prefabs.instances()),
              [&](uint32_t id) { return DescribeInstance(id, prefabs); });
}

absl::StatusOr<v1::ListSourcesResponse> Read(const Simulation& simulation,
                                             const v1::ListSourcesRequest& /*request*/) {
  v1::ListSourcesResponse response;
  *response.mutable_version() = simulation.version();
  for (v1::Source& source : simulation.sources()) *response.add_sources() = std::move(source);
  return response;
}

absl::StatusOr<v1::QueryResponse> Read(const Simulation& simulation,
                                       const v1::QueryRequest& request,
                                       const Interrupt& interrupt) {
  TAUT_RETURN_IF_ERROR(CheckQueries(request.queries()));
  v1::QueryResponse response;
  *response.mutable_version() = simulation.version();
  *response.mutable_answers() = Answer(simulation, request.queries(), interrupt);
  TAUT_RETURN_IF_ERROR(Poll(interrupt));
  if (const auto& admission = simulation.admission())
    TAUT_RETURN_IF_ERROR(Poll(admission->ended()));
  return response;
}

absl::StatusOr<v1::DrawResponse> Read(const Simulation& simulation, const v1::DrawRequest& request,
                                      const Interrupt& interrupt) {
  absl::StatusOr<v1::DrawResponse> response = drawing::Draw(simulation.world(), request, interrupt);
  if (response.ok()) *response->mutable_version() = simulation.version();
  return response;
}

}  // namespace taut::simulation
