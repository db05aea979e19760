#include "server/simulation/reads/queries.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/simulation/codec/decode.h"
#include "server/simulation/codec/encode.h"
#include "server/simulation/codec/encode_values.h"
#include "server/simulation/codec/known_fields.h"
#include "server/simulation/codec/shapes.h"
#include "server/simulation/reads/packed_rays.h"
#include "taut/pose_history.h"

namespace taut::simulation {
namespace {

// The solver is asked for at most about this many hits at once, which bounds the work that is
// wasted on a request that passes kMaxQueryResults.
constexpr size_t kHitsPerRound = 4 * kMaxQueryResults;
// A round that is stopped has no answers, but each costs a look at every awake body. So they start
// short and grow.
constexpr int kFirstRound = 256, kGrowthOfRounds = 4;
// Packed rays: how many take the room of one hit in a reply, and how many are cast at once.
constexpr int kRaysPerResult = 7, kRaysPerRound = 8192;

void Set(const Hit& hit, v1::Hit* out) {
  out->set_body(hit.body);
  out->set_part(hit.part);
  out->set_tag(hit.tag);
  simulation::Set(hit.point, out->mutable_point());
  simulation::Set(hit.normal, out->mutable_normal());
  out->set_distance(ShortestDouble(hit.distance));
  out->set_material(hit.material);
}

void Set(const Contact& contact, v1::Contact* out) {
  out->set_other(contact.other);
  out->set_other_tag(contact.other_tag);
  SetContactPoint(contact, out);
  simulation::Set(contact.force, out->mutable_force());
}

QueryFilter DecodeFilter(const v1::QueryFilter& filter) {
  QueryFilter result{.ignore = {filter.ignore().begin(), filter.ignore().end()},
                     .ignore_group = filter.ignore_group(),
                     .sensors = filter.sensors()};
  if (filter.has_mask()) result.mask = filter.mask();
  if (filter.has_solids()) result.solids = filter.solids();
  if (filter.has_query_only()) result.query_only = filter.query_only();
  return result;
}

// Queries that the solver answers in one call, and whose answers are then read in order.
struct QueryList {
  std::vector<Query> queries;
  Answers answers;
  size_t next = 0;
};

struct Round {
  QueryList& For(const v1::Query& query) {
    if (query.has_seen()) return seen;
    return query.has_at_tick() ? past : present;
  }

  QueryList present, past, seen;
  std::vector<double> ticks;               // of `past`
  std::vector<PoseHistory::Blend> blends;  // of `seen`
};

template <typename Item>
void Repeat(std::vector<Item>& items, size_t size) {
  if (!items.empty()) items.resize(size, Item(items.front()));
}

// Answers the queries of one request, within its limits.
class QueryRunner {
 public:
  QueryRunner(const Simulation& simulation, const Interrupt& interrupt)
      : simulation_(simulation), world_(simulation.world()), interrupt_(interrupt) {}

  // Answers some queries from the first that has no answer.
  void RunRound(const Queries& queries, int most,
                google::protobuf::RepeatedPtrField<v1::Answer>& answers) {
    std::vector<absl::Status> statuses;
    Round round;
    size_t hits = 0;
    const int end = std::min(queries.size(), answers.size() + most);
    for (int i = answers.size(); i < end && hits < kHitsPerRound; ++i) {
      statuses.push_back(stopped_.ok() ? CountResults(0) : stopped_);
      if (!statuses.back().ok()) continue;
      statuses.back() = Admit(queries[i], round);
      hits += std::min<size_t>(queries[i].max_hits(), limits::kMaxQueryHits);
    }
    stopped_.Update(Ask(round));

    for (absl::Status& status : statuses) {
      const int index = answers.size();
      const v1::Query& query = queries[index];
      v1::Answer& answer = *answers.Add();
      status.Update(stopped_);
      if (status.ok() && query.has_rays()) {
        status = SetRayHits(query, answer);
      } else if (status.ok()) {
        status = query.has_contacts() ? SetContacts(query.contacts().id(), answer)
                                      : SetHits(round.For(query), answer);
      }
      if (!status.ok()) *answer.mutable_error() = Encode(Within("queries", index, status));
    }
  }

 private:
  absl::Status Ask(Round& round) {
    const auto check = [&](const Progress& progress) {
      const std::optional<Admission>& admission = simulation_.admission();
      TAUT_RETURN_IF_ERROR(Poll(interrupt_));
      if (!admission) return absl::OkStatus();
      TAUT_RETURN_IF_ERROR(Poll(admission->ended()));
      return CheckCount("", work_ + progress.work, admission->limits().max_query_work,
                        "or more units of work in a request's queries", "max-query-work");
    };
    return RunMetered(check, [&] {
      world_.Ask(round.present.queries, round.present.answers);
      if (!round.ticks.empty()) {
        simulation_.poses()->Ask(round.ticks, round.past.queries, round.past.answers);
      }
      if (!round.blends.empty()) {
        simulation_.sent_poses()
            ->poses(*simulation_.poses())
            .AskBetween(round.blends, round.seen.queries, round.seen.answers);
      }
      work_ += MeteredWork();
    });
  }

