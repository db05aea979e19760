// Changes to a save that keep its checksums valid.
#ifndef TAUT_TESTS_SUPPORT_SAVES_H_
#define TAUT_TESTS_SUPPORT_SAVES_H_

#include <cstdint>
#include <functional>
#include <string>

#include "server/simulation/save/container.h"
#include "taut/store/v1/save.pb.h"

namespace taut::test {

std::string Repacked(const std::string& save, const std::function<void(save::Container&)>& edit);
// The save as another simulation version would have written it.
std::string WithSimulationVersion(const std::string& save, uint32_t version);

store::v1::Save ObjectsOf(const std::string& save);
std::string WithObjects(const std::string& save, const std::function<void(store::v1::Save&)>& edit);

}  // namespace taut::test

#endif  // TAUT_TESTS_SUPPORT_SAVES_H_
