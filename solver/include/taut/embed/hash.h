#ifndef TAUT_EMBED_HASH_H_
#define TAUT_EMBED_HASH_H_

#include <bit>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "taut/body.h"
#include "taut/fields.h"
#include "taut/types.h"

namespace taut {

// Hashes values by their bits, never by their layout in memory, so the result is portable. It finds
// accidents, not forgeries.
class Hasher {
 public:
  explicit Hasher(uint64_t seed) { Mix(seed); }

  template <typename... Values>
  Hasher& Add(const Values&... values) {
    (Mix(values), ...);
    return *this;
  }

  // Two floats in one round.
  Hasher& AddPair(float a, float b) {
    return Add(uint64_t{std::bit_cast<uint32_t>(a)} << 32 | std::bit_cast<uint32_t>(b));
  }

  // Each listed field but those in `except`, which are pointers to members. Add(value) takes all.
  template <HasFields T, typename... Members>
  Hasher& AddFields(const T& value, Members... except) {
    ForEachField<T>([&](const char* name, auto member, const FieldTraits& traits) {
      if ((IsSameMember(member, except) || ...)) return;
      if (!traits.hashed_if_set) return Mix(value.*member);
      if (HashOf(value.*member) == HashOf(kDefaults<T>.*member)) return;
      // The name tells it from another such field that has the same value.
      for (; *name != '\0'; ++name) Mix(static_cast<uint8_t>(*name));
      Mix(value.*member);
    });
    return *this;
  }

  uint64_t value() const { return Hasher(state_).state_; }

 private:
  template <typename A, typename B>
  static constexpr bool IsSameMember(A a, B b) {
    if constexpr (std::is_same_v<A, B>) return a == b;
    return false;
  }
  template <typename Value>
  static uint64_t HashOf(const Value& value) {
    return Hasher(0).Add(value).value();
  }

  // Each round is a bijection of the state, so one changed word always changes the result.
  template <typename Word>
  requires std::is_integral_v<Word> || std::is_enum_v<Word>
  void Mix(Word word) {
    state_ = (state_ ^ static_cast<uint64_t>(word)) * 0x9e3779b97f4a7c15;
    state_ ^= state_ >> 32;
  }
  void Mix(float x) { Mix(std::bit_cast<uint32_t>(x)); }
  void Mix(double x) { Mix(std::bit_cast<uint64_t>(x)); }
  void Mix(const Vec3& v) { AddPair(v.x, v.y).Add(v.z); }
  void Mix(const Position& p) { Add(p.x, p.y, p.z); }
  void Mix(const Quat& q) { AddPair(q.x, q.y).AddPair(q.z, q.w); }
  void Mix(const Symmetric3& m) { AddPair(m.xx, m.yy).AddPair(m.zz, m.xy).AddPair(m.xz, m.yz); }
  template <typename Value>
  void Mix(const std::optional<Value>& value) {
    Mix(value.has_value());
    if (value) Mix(*value);
  }
  template <typename Value>
  void Mix(const std::shared_ptr<const Value>& value) {
    Mix(value != nullptr);
    if (value) Mix(*value);
  }
  template <typename Value>
  void Mix(const std::vector<Value>& values) {
    Mix(values.size());
    for (const Value& value : values) Mix(value);
  }
  template <typename... Kinds>
  void Mix(const std::variant<Kinds...>& value) {
    Mix(value.index());
    std::visit([this](const auto& kind) { this->Mix(kind); }, value);
  }
  void Mix(const std::string& text) {
    Mix(text.size());
    for (const char byte : text) Mix(static_cast<uint8_t>(byte));
  }
  void Mix(std::monostate /*none*/) {}
  template <HasFields T>
  void Mix(const T& value) {
    AddFields(value);
  }
  // One bit each, from the lowest.
  void Mix(const AxisLocks& locks) {
    uint32_t bits = 0, place = 0;
    ForEachField<AxisLocks>([&](const char*, bool AxisLocks::*lock, const FieldTraits&) {
      bits |= uint32_t{locks.*lock} << place++;
    });
    Mix(bits);
  }

  uint64_t state_ = 0x243f6a8885a308d3;
};

}  // namespace taut

#endif  // TAUT_EMBED_HASH_H_