  // Adds the query to the round, unless it is refused or is answered apart.
  absl::Status Admit(const v1::Query& query, Round& round) {
    TAUT_RETURN_IF_ERROR(CheckKnownFields(query));
    if (query.has_contacts()) {
      if (query.has_at_tick()) return FieldError("at_tick", "a contacts query takes none");
      if (query.has_seen()) return FieldError("seen", "a contacts query takes none");
      if (!query.has_filter() && !query.has_max_hits()) return absl::OkStatus();
      return FieldError(query.has_filter() ? "filter" : "max_hits", "a contacts query takes none");
    }
    if (query.has_rays())
      return query.has_max_hits() ? FieldError("max_hits", "a rays query takes none")
                                  : Within("rays", CheckSizes(query.rays()));
    Decoder decoder;
    Query decoded{DecodeKind(decoder, query), DecodeFilter(query.filter())};
    if (query.has_max_hits()) decoded.max_hits = query.max_hits();
    TAUT_RETURN_IF_ERROR(decoder.status());
    return Add(query, std::move(decoded), round);
  }

  absl::Status Add(const v1::Query& query, Query decoded, Round& round) {
    if (query.has_seen()) {
      if (query.has_at_tick()) return FieldError("seen", "cannot go with at_tick");
      TAUT_RETURN_IF_ERROR(CheckHasHistory("seen"));
      const auto blend = simulation_.sent_poses()->Find(query.seen(), simulation_.version());
      TAUT_RETURN_IF_ERROR(Within("seen", blend.status()));
      round.blends.push_back(*blend);
    } else if (query.has_at_tick()) {
      TAUT_RETURN_IF_ERROR(CheckTick(query.at_tick()));
      round.ticks.push_back(query.at_tick());
    }
    round.For(query).queries.push_back(std::move(decoded));
    return absl::OkStatus();
  }

  absl::Status CheckHasHistory(absl::string_view field) const {
    if (simulation_.poses() != nullptr) return absl::OkStatus();
    return FieldError(field, "the world keeps no history; set its history_ticks",
                      absl::StatusCode::kFailedPrecondition);
  }

  absl::Status CheckTick(double tick) const {
    if (!(std::abs(tick) <= 0x1p62)) {
      return FieldError("at_tick", absl::StrCat("must be a number of ticks, but is ", tick));
    }
    TAUT_RETURN_IF_ERROR(CheckHasHistory("at_tick"));
    const uint64_t oldest = simulation_.oldest_tick();
    const bool outside =
        tick < static_cast<double>(oldest) || tick > static_cast<double>(world_.tick());
    if (!outside) return absl::OkStatus();
    return FieldError("at_tick",
                      absl::StrCat("the history holds ticks ", oldest, " to ", world_.tick()),
                      absl::StatusCode::kOutOfRange);
  }

  decltype(Query::kind) DecodeKind(Decoder& decoder, const v1::Query& query) {
    if (const v1::RayQuery& ray = query.ray(); query.has_ray()) {
      return RayQuery{PositionOf(ray.origin()), decoder.Vector("ray.direction", ray.direction()),
                      decoder.Number("ray.max_distance", ray.max_distance())};
    }
    if (const v1::CastQuery& cast = query.cast(); query.has_cast()) {
      return decoder.Nested("cast", [&] {
        return CastQuery{ShapeOf(decoder, cast), PositionOf(cast.position()),
                         decoder.RotationOf(cast), decoder.Vector("direction", cast.direction()),
                         decoder.Number("max_distance", cast.max_distance())};
      });
    }
    if (const v1::OverlapQuery& overlap = query.overlap(); query.has_overlap()) {
      return decoder.Nested("overlap", [&] {
        return OverlapQuery{ShapeOf(decoder, overlap), PositionOf(overlap.position()),
                            decoder.RotationOf(overlap)};
      });
    }
    if (const v1::ClosestQuery& closest = query.closest(); query.has_closest()) {
      return ClosestQuery{PositionOf(closest.point()),
                          decoder.Number("closest.max_distance", closest.max_distance())};
    }
    decoder.Fail(FieldError("kind", "needs one of ray, rays, cast, overlap, closest and contacts"));
    return {};
  }

  ShapePtr ShapeOf(Decoder& decoder, const auto& query) {
    absl::StatusOr<ShapePtr> shape =
        query.has_inline_shape() ? MakeInline(query.inline_shape()) : Find(query.shape());
    decoder.Fail(shape.status());
    return shape.value_or(nullptr);
  }

