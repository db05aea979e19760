// Caches to bytes, from bytes, and side by side. Numbers are little-endian and of fixed width; a
// list follows its length, and an optional value a flag.
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <map>
#include <type_traits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "solver/save/cache_fields.h"
#include "solver/save/subset.h"
#include "solver/world/world_impl.h"
#include "taut/embed/checks.h"
#include "taut/embed/float_environment.h"

namespace taut {
namespace {

template <typename Value>
concept Number = std::is_arithmetic_v<Value> || std::is_enum_v<Value>;

template <Number Value>
using BitsOf = std::conditional_t<sizeof(Value) <= 2,
                                  std::conditional_t<sizeof(Value) == 1, uint8_t, uint16_t>,
                                  std::conditional_t<sizeof(Value) == 4, uint32_t, uint64_t>>;

// Passes every number in a record to `Derived::Take`, and knows the path to it.
template <typename Derived>
class Walker {
 public:
  template <typename Value>
  void operator()(const char* name, Value&& value) {
    path_.push_back({name});
    Walk(value);
    path_.pop_back();
  }

 private:
  friend Derived;
  Walker() = default;

  bool stopped() const { return !status_.ok(); }

  std::string Path() const {
    std::string text;
    for (const auto& [name, index] : path_) {
      absl::StrAppend(&text, text.empty() ? "" : ".", name);
      if (index != kNone) absl::StrAppend(&text, "[", index, "]");
    }
    return text;
  }

  struct Step {
    const char* name;
    uint32_t index = kNone;
  };

  Derived& self() { return static_cast<Derived&>(*this); }

  template <typename Value>
  void Walk(Value& value) {
    if constexpr (Number<Value>) {
      self().Take(value, /*may_be_infinite=*/false);
    } else if constexpr (requires { ListCached(value, *this); }) {
      ListCached(value, *this);
    } else {
      ForEachField<Value>([&](const char* name, auto member, const FieldTraits& traits) {
        traits.flattened ? Walk(value.*member) : (*this)(name, value.*member);
      });
    }
  }

  void Walk(MayBeInfinite& number) { self().Take(number.value, /*may_be_infinite=*/true); }

  template <typename Value>
  void Walk(std::optional<Value>& value) {
    bool present = value.has_value();
    (*this)("present", present);
    if (present) Walk(value ? *value : value.emplace());
  }

  template <typename Value>
  void Walk(std::span<Value>& values) {
    for (uint32_t i = 0; i < values.size(); ++i) {
      path_.back().index = i;
      Walk(values[i]);
    }
  }

  // A list grows as its items are read, so a false length allocates nothing.
  template <typename Value>
  void Walk(std::vector<Value>& values) {
    auto count = static_cast<uint32_t>(values.size());
    (*this)("count", count);
    for (uint32_t i = 0; i < count && !stopped(); ++i) {
      path_.back().index = i;
      Walk(i < values.size() ? values[i] : values.emplace_back());
    }
  }

  std::vector<Step> path_;
  absl::Status status_;  // only reading fails
};

class Writer : public Walker<Writer> {
 public:
  template <Number Value>
  void Take(Value value, bool /*may_be_infinite*/) {
    const auto bits = std::bit_cast<BitsOf<Value>>(value);
    std::array<char, sizeof(Value)> encoded{};
    for (size_t i = 0; i < encoded.size(); ++i) encoded[i] = static_cast<char>(bits >> 8 * i);
    bytes.append(encoded.data(), encoded.size());
  }

  std::string bytes;
};

class Reader : public Walker<Reader> {
 public:
  explicit Reader(absl::string_view bytes) : rest_(bytes) {}

  template <Number Value>
  void Take(Value& value, bool may_be_infinite) {
    if (stopped()) return;
    if (rest_.size() < sizeof(Value)) return Fail("is cut off");
    uint64_t bits = 0;
    for (size_t i = 0; i < sizeof(Value); ++i) {
      bits |= uint64_t{static_cast<uint8_t>(rest_[i])} << 8 * i;
    }
    rest_.remove_prefix(sizeof(Value));
    if (std::is_same_v<Value, bool> && bits > 1) return Fail("must be 0 or 1");
    value = std::bit_cast<Value>(static_cast<BitsOf<Value>>(bits));
    if constexpr (std::is_floating_point_v<Value>) {
      if (std::isnan(value) || (std::isinf(value) && !may_be_infinite)) Fail("must be finite");
    }
  }

