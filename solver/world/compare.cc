// What differs between a world and a save, found from the pages that they no longer share.
#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include "solver/world/saved_world.h"
#include "solver/world/world_impl.h"
#include "taut/world.h"

namespace taut {
namespace {

// The saved form of one array of the state, or of the items of a pool or a graph.
template <typename T>
class SavedItems {
 public:
  SavedItems(const SavedWorld& saved, State& state, auto& container) {
    const void* items = &container;
    if constexpr (requires { container.slots(); }) {
      items = nullptr;
      container.Visit([&](const auto& array) { items = items == nullptr ? &array : items; });
    }
    auto next = saved.arrays.begin();
    state.Visit([&](const auto& array) {
      if (&array == items) array_ = &*next;
      ++next;
    });
  }

  const T& operator[](size_t slot) const {
    return array_->Page<T>(slot / page_items())[slot % page_items()];
  }

  // Calls visit(slot) for those in pages that `other` does not have.
  void ForEachUnshared(const SavedItems& other, auto&& visit) const {
    const auto& theirs = other.array_->pages;
    for (size_t page = 0; page < array_->pages.size(); ++page) {
      if (page < theirs.size() && array_->pages[page] == theirs[page]) continue;
      const size_t end = std::min(array_->size, (page + 1) * page_items());
      for (size_t slot = page * page_items(); slot < end; ++slot) visit(slot);
    }
  }

 private:
  size_t page_items() const { return array_->Page<T>(0).size(); }

  const SavedArray* array_ = nullptr;
};

using Fingerprint = std::pair<BodyId, uint64_t>;

// The hashes of the bodies, characters and vehicles of `saved`, but for some that `other` has too.
std::vector<Fingerprint> Fingerprints(const SavedWorld& saved, const SavedWorld& other,
                                      State& state) {
  std::vector<Fingerprint> found;
  const SavedItems<Body> bodies(saved, state, state.bodies);
  const SavedItems<BodyMotion> motions(saved, state, state.motions);
  const auto add = [&](size_t slot) {
    if (const BodyId id = bodies[slot].id; id != 0) found.emplace_back(id, motions[slot].hash);
  };
  bodies.ForEachUnshared({other, state, state.bodies}, add);
  motions.ForEachUnshared({other, state, state.motions}, add);
  const SavedItems<Character> characters(saved, state, state.characters);
  characters.ForEachUnshared({other, state, state.characters}, [&](size_t slot) {
    const Character& character = characters[slot];
    if (character.body != kNone) found.emplace_back(character.state.id, character.hash);
  });
  const SavedItems<Vehicle> vehicles(saved, state, state.vehicles);
  vehicles.ForEachUnshared({other, state, state.vehicles}, [&](size_t slot) {
    const Vehicle& vehicle = vehicles[slot];
    if (vehicle.body != kNone) found.emplace_back(vehicle.state.id, vehicle.hash);
  });
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

// A body's hash has only the id of its shape.
void AddReshaped(const SavedWorld& saved, const State& state, std::vector<Fingerprint>& unmatched) {
  if (saved.header.shapes == state.shapes) return;
  const auto is_new = [&](ShapeId id) {
    const auto before = saved.header.shapes->find(id);
    return before != saved.header.shapes->end() &&
           before->second->content_hash() != state.shapes->at(id)->content_hash();
  };
  for (uint32_t slot = 0; slot < state.bodies.slots(); ++slot) {
    const Body& body = state.bodies[slot];
    if (body.id != 0 && body.geometry != nullptr && is_new(state.details[slot].properties.shape))
      unmatched.emplace_back(body.id, 0);
  }
  std::ranges::sort(unmatched);
}

template <typename T>
std::vector<uint32_t> Removed(const SavedWorld& then, const SavedWorld& now, State& state,
                              auto& container, const IdMap& slots) {
  std::vector<uint32_t> ids;
  const SavedItems<T> items(then, state, container);
  items.ForEachUnshared({now, state, container}, [&](size_t slot) {
    const uint32_t id = items[slot].id;
    if (id != 0 && slots.Find(id) == kNone) ids.push_back(id);
  });
  std::ranges::sort(ids);
  return ids;
}

}  // namespace

Differences World::Compare(const SavedWorld& saved) {
  State& state = impl_->state;
  const std::shared_ptr<const SavedWorld> now = Save();
  std::vector<Fingerprint> unmatched;
  std::ranges::set_symmetric_difference(Fingerprints(saved, *now, state),
                                        Fingerprints(*now, saved, state),
                                        std::back_inserter(unmatched));
  AddReshaped(saved, state, unmatched);
  Differences differences{
      .removed_constraints = Removed<Joint>(saved, *now, state, state.joints, state.joint_slots),
      .removed_groups = Removed<Group>(saved, *now, state, state.groups, state.group_slots)};
  for (const auto& [id, hash] : unmatched) {
    if (differences.bodies.empty() || differences.bodies.back() != id) {
      differences.bodies.push_back(id);
    }
  }
  return differences;
}

}  // namespace taut
