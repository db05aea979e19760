// Field lists. Internal: they may change in any release.
//
// A struct names its members once, in a static function:
//
//   static constexpr void ListFields(auto& field) { field("radius", &SphereDef::radius); }
//
// The hash, the Protobuf codec, saves, diffs and prefabs all walk that list, and a list that leaves
// out a member does not compile. The order is that of the hash, so a new field goes last. A name is
// that of the field in the struct's message. An alternative of a variant also has `kName`, which is
// its field in the message's oneof.
#ifndef TAUT_FIELDS_H_
#define TAUT_FIELDS_H_

#include <cstddef>
#include <cstdint>

namespace taut {

// The kinds of object that have ids.
enum class IdSpace : uint8_t { kNone, kShape, kBody, kConstraint, kGroup };

struct FieldTraits {
  // The field holds such an id, or 0. Prefabs and exports renumber it.
  IdSpace id = IdSpace::kNone;
  // It has no effect on motion, so changing it wakes nothing.
  bool passive = false;
  // The hash leaves it out while it has its default, so adding the field changes no old hash.
  bool hashed_if_set = false;
  // Its own fields, or its oneof, are directly in the parent's message.
  bool flattened = false;
  // Its message is left out when it would be empty.
  bool omit_if_empty = false;
  // It is left out of its message while it has its default.
  bool omit_if_default = false;
  // It follows from the other fields, and is in no message.
  bool derived = false;
  // For a list of objects: what a diff calls one, and how many a save may hold.
  const char* item = nullptr;
  size_t max_items = SIZE_MAX;
};

namespace fields_internal {

struct AnyMember {
  template <typename T>
  operator T() const;  // NOLINT(google-explicit-constructor)
};

// An aggregate takes as many initialisers as it has members, and no more.
template <typename T, typename... Members>
constexpr size_t CountMembers() {
  if constexpr (requires { T{Members{}..., AnyMember{}}; }) {
    return CountMembers<T, Members..., AnyMember>();
  } else {
    return sizeof...(Members);
  }
}

template <typename Visit>
struct Adapter {
  template <typename Member>
  constexpr void operator()(const char* name, Member member, const FieldTraits& traits = {}) {
    visit(name, member, traits);
  }
  Visit& visit;
};

template <typename T>
constexpr size_t CountListed() {
  size_t count = 0;
  auto add = [&count](const char*, auto, const FieldTraits&) { ++count; };
  Adapter<decltype(add)> field{add};
  T::ListFields(field);
  return count;
}

}  // namespace fields_internal

// A base class counts as one. Hand-written code that must see every member asserts this number.
template <typename T>
inline constexpr size_t kMemberCount = fields_internal::CountMembers<T>();

template <typename T>
inline const T kDefaults{};

template <typename T>
concept HasFields = requires(int field) {
  T::ListFields(field);
};

// Calls visit(name, pointer to member, traits) for each field of T.
template <HasFields T, typename Visit>
constexpr void ForEachField(Visit visit) {
  static_assert(fields_internal::CountListed<T>() == kMemberCount<T>,
                "ListFields must name every member of its struct");
  fields_internal::Adapter<Visit> field{visit};
  T::ListFields(field);
}

}  // namespace taut

#endif  // TAUT_FIELDS_H_
