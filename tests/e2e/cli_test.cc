// The `taut` command.
#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "taut/client/scene_file.h"
#include "tests/e2e/server_fixture.h"

namespace taut::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::MatchesRegex;
using Words = std::vector<std::string>;

class CliTest : public ServerFixture {
 protected:
  Words OnServer(Words words) const {
    words.insert(words.begin(), kTaut);
    words.insert(words.end(), {"--server", server_.address()});
    return words;
  }

  std::string Output(const Words& words) const {
    const Exit exit = RunToEnd(OnServer(words));
    EXPECT_EQ(exit.status, 0) << exit.err;
    return exit.out;
  }

  void ExpectFailure(const Words& words, int status, const std::string& message) const {
    const Exit exit = RunToEnd(OnServer(words));
    EXPECT_EQ(exit.status, status) << message;
    EXPECT_THAT(exit.err, HasSubstr(message));
    EXPECT_EQ(exit.out, "");
  }

  int WorldCount() { return Must(Call<v1::ListWorldsRequest>("")).worlds_size(); }

  // The example scene after `ticks`, by way of the library.
  v1::StepResponse Reference(int ticks) {
    Must(client_.CreateWorld("ref", Must(client::LoadScene(kExampleScene))));
    return Must(
        Call<v1::StepRequest>(absl::StrCat("world: 'ref' report: REPORT_FULL ticks: ", ticks)));
  }

  ScratchDirectory scratch_;
};

TEST_F(CliTest, RunSaysWhatBrokeAConstraint) {
  const std::string scene = scratch_.Write("snap.json", R"({
    "bodies": [{"id": 1, "mass": 10, "inertia": {"xx": 1, "yy": 1, "zz": 1}}],
    "constraints": [{"id": 7, "body_b": 1, "break_force": 50, "break_torque": "Infinity",
                     "weld": {}}]})");
  const Exit exit = RunToEnd(OnServer({"run", scene, "--ticks", "5"}));
  EXPECT_EQ(exit.status, 0);
  EXPECT_THAT(exit.err, ContainsRegex("tick 1: constraint broken: id 7, by 50[0-9.]* N and 0 N m"));
}

TEST_F(CliTest, RunGivesTheSameHashOnAPrivateAndAGivenServer) {
  const std::string hash = absl::StrFormat("%016x", Reference(90).version().hash());
  const Exit exit = RunToEnd({kTaut, "run", kExampleScene, "--ticks", "90", "--threads", "3",
                              "--simd", "scalar", "--json"});
  EXPECT_EQ(exit.status, 0);
  EXPECT_EQ(exit.err, "");
  EXPECT_THAT(exit.out, MatchesRegex(R"(\{"ticks": 90, "threads": 3, "simd": "scalar", "hash": ")" +
                                     hash + R"(", "mean_ms": [0-9.]+, "p99_ms": [0-9.]+, )" +
                                     R"("max_ms": [0-9.]+, [^{}]*\})" + "\n"));
  EXPECT_THAT(Output({"run", kExampleScene, "--ticks", "090", "--threads", "2"}), HasSubstr(hash));
  EXPECT_EQ(WorldCount(), 2);
}

TEST_F(CliTest, PosesHoldEveryDynamicBodyAfterEveryMthTickExactly) {
  const std::string path = scratch_.path() / "poses.csv";
  Output({"run", kExampleScene, "--ticks", "70", "--poses", path, "--every", "30"});
  const Words lines = absl::StrSplit(ReadFile(path), '\n', absl::SkipEmpty());
  const v1::BodyStates states = Reference(60).changes().bodies();
  const int dynamic = states.ids_size() - 1;  // all but the floor, which comes first
  ASSERT_EQ(lines.size(), 1 + 2 * dynamic);
  EXPECT_EQ(lines[0], "tick,id,x,y,z,qx,qy,qz,qw,vx,vy,vz,wx,wy,wz");
  EXPECT_THAT(lines[1], testing::StartsWith("30,2,"));
  for (int i = 1; i <= dynamic; ++i) {
    const Words cells = absl::StrSplit(lines[dynamic + i], ',');
    ASSERT_EQ(cells.size(), 15);
    EXPECT_EQ(cells[0] + " " + cells[1], absl::StrCat("60 ", states.ids(i)));
    EXPECT_EQ(std::strtod(cells[3].c_str(), nullptr), states.positions(3 * i + 1));
    EXPECT_EQ(std::strtof(cells[8].c_str(), nullptr), states.rotations(4 * i + 3));
    EXPECT_EQ(std::strtof(cells[9].c_str(), nullptr), states.linear_velocities(3 * i));
    EXPECT_EQ(std::strtof(cells[14].c_str(), nullptr), states.angular_velocities(3 * i + 2));
  }
}

