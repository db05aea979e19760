// Makes one replacement of several. Each object comes from the latest whose selection covers it.
#include <algorithm>
#include <functional>
#include <iterator>
#include <utility>

#include "solver/save/caches.h"
#include "taut/embed/fragment.h"

namespace taut {
namespace {

static_assert(kMemberCount<ObjectRecords> == 11 && kMemberCount<Caches> == 7,
              "Combiner must take each list of objects");

// Adds those of `items` that `wanted` takes. Both lists ascend by `key`.
template <typename Item>
void AddSome(const std::vector<Item>& items, auto&& wanted, auto&& key, std::vector<Item>& list) {
  const auto known = std::ssize(list);
  std::ranges::copy_if(items, std::back_inserter(list), wanted);
  std::ranges::inplace_merge(list, list.begin() + known, {}, key);
}

class Combiner {
 public:
  explicit Combiner(const Replacement& latest)
      : selection_(latest.selection),
        record_(latest.fragment.record),
        caches_(*latest.fragment.caches) {}

  void AddEarlier(const Replacement& earlier) {
    const WorldRecord& record = earlier.fragment.record;
    const Caches& caches = *earlier.fragment.caches;
    AddObjects(record, caches);
    AddLinks(record, caches);
    ShapeMap shapes(record_.shapes.begin(), record_.shapes.end());
    shapes.insert(record.shapes.begin(), record.shapes.end());
    record_.shapes.assign(shapes.begin(), shapes.end());
    selection_ = {Union(selection_.bodies, earlier.selection.bodies),
                  Union(selection_.groups, earlier.selection.groups)};
  }

  Replacement Take() {
    return {std::move(selection_),
            {std::move(record_), std::make_shared<const Caches>(std::move(caches_))}};
  }

 private:
  static std::vector<uint32_t> Union(const std::vector<uint32_t>& a,
                                     const std::vector<uint32_t>& b) {
    std::vector<uint32_t> ids;
    std::ranges::set_union(a, b, std::back_inserter(ids));
    return ids;
  }

  bool Covers(BodyId id) const { return std::ranges::binary_search(selection_.bodies, id); }

  void AddObjects(const WorldRecord& record, const Caches& caches) {
    const auto add = [](const auto& covered, const auto& items, auto id_of, auto& list) {
      const auto wanted = [&](const auto& item) {
        return !std::ranges::binary_search(covered, std::invoke(id_of, item));
      };
      AddSome(items, wanted, id_of, list);
    };
    const auto id_of_def = [](const auto& item) { return item.def.id; };
    const auto id_of_state = [](const auto& item) { return item.state.id; };
    add(selection_.groups, record.groups, &GroupDef::id, record_.groups);
    add(selection_.groups, caches.groups, &GroupCache::id, caches_.groups);
    add(selection_.bodies, record.bodies, id_of_def, record_.bodies);
    add(selection_.bodies, caches.bodies, &BodyCache::id, caches_.bodies);
    add(selection_.bodies, record.characters, id_of_state, record_.characters);
    add(selection_.bodies, caches.characters, &CharacterCache::id, caches_.characters);
    add(selection_.bodies, record.vehicles, id_of_state, record_.vehicles);
  }

  // Each goes with either of its bodies.
  void AddLinks(const WorldRecord& record, const Caches& caches) {
    const auto wants_ids = [&](const auto& ids) {
      return !Covers(ids.first) && !Covers(ids.second);
    };
    for (const auto pairs : {&ObjectRecords::ignored_pairs, &ObjectRecords::contact_pairs,
                             &ObjectRecords::sensor_overlaps})
      AddSome(record.*pairs, wants_ids, std::identity{}, record_.*pairs);
    const auto wants_pair = [&](const auto& pair) { return wants_ids(std::pair(pair.a, pair.b)); };
    AddSome(caches.pairs, wants_pair, &PairCache::key, caches_.pairs);
    AddSome(caches.arrivals, wants_pair, &ArrivalCache::key, caches_.arrivals);

    const auto id_of = [](const ConstraintRecord& joint) { return joint.def.id; };
    const auto wants_joint = [&](const ConstraintRecord& joint) {
      return wants_ids(std::pair(joint.def.body_a, joint.def.body_b));
    };
    const auto wants_cache = [&](const JointCache& cache) {
      return wants_joint(*std::ranges::lower_bound(record.constraints, cache.id, {}, id_of));
    };
    AddSome(record.constraints, wants_joint, id_of, record_.constraints);
    AddSome(caches.joints, wants_cache, &JointCache::id, caches_.joints);
  }

  Selection selection_;
  WorldRecord record_;
  Caches caches_;
};

}  // namespace

Replacement Combine(std::span<const Replacement* const> replacements) {
  TAUT_ASSERT(!replacements.empty());
  Combiner combiner(*replacements.back());
  for (size_t i = replacements.size() - 1; i > 0; --i) combiner.AddEarlier(*replacements[i - 1]);
  return combiner.Take();
}

}  // namespace taut
