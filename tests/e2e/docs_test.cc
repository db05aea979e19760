// What the README and the .proto files tell a newcomer is true.
#include <string>

#include "absl/strings/str_replace.h"
#include "tests/e2e/server_fixture.h"

namespace taut::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

TEST(ReadmeTest, TheGrpcurlCommandsMoveAWorld) {
  if (RunToEnd({"sh", "-c", "command -v grpcurl"}).status != 0) GTEST_SKIP() << "needs grpcurl";
  const std::string readme = ReadFile(TAUT_SOURCE_DIR "/README.md");
  const size_t fence = readme.find("```sh\ngrpcurl");
  ASSERT_NE(fence, std::string::npos);
  const size_t start = readme.find('\n', fence);
  std::string script = readme.substr(start, readme.find("```", start) - start);

  Process server({kTautd, "--listen", "127.0.0.1:0"});
  const std::string address = server.ReadAddress();
  ASSERT_GT(absl::StrReplaceAll({{client::kDefaultAddress, address}}, &script), 0);
  const Exit exit = RunToEnd({"sh", "-e", "-c", script});
  EXPECT_EQ(exit.status, 0) << exit.err;
  EXPECT_THAT(exit.out, HasSubstr("taut.v1.WorldService"));
  EXPECT_THAT(exit.out, HasSubstr(R"("status": "SERVING")"));
  EXPECT_THAT(exit.out, ContainsRegex(R"("positions": \[[^0]*0,[^0-9]*5\.0)"));
  EXPECT_EQ(Must(Connect(address).GetWorld("hello")).clock(), v1::CLOCK_REAL_TIME);
}

TEST(ReadmeTest, TheExampleSwingsAPendulum) {
  const Exit exit = RunToEnd({TAUT_BIN_DIR "/pendulum"});
  EXPECT_EQ(exit.status, 0) << exit.err;
  // At 2 m/s it rises 0.2 m, and a swing takes a little over two seconds.
  EXPECT_THAT(exit.out, ContainsRegex(R"(tick  30: body 1 at x =  0\.(59|60)., y =  1\.(19|20))"));
  EXPECT_THAT(exit.out, ContainsRegex(R"(tick  90: body 1 at x = -0\.(5|6))"));
}

using ProtoCommentsTest = ServerFixture;

// The defaults are the solver's, and tuning it changes them.
TEST_F(ProtoCommentsTest, StateTheDefaultSettings) {
  const std::string proto = ReadFile(TAUT_SOURCE_DIR "/proto/taut/v1/settings.proto");
  const v1::WorldSettings actual = Must(client_.GetWorld("w")).settings();
  v1::WorldSettings stated;
  *stated.mutable_gravity() = Parse<v1::Vec3>("y: -9.81");
  for (int i = 0; i < actual.GetDescriptor()->field_count(); ++i) {
    const std::string& name = actual.GetDescriptor()->field(i)->name();
    // The threshold's default is to be absent.
    if (name == "gravity" || name == "restitution_threshold") continue;
    const std::string label = "Default ";
    const size_t start = proto.rfind(label, proto.find(" " + name + " = ")) + label.size();
    const std::string value = proto.substr(start, proto.find(".\n", start) - start);
    stated.MergeFrom(Parse<v1::WorldSettings>(absl::StrCat(name, ": ", value)));
  }
  EXPECT_TRUE(Equals(actual, stated.DebugString()));
}

}  // namespace
}  // namespace taut::test