  absl::StatusOr<ShapePtr> Find(ShapeId id) const {
    if (id == 0) return FieldError("shape", "needs the id of a shape, or else inline_shape");
    absl::StatusOr<ShapePtr> shape = world_.GetShape(id);
    if (shape.ok()) return shape;
    return FieldError("shape", absl::StrCat("there is no shape ", id), absl::StatusCode::kNotFound);
  }

  absl::StatusOr<ShapePtr> MakeInline(const v1::Shape& shape) {
    if (shape.id() != 0) return FieldError("inline_shape.id", "must be left out");
    if (shape.has_mesh() || shape.has_height_field() || shape.has_upload()) {
      return FieldError("inline_shape", "must be convex or a compound, and not an upload");
    }
    const size_t complexity = shape_complexity_ + ComplexityOf(shape);
    TAUT_RETURN_IF_ERROR(CheckCount("inline_shape", complexity, kMaxQueryShapeComplexity,
                                    "numbers in the inline shapes of one request"));
    shape_complexity_ = complexity;
    absl::StatusOr<ShapePtr> made = MakeShape(shape, {});
    TAUT_RETURN_IF_ERROR(Within("inline_shape", made.status()));
    return made;
  }

  absl::Status SetHits(QueryList& asked, v1::Answer& answer) {
    const Answers& found = asked.answers;
    const size_t query = asked.next++;
    TAUT_RETURN_IF_ERROR(found.statuses[query]);
    TAUT_RETURN_IF_ERROR(CountResults(found.HitsOf(query).size()));
    for (const Hit& hit : found.HitsOf(query)) Set(hit, answer.add_hits());
    return absl::OkStatus();
  }

  absl::Status SetRayHits(const v1::Query& query, v1::Answer& answer) {
    const int count = CountOf(query.rays());
    TAUT_RETURN_IF_ERROR(CountResults((count + kRaysPerResult - 1) / kRaysPerResult));
    Round round;
    TAUT_RETURN_IF_ERROR(Add(query, {RayQuery{}, DecodeFilter(query.filter())}, round));
    QueryList& asked = round.For(query);
    v1::RayHits hits;
    for (int first = 0; first < count; first += kRaysPerRound) {
      const int size = std::min(kRaysPerRound, count - first);
      Repeat(asked.queries, size);
      Repeat(round.ticks, size);
      Repeat(round.blends, size);
      for (int i = 0; i < size; ++i) asked.queries[i].kind = RayAt(query.rays(), first + i);
      stopped_.Update(Ask(round));
      TAUT_RETURN_IF_ERROR(stopped_);
      TAUT_RETURN_IF_ERROR(AppendFirstHits(asked.answers, hits));
    }
    *answer.mutable_ray_hits() = std::move(hits);
    return absl::OkStatus();
  }

  absl::Status SetContacts(BodyId id, v1::Answer& answer) {
    TAUT_RETURN_IF_ERROR(CountResults(0));
    const absl::StatusOr<std::vector<Contact>> contacts = world_.GetContacts(id);
    TAUT_RETURN_IF_ERROR(Within("contacts", contacts.status()));
    TAUT_RETURN_IF_ERROR(CountResults(contacts->size()));
    for (const Contact& contact : *contacts) Set(contact, answer.add_contacts());
    return absl::OkStatus();
  }

  // Counts them against the limit of a reply. After one failure, every call fails.
  absl::Status CountResults(size_t results) {
    results_ += results;
    if (results_ <= kMaxQueryResults) return absl::OkStatus();
    return absl::ResourceExhaustedError(
        absl::StrCat("a reply holds at most ", kMaxQueryResults, " hits and contacts"));
  }

  const Simulation& simulation_;
  const World& world_;
  const Interrupt& interrupt_;
  absl::Status stopped_;
  size_t work_ = 0;
  size_t results_ = 0;
  size_t shape_complexity_ = 0;
};

}  // namespace

absl::Status CheckQueries(const Queries& queries) {
  return CheckCount("queries", queries.size(), kMaxQueries, "queries");
}

google::protobuf::RepeatedPtrField<v1::Answer> Answer(const Simulation& simulation,
                                                      const Queries& queries,
                                                      const Interrupt& interrupt) {
  google::protobuf::RepeatedPtrField<v1::Answer> answers;
  QueryRunner runner(simulation, interrupt);
  for (int most = kFirstRound; answers.size() < queries.size() && Poll(interrupt).ok();
       most = std::min(kGrowthOfRounds * most, queries.size())) {
    runner.RunRound(queries, most, answers);
  }
  return answers;
}

}  // namespace taut::simulation
