// What the `taut` command prints for scripts, and the subcommands that inspect and step.
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "nlohmann/json.hpp"
#include "taut/client/scene_file.h"
#include "tests/e2e/server_fixture.h"

namespace taut::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class CliJsonTest : public ServerFixture {
 protected:
  Exit Taut(std::vector<std::string> words) const {
    words.insert(words.begin(), {"env", "TAUT_SERVER=" + server_.address(), kTaut});
    return RunToEnd(std::move(words));
  }

  json Result(std::vector<std::string> words, int status = 0) const {
    words.emplace_back("--json");
    const Exit exit = Taut(std::move(words));
    EXPECT_EQ(exit.status, status) << exit.err;
    EXPECT_EQ(exit.out.find('\n'), exit.out.size() - 1) << exit.out;
    return json::parse(exit.out);
  }

  std::string Hash(const std::string& world = "w") {
    return absl::StrFormat("%016x", Version(world).hash());
  }
  std::string File(const char* name) const { return scratch_.path() / name; }

  ScratchDirectory scratch_;
};

TEST_F(CliJsonTest, EverySubcommandHasHelpAndJson) {
  const Exit help = Taut({"--help"});
  ASSERT_EQ(help.status, 0);
  int count = 0;
  const std::string commands = help.out.substr(0, help.out.find("Examples:"));
  for (const absl::string_view line : absl::StrSplit(commands, '\n')) {
    if (line.size() < 3 || line.substr(0, 2) != "  " || !absl::ascii_islower(line[2])) continue;
    const std::string name(line.substr(2, line.find(' ', 2) - 2));
    const Exit own = Taut({name, "--help"});
    EXPECT_EQ(own.status, 0) << name;
    EXPECT_THAT(own.out, HasSubstr("--json")) << name;
    EXPECT_THAT(ReadFile(TAUT_SOURCE_DIR "/docs/cli.md"), HasSubstr("taut " + name));
    ++count;
  }
  EXPECT_GT(count, 25);
}

TEST_F(CliJsonTest, InspectsAndSteps) {
  EXPECT_EQ(Result({"wait"})["ready"], true);
  EXPECT_EQ(Result({"server"})["threads"], 2);
  const json stepped = Result({"step", "w", "7"});
  EXPECT_EQ(stepped["version"]["tick"], 7);
  EXPECT_EQ(stepped["version"]["hash"], Hash());
  EXPECT_EQ(Result({"worlds"})["worlds"][0]["name"], "w");
  EXPECT_EQ(Result({"show", "w"})["counts"]["bodies"], 4);

  const json body = Result({"show", "w", "--body", "4"})["body"]["body"];
  EXPECT_EQ(body["motion"], "kinematic");
  EXPECT_EQ(body["position"], json({{"x", -5}, {"y", 3}, {"z", 0}}));
  EXPECT_EQ(body["mask"], "18446744073709551615");
  EXPECT_EQ(Result({"show", "w", "--constraint", "1"})["constraint"]["break_force"], "Infinity");

  EXPECT_EQ(Result({"resume", "w"})["clock"], "real_time");
  EXPECT_EQ(Taut({"step", "w"}).status, 1);
  EXPECT_EQ(Result({"pause", "w"})["clock"], "manual");
}

TEST_F(CliJsonTest, TunesGroupsWhoseNamesStayText) {
  Must(Apply(R"(update_group { group { id: 1 name: "\033[2J\n\303\251" } })"));
  EXPECT_EQ(Result({"quality", "w", "1", "--solver", "direct"})["group"]["solver"], "direct");
  Must(client_.Step("w", 1));
  EXPECT_EQ(Result({"feedback", "w", "1"})["state"]["solver"], "direct");
  EXPECT_EQ(Result({"project", "w", "1"})["state"]["id"], 1);
  EXPECT_EQ(Result({"groups", "w"})["groups"][0]["group"]["name"], "\033[2J\n\303\251");
  EXPECT_EQ(Taut({"groups", "w"}).out.find('\033'), std::string::npos);
}

TEST_F(CliJsonTest, CopiesAndCompares) {
  EXPECT_EQ(Result({"create", "a", kExampleScene, "--history-ticks", "9"})["history_ticks"], 9);
  EXPECT_EQ(Result({"save", "a", "-o", File("0")})["version"]["hash"], Hash("a"));
  EXPECT_EQ(Result({"load", "b", File("0")})["version"]["hash"], Hash("a"));
  EXPECT_EQ(Result({"fork", "a", "c"})["name"], "c");
  Result({"step", "a", "5"});
  EXPECT_EQ(Result({"rewind", "a", "2"})["version"]["tick"], 2);
  Result({"save", "a", "-o", File("2")});
  EXPECT_EQ(Result({"diff", File("0"), File("0")})["count"], 0);
  EXPECT_EQ(Result({"diff", File("0"), File("2"), "--limit", "3"}, 1)["differences"].size(), 3);
  EXPECT_EQ(Result({"record", "a", "-o", File("r"), "--ticks", "0"})["version"]["tick"], 2);
  EXPECT_EQ(Result({"replay", File("r")})["verdict"], "verified");
  EXPECT_EQ(Result({"watch", "a", "--ticks", "0"})["version"]["tick"], 2);
  EXPECT_EQ(Result({"export", "a", "-o", File("s")})["constraints"], 6);
  EXPECT_EQ(Result({"delete", "a"})["name"], "a");
}

TEST_F(CliJsonTest, AFailurePrintsNoResult) {
  const Exit absent = Taut({"show", "w", "--body", "99", "--json"});
  EXPECT_EQ(absent.status, 1);
  EXPECT_EQ(absent.out, "");
  EXPECT_THAT(absent.err, HasSubstr("99"));
  EXPECT_EQ(Taut({"step", "w", "none", "--json"}).status, 2);
  EXPECT_THAT(Taut({"worlsd"}).err,
              HasSubstr(R"("worlsd" is not a subcommand; the nearest is "worlds")"));
  EXPECT_EQ(Taut({"--json", "wait"}).out, "{\"ready\":true}\n");
  EXPECT_EQ(Taut({"run", kExampleScene, "--ticks", "1", "--poses", "/dev/stdout", "--json"}).out,
            "");
}

TEST_F(CliJsonTest, CheckPrintsASceneThatMeansTheSame) {
  const std::string printed =
      scratch_.Write("printed.json", Result({"check", kExampleScene}).dump());
  EXPECT_EQ(Result({"run", printed, "--ticks", "50"})["hash"],
            Result({"run", kExampleScene, "--ticks", "50"})["hash"]);
}

TEST_F(CliJsonTest, AValueOutOfRangeNamesItsLineInEveryCommand) {
  const std::string scene =
      scratch_.Write("bad.json", R"({"shapes": [{"id": 1, "sphere": {"radius": 1}}],
      /* two
         lines */ "bodies": [{"shape": 1}, {"shape": 1,
      "linearDamping": -1}]})");
  for (const Exit& exit :
       {Taut({"check", scene}), Taut({"create", "x", scene}), Taut({"run", scene, "--ticks", "1"}),
        RunToEnd({kTautd, "--private", "--scene", "x=" + scene})}) {
    EXPECT_EQ(exit.status, 1);
    EXPECT_THAT(exit.err, HasSubstr("bad.json: line 4: bodies[1].linear_damping: must be"));
  }
}

}  // namespace
}  // namespace taut::test