  absl::Status Finish() const {
    return stopped() || rest_.empty() ? status_ : FieldError("caches", "has bytes past its end");
  }

 private:
  void Fail(const char* reason) { status_ = FieldError(Path(), reason); }

  absl::string_view rest_;
};

class Printer : public Walker<Printer> {
 public:
  template <Number Value>
  void Take(Value value, bool /*may_be_infinite*/) {
    if constexpr (std::is_floating_point_v<Value>) {
      std::array<char, 32> text{};
      char* end = std::to_chars(text.data(), text.data() + text.size(), value).ptr;
      values.emplace_back(Path(), std::string(text.data(), end));
    } else {
      values.emplace_back(Path(), absl::StrCat(static_cast<uint64_t>(value)));
    }
  }

  std::vector<std::pair<std::string, std::string>> values;  // by path
};

template <typename Record>
std::string BytesOf(Record& record) {
  Writer writer;
  writer("caches", record);
  return std::move(writer.bytes);
}

// A list's length or a flag tells of the values that one side lacks.
template <typename Record>
void CompareRecords(absl::string_view object, Record& a, Record& b, CacheDifference found) {
  Printer first, second;
  first("caches", a);
  second("caches", b);
  const std::map<std::string, std::string> others(second.values.begin(), second.values.end());
  for (const auto& [path, value] : first.values) {
    const auto other = others.find(path);
    if (other != others.end() && other->second != value) found(object, path, value, other->second);
  }
}

template <typename Record>
void CompareRecords(absl::string_view kind, std::vector<Record>& a, std::vector<Record>& b,
                    CacheDifference found) {
  constexpr bool kIsPair = requires(Record record) { record.a; };
  const auto name = [&](const Record& record) {
    if constexpr (kIsPair) {
      return absl::StrCat(kind, " of bodies ", record.a, " and ", record.b);
    } else {
      return absl::StrCat(kind, " ", record.id);
    }
  };
  for (size_t i = 0, j = 0; i < a.size() || j < b.size();) {
    const bool in_a = j == b.size() || (i < a.size() && a[i].key() <= b[j].key());
    const bool in_b = i == a.size() || (j < b.size() && b[j].key() <= a[i].key());
    if (in_a && in_b) {
      if (BytesOf(a[i]) != BytesOf(b[j])) CompareRecords(name(a[i]), a[i], b[j], found);
    } else if (kIsPair) {
      found(name(in_a ? a[i] : b[j]), "", in_a ? "present" : "absent", in_b ? "present" : "absent");
    }
    i += in_a ? 1 : 0;
    j += in_b ? 1 : 0;
  }
}

}  // namespace

std::string CachesOf(const World& world) {
  const StandardFloatEnvironment environment;
  Caches caches = GatherCaches(Subset(WorldAccess::ImplOf(world).state));
  return BytesOf(caches);
}

absl::StatusOr<Caches> ParseCaches(absl::string_view bytes) {
  Caches caches;
  Reader reader(bytes);
  reader("caches", caches);
  TAUT_RETURN_IF_ERROR(reader.Finish());
  return caches;
}

std::string EncodeCaches(const Caches& caches) {
  Caches copy = caches;  // one walk serves reading and writing
  return BytesOf(copy);
}

absl::StatusOr<std::shared_ptr<const Caches>> DecodeCaches(absl::string_view bytes) {
  absl::StatusOr<Caches> caches = ParseCaches(bytes);
  TAUT_RETURN_IF_ERROR(caches.status());
  return std::make_shared<const Caches>(*std::move(caches));
}

void CompareCaches(const World& a, const World& b, CacheDifference found) {
  const StandardFloatEnvironment environment;
  Caches first = GatherCaches(Subset(WorldAccess::ImplOf(a).state));
  Caches second = GatherCaches(Subset(WorldAccess::ImplOf(b).state));
  ForEachField<Caches>([&](const char*, auto member, const FieldTraits& traits) {
    CompareRecords(traits.item, first.*member, second.*member, found);
  });
}

}  // namespace taut