TEST_F(CliTest, RunRefusesWhatItCannotHonourAndLeavesNoWorld) {
  const auto run = [](const std::string& scene, Words flags = {}) {
    flags.insert(flags.begin(), {"run", scene, "--ticks", "1"});
    return flags;
  };
  ExpectFailure(run(kExampleScene, {"--threads", "5"}), 1, "the server runs with 2");
  const bool on_arm = Must(Call<v1::GetServerRequest>("")).simd() == "neon";
  ExpectFailure(run(kExampleScene, {"--simd", on_arm ? "avx2" : "neon"}), 1, "--simd is");
  ExpectFailure(run(kExampleScene, {"--every", "2"}), 2, "--poses");
  ExpectFailure(run(kExampleScene, {"--poses", "/dev/full"}), 1, "cannot write /dev/full");
  ExpectFailure({"run", kExampleScene, "--ticks", "-1"}, 2, "--ticks");
  ExpectFailure(run("no\x1b[2J.json"), 1, R"(no\x1b[2J.json: No such file)");
  ExpectFailure(run(scratch_.Write("a.json", R"({"groups": [{"solvr": "SOLVER_DIRECT"}]})")), 1,
                R"(a.json: line 1: groups[0]: "solvr" is not a field of Group)");
  ExpectFailure(run(scratch_.Write("b.json", R"({"settings": {"tau": "NaN"}})")), 1,
                "b.json: line 1: settings.tau: ");
  ExpectFailure(run(scratch_.Write("c.json", R"({"bodies": [{"motion": 8}]})")), 1,
                "c.json: line 1: bodies[0].motion: ");
  const std::string scene = scratch_.Write("d.json", "{}");
  ExpectFailure(run(scene, {"--poses", scene}), 1, "overwrite");
  EXPECT_EQ(ReadFile(scene), "{}");
  EXPECT_EQ(WorldCount(), 1);
}

TEST_F(CliTest, AnInterruptedRunDeletesItsWorld) {
  Process run(OnServer({"run", kExampleScene, "--ticks", "100000000"}));
  ASSERT_TRUE(Eventually([&] { return WorldCount() == 2; }));
  run.Signal(SIGINT);
  EXPECT_THAT(run.Wait().err, HasSubstr("interrupted"));
  EXPECT_EQ(WorldCount(), 1);
}

TEST_F(CliTest, RunShowsProgressOnATerminal) {
  const int screen = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  ASSERT_TRUE(screen >= 0 && unlockpt(screen) == 0);
  const int terminal = open(ptsname(screen), O_RDWR | O_NOCTTY | O_CLOEXEC);
  EXPECT_EQ(Process(OnServer({"run", kExampleScene, "--ticks", "5"}), terminal).Wait().status, 0);
  close(terminal);
  std::string shown;
  for (char next = 0; read(screen, &next, 1) == 1;) shown += next;
  close(screen);
  EXPECT_THAT(shown, HasSubstr("\rtick 5 of 5"));
}

TEST_F(CliTest, AWorldIsCreatedListedWatchedAndDeleted) {
  EXPECT_THAT(Output({"create", "demo", kExampleScene, "--real-time"}), HasSubstr("bodies 22"));
  EXPECT_THAT(Output({"worlds"}),
              ContainsRegex("\ndemo +real-time +60 .*\nw +manual +60 +0 +4 +1 "));
  EXPECT_THAT(Output({"watch", "demo", "--ticks", "5"}), MatchesRegex("(tick [^\n]*\n){2,3}"));

  Process watch(OnServer({"watch", "w", "--body", "3"}));
  EXPECT_THAT(watch.ReadLine(), ContainsRegex("bodies 4 .* body 3 at +5.000 +2.000 +0.000"));
  Must(Apply("delete_body { id: 3 }"));
  EXPECT_EQ(watch.ReadLine(), "tick 0: constraint removed: id 1");
  EXPECT_THAT(watch.ReadLine(), ContainsRegex("bodies 3 .* body 3 does not exist"));
  Output({"delete", "w"});
  const Exit exit = watch.Wait();
  EXPECT_EQ(exit.status, 0);
  EXPECT_EQ(exit.out, "the world was deleted\n");
  ExpectFailure({"watch", "w"}, 1, R"("w" does not exist)");
}

