#include "tests/support/saves.h"

#include "server/simulation/save/layout.h"

namespace taut::test {

std::string Repacked(const std::string& save, const std::function<void(save::Container&)>& edit) {
  save::Container container = save::Unpack(save::kSaveFile, save).value();
  edit(container);
  return save::Pack(save::kSaveFile, container);
}

std::string WithSimulationVersion(const std::string& save, uint32_t version) {
  return Repacked(save, [&](save::Container& parts) { parts.simulation_version = version; });
}

store::v1::Save ObjectsOf(const std::string& save) {
  store::v1::Save objects;
  objects.ParseFromString(std::string(save::Unpack(save::kSaveFile, save)->sections[0].bytes));
  return objects;
}

std::string WithObjects(const std::string& save,
                        const std::function<void(store::v1::Save&)>& edit) {
  store::v1::Save objects = ObjectsOf(save);
  edit(objects);
  const std::string bytes = objects.SerializeAsString();
  return Repacked(save, [&](save::Container& parts) { parts.sections[0].bytes = bytes; });
}

}  // namespace taut::test
