#ifndef TAUT_SERVER_SIMULATION_PREFABS_RENUMBER_H_
#define TAUT_SERVER_SIMULATION_PREFABS_RENUMBER_H_

#include <optional>
#include <type_traits>
#include <variant>

#include "taut/fields.h"

namespace taut::simulation {

// Replaces each id other than 0 that `value` holds, at any depth, with new_id(space, id). The field
// lists say which members are ids.
template <typename T>
void Renumber(T& value, const auto& new_id) {
  if constexpr (HasFields<T>) {
    ForEachField<T>([&](const char*, auto member, const FieldTraits& traits) {
      auto& field = value.*member;
      if constexpr (std::is_same_v<decltype(field), uint32_t&>) {
        if (traits.id != IdSpace::kNone && field != 0) field = new_id(traits.id, field);
      } else {
        Renumber(field, new_id);
      }
    });
  } else if constexpr (requires { value.has_value(); }) {
    if (value) Renumber(*value, new_id);
  } else if constexpr (requires { value.valueless_by_exception(); }) {
    std::visit([&](auto& kind) { Renumber(kind, new_id); }, value);
  }
}

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_PREFABS_RENUMBER_H_