TEST_F(CliTest, QualityFindsAGroupByNameOrIdAndPrintsItsNameAsText) {
  EXPECT_EQ(Output({"quality", "w", "rig", "--multiplier", "8"}),
            "group 1 \"rig\": multiplier 8, was 1\n");
  EXPECT_EQ(Must(Call<v1::GetGroupRequest>("world: 'w' id: 1")).group().multiplier(), 8);
  Must(Apply(R"(create_group { id: 2 name: "\x1b]0;x\a\n\xC2\x9B \xC3\xA9" })"));
  EXPECT_THAT(Output({"quality", "w", "2", "--multiplier", "2"}),
              HasSubstr(R"("\x1b]0;x\x07\x0a\xc2\x9b )"
                        "\xC3\xA9\""));

  Must(Apply("create_group { id: 3 name: 'rig' }"));
  ExpectFailure({"quality", "w", "rig", "--multiplier", "2"}, 1, "groups 1, 3");
  ExpectFailure({"quality", "w", "arm", "--multiplier", "2"}, 1, "no group");
  ExpectFailure({"quality", "w", "1", "--multiplier", "65"}, 1, "multiplier: must be from 1 to 64");
}

TEST_F(CliTest, QualitySetsWhatItIsGivenEvenToZero) {
  const auto group = [&] { return Must(Call<v1::GetGroupRequest>("world: 'w' id: 1")).group(); };
  EXPECT_THAT(
      Output({"quality", "w", "rig", "--solver", "direct", "--projection", "shock",
              "--direct-motors", "off", "--tolerance", "0.001", "--work-budget", "900", "--report",
              "on"}),
      HasSubstr(
          "solver direct, was automatic; direct_motors off, was on; projection shock, was none"));
  const std::string kept =
      "id: 1 name: 'rig' multiplier: 1 solver: SOLVER_DIRECT direct_motors: false ";
  EXPECT_TRUE(
      Equals(group(),
             kept + "projection: PROJECTION_SHOCK tolerance: 0.001 work_budget: 900 report: true"));
  Output({"quality", "w", "rig", "--projection", "none", "--tolerance", "0", "--work-budget", "0",
          "--report", "off"});
  EXPECT_TRUE(Equals(group(), kept + "projection: PROJECTION_NONE"));

  ExpectFailure({"quality", "w", "rig"}, 2, "--multiplier");
  ExpectFailure({"quality", "w", "rig", "--solver", "exact"}, 2, "--solver");
  ExpectFailure({"quality", "w", "rig", "--tolerance", "1mm"}, 2, "--tolerance");
  ExpectFailure({"quality", "w", "rig", "--tolerance", "2"}, 1, "tolerance: must be");
}

TEST_F(CliTest, AGroupsFeedbackIsPrintedWatchedAndChangedByProjection) {
  Must(Apply("teleport { id: 3 position { x: 5 y: 1.5 } }"));
  EXPECT_EQ(Output({"feedback", "w", "rig"}),
            "group 1 \"rig\": gap 500.000 mm, angle 0.0000 rad, not solved in the latest tick\n");
  EXPECT_THAT(Output({"project", "w", "rig", "--shock"}), HasSubstr("gap 0.0"));
  Output({"quality", "w", "rig", "--solver", "direct", "--report", "on"});
  Must(client_.Step("w", 1));
  const std::string solved = "gap 0.0.* direct, [1-9][0-9]* rows, .* ms\n";
  EXPECT_THAT(Output({"feedback", "w", "1"}), ContainsRegex(solved));
  EXPECT_THAT(Output({"watch", "w", "--ticks", "0"}), ContainsRegex("\n  group 1: " + solved));
  ExpectFailure({"project", "w", "arm"}, 1, "no group");
}

TEST_F(CliTest, AServerThatIsGoneIsNamed) {
  Must(server_.Stop());
  ExpectFailure({"worlds"}, 1, "cannot reach " + server_.address());
}

}  // namespace
}  // namespace taut::test
