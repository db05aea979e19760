#ifndef TAUT_TESTS_SIMULATION_COMMANDS_FIXTURE_H_
#define TAUT_TESTS_SIMULATION_COMMANDS_FIXTURE_H_

#include <string>

#include "server/simulation/reads/read.h"
#include "server/simulation/state_machine/simulation.h"
#include "tests/support/messages.h"

namespace taut::test {

// A simulation of SmallScene.
class CommandsTest : public testing::Test {
 protected:
  void Do(const std::string& command) {
    const v1::BatchResult result = sim_.Apply(BatchOf({command}));
    EXPECT_FALSE(result.has_error()) << result.error().message();
  }

  testing::AssertionResult Fails(const std::string& command, const std::string& field,
                                 Code code = Code::kInvalidArgument) {
    return Refused(sim_.Apply(BatchOf({command})), code, "batches[0].commands[0]." + field);
  }

  template <typename Request>
  auto Get(uint32_t id) {
    Request request;
    request.set_id(id);
    return Must(Read(sim_, request));
  }

  v1::Body GetBody(uint32_t id) { return Get<v1::GetBodyRequest>(id).body().body(); }

  void Step(int ticks) {
    simulation::Report changes;
    for (int i = 0; i < ticks; ++i) sim_.Step(changes);
  }

  simulation::Simulation sim_ = Must(simulation::Simulation::Create(SmallScene()));
};

}  // namespace taut::test

#endif  // TAUT_TESTS_SIMULATION_COMMANDS_FIXTURE_H_
