#include "server/shapes/shape_store.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "server/base/errors.h"

namespace taut::shapes {

using simulation::ShapePtr;

namespace {

constexpr size_t kBytesOfAnEntry = 4096;  // so that tiny uploads are bounded too

// Compares the two as they would be read back, a part at a time. Unlike ==, that tells -0 from 0,
// as the hash does.
bool SameContent(const ShapeDef& a, const ShapeDef& b) {
  for (size_t number = 0;; ++number) {
    v1::Shape part_a;
    v1::Shape part_b;
    const bool more = simulation::EncodePart(a, number, part_a);
    if (simulation::EncodePart(b, number, part_b) != more) return false;
    if (part_a.SerializeAsString() != part_b.SerializeAsString()) return false;
    if (!more) return true;
  }
}

}  // namespace

// A shape's key is known only after cooking, so a large one is looked up by its content first.
ShapePtr ShapeStore::FindEqual(const ShapeDef& def, size_t complexity) {
  std::vector<ShapePtr> candidates;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [key, entry] : entries_) {
      if (entry.complexity == complexity) candidates.push_back(entry.shape);
    }
  }
  const auto found = std::ranges::find_if(
      candidates, [&](const ShapePtr& shape) { return SameContent(shape->def(), def); });
  return found == candidates.end() ? nullptr : *found;
}

absl::StatusOr<ShapePtr> ShapeStore::Cook(ShapeDef def) {
  const size_t complexity = simulation::ComplexityOf(def);
  if (complexity > kMaxQuickComplexity) {
    if (ShapePtr held = FindEqual(def, complexity)) return held;
  }
  const absl::StatusOr<ShapePtr> made = Shape::Create(std::move(def));
  TAUT_RETURN_IF_ERROR(made.status());
  return Adopt(*made);
}

absl::StatusOr<ShapePtr> ShapeStore::Adopt(const ShapePtr& shape) {
  const Entry entry{shape, simulation::ComplexityOf(shape->def()), Now()};
  std::unique_lock lock(mutex_);
  ShapePtr held = entries_.try_emplace(simulation::KeyOf(*shape), entry).first->second.shape;
  lock.unlock();
  // The hash is not cryptographic, and one client's shape must never stand in for
  // another's.
  if (held == shape || SameContent(held->def(), shape->def())) return held;
  return FieldError("kind", "a different shape has the same hash; change any number",
                    absl::StatusCode::kAlreadyExists);
}

ShapePtr ShapeStore::Find(const std::string& key) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(key);
  if (found == entries_.end()) return nullptr;
  found->second.last_used = Now();
  return found->second.shape;
}

void ShapeStore::Retain(const Shape& shape) {
  const std::lock_guard lock(mutex_);
  Entry& entry = entries_.at(simulation::KeyOf(shape));
  entry.retained = true;
  entry.last_used = Now();
}

bool ShapeStore::Sweep(Time now) {
  std::vector<ShapePtr> dropped;  // freed after the lock is released
  const std::lock_guard lock(mutex_);
  std::vector<decltype(entries_)::iterator> unused;
  for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
    // With the lock held, a count of 1 cannot rise.
    if (entry->second.shape.use_count() > 1) {
      entry->second.last_used = now;
    } else {
      unused.push_back(entry);
    }
  }
  std::ranges::sort(unused, std::greater(),
                    [](const auto& entry) { return entry->second.last_used; });
  size_t bytes = 0;
  for (const auto& place : unused) {
    Entry& entry = place->second;
    if (entry.retained && now - entry.last_used < kUploadLifetime) {
      bytes += kBytesPerComplexity * entry.complexity + kBytesOfAnEntry;
      if (bytes <= max_unused_bytes_) continue;
    }
    dropped.push_back(std::move(entry.shape));
    entries_.erase(place);
  }
  return !entries_.empty();
}

}  // namespace taut::shapes
