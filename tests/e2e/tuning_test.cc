// Presets, adaptation and the optimisation of skeletons, through a real server.
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "tests/e2e/server_fixture.h"

namespace taut::test {
namespace {

class TuningTest : public ServerFixture {
 protected:
  std::string Quality(const std::string& world = "w") {
    const v1::WorldSettings s = Must(client_.GetWorld(world)).settings();
    EXPECT_EQ(s.preset(), v1::PRESET_UNSPECIFIED);
    return absl::StrFormat("%d %d %g %g", s.substeps(), s.iterations(), s.tau(), s.damping());
  }

  v1::Body Body(const std::string& world, int id) {
    const auto reply = Call<v1::GetBodyRequest>(absl::StrCat("world: '", world, "' id: ", id));
    return Must(reply).body().body();
  }
};

TEST_F(TuningTest, PresetsHaveTheStatedValuesAndYieldToFieldsBesideThem) {
  for (const auto& [preset, values] : {std::pair{"PRESET_FAST", "2 1 0.25 0.925"},
                                       {"PRESET_BALANCED", "4 1 0.25 0.925"},
                                       {"PRESET_FIRM", "8 1 0.25 0.925"},
                                       {"PRESET_RIGID", "16 2 0.25 0.96"},
                                       {"PRESET_RIGID iterations: 3 tau: 0", "16 3 0 0.96"}}) {
    Must(client_.CreateWorld("p",
                             Parse<v1::Scene>(absl::StrCat("settings { preset: ", preset, "}"))));
    EXPECT_EQ(Quality("p"), values);
    Must(client_.DeleteWorld("p"));
  }
}

TEST_F(TuningTest, APresetInAnUpdateReplacesOldValuesButNotNewOnes) {
  for (const bool by_command : {true, false}) {
    const auto update = [&](const std::string& fields, const std::vector<std::string>& paths) {
      std::string text = "settings {" + fields + "} update_mask {";
      for (const std::string& path : paths) {
        absl::StrAppend(&text, " paths: '", by_command ? "" : "settings.", path, "'");
      }
      if (by_command) {
        Must(Apply("update_settings {" + text + "}}"));
      } else {
        Must(Call<v1::UpdateWorldRequest>("world: 'w' " + text + "}"));
      }
      return Quality();
    };
    EXPECT_EQ(update("tick_rate: 30 preset: PRESET_RIGID tau: 0.1", {}), "16 2 0.1 0.96");
    EXPECT_EQ(update("iterations: 5", {}), "16 5 0.1 0.96");
    EXPECT_EQ(update("preset: PRESET_FAST substeps: 7", {"substeps"}), "7 5 0.1 0.96");
    EXPECT_EQ(update("preset: PRESET_FAST substeps: 7", {"preset"}), "2 1 0.25 0.925");
    EXPECT_EQ(update("preset: PRESET_FIRM tau: 0.2", {"tau", "preset", "substeps"}),
              "8 1 0.2 0.925");
    EXPECT_EQ(Must(client_.GetWorld("w")).settings().tick_rate(), 30);
  }
}

TEST_F(TuningTest, AnAdaptingWorldSaysHowManySubstepsItTakes) {
  const auto update = [&](const std::string& fields) {
    return Call<v1::UpdateWorldRequest>("world: 'w' settings {" + fields + "}");
  };
  EXPECT_EQ(Must(update("tick_rate: 30")).world().substeps(), 4);
  EXPECT_EQ(Must(update("expected_tick_rate: 60")).world().substeps(), 8);
  EXPECT_EQ(Must(update("min_substeps: 3 max_substeps: 6")).world().substeps(), 6);
  EXPECT_EQ(Must(update("tick_rate: 240")).world().substeps(), 3);
  EXPECT_TRUE(Refused(update("min_substeps: 7"), Code::kInvalidArgument, "settings.min_substeps"));
  EXPECT_EQ(Must(update("expected_tick_rate: 0")).world().substeps(), 4);
}

TEST_F(TuningTest, AScenesOptimisationsAreTheSameAsCommands) {
  const std::string rig = R"(
      bodies { id: 1 mass: 99 inertia { xx: 9.9 yy: 9.9 zz: 9.9 } }
      bodies { id: 2 mass: 1 inertia { xx: 0.01 yy: 0.01 zz: 0.01 } }
      constraints { body_a: 1 body_b: 2 weld {} })";
  const std::string mass = "optimize_mass { skeleton { root: 1 } max_ratio: 9 }";
  const std::string inertia = "optimize_inertia { skeleton { root: 1 } max_ratio: 2 passes: 3 }";
  Must(client_.CreateWorld("scene", Parse<v1::Scene>(rig + inertia + mass)));
  EXPECT_NEAR(Body("scene", 1).mass(), 90, 1e-4);
  EXPECT_NEAR(Body("scene", 2).mass(), 10, 1e-4);
  EXPECT_NEAR(Body("scene", 2).inertia().yy(), 0.8, 1e-4);

  const uint64_t before = Must(client_.CreateWorld("live", Parse<v1::Scene>(rig))).version().hash();
  EXPECT_TRUE(Refused(
      client_.Apply("live", BatchOf({mass, "optimize_inertia { skeleton { root: 1 group: 5 } }"})),
      Code::kNotFound, "batches[0].commands[1].optimize_inertia.skeleton.group"));
  EXPECT_EQ(Version("live").hash(), before);
  Must(client_.Apply("live", BatchOf({mass, inertia})));
  EXPECT_EQ(Version("live").hash(), Version("scene").hash());

  EXPECT_TRUE(Refused(client_.CreateWorld("bad", Parse<v1::Scene>(rig + "optimize_mass {}")),
                      Code::kNotFound, "scene.optimize_mass[0].skeleton.root"));
}

}  // namespace
}  // namespace taut::test
