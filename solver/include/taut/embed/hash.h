#ifndef TAUT_EMBED_HASH_H_
#define TAUT_EMBED_HASH_H_

#include <bit>
#include <cstdint>
#include <optional>
#include <type_traits>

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

  uint64_t value() const { return Hasher(state_).state_; }

 private:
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

  uint64_t state_ = 0x243f6a8885a308d3;
};

}  // namespace taut

#endif  // TAUT_EMBED_HASH_H_
