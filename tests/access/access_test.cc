// Who may do what: tokens, roles and TLS.
#include <ctime>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "google/protobuf/empty.pb.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/generic/generic_stub.h"
#include "grpcpp/impl/codegen/proto_utils.h"
#include "grpcpp/support/sync_stream.h"
#include "server/access/tokens.h"
#include "tests/access/fixture.h"

namespace taut::test {
namespace {

namespace fs = std::filesystem;
using google::protobuf::Empty;
using google::protobuf::Message;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using Headers = std::vector<std::pair<std::string, std::string>>;

std::string AllTokens() {
  return TokenLine("root", "admin:*") + TokenLine("read", "read:w") +
         TokenLine("write", "write:w") + TokenLine("admin", "admin:w") +
         TokenLine("stranger", "admin:w2 admin:x*");
}

Headers Bearer(const std::string& name) { return {{"authorization", "Bearer " + TokenOf(name)}}; }
Words CurlAs(const std::string& name) { return {"-H", "Authorization: Bearer " + TokenOf(name)}; }

absl::Status EndOf(client::Watch& watch) {
  while (true) {
    const auto next = watch.Next();
    if (!next.ok() || !*next) return next.status();
  }
}

class TokensTest : public DaemonTest {
 protected:
  void SetUp() override {
    Start({"--token-file", Replace("tokens", AllTokens()), "--log-level", "debug"});
    Must(As("root").CreateWorld("w", SmallScene()));
  }

  // Sends one message to a method of any kind. OK if a reply begins.
  Code Send(const std::string& path, const Message& request, const Headers& headers) const {
    const auto channel = grpc::CreateChannel(address_, grpc::InsecureChannelCredentials());
    grpc::ClientContext context;
    for (const auto& [key, value] : headers) context.AddMetadata(key, value);
    grpc::CompletionQueue queue;
    const auto await = [&] {
      void* tag = nullptr;
      bool ok = false;
      return queue.Next(&tag, &ok) && ok;
    };
    const auto call =
        grpc::TemplatedGenericStub<Message, Empty>(channel).PrepareCall(&context, path, &queue);
    call->StartCall(&queue);
    await();
    call->WriteLast(request, {}, &queue);
    await();
    Empty reply;
    call->Read(&reply, &queue);
    const bool replied = await();
    if (replied) context.TryCancel();
    grpc::Status status;
    call->Finish(&status, &queue);
    await();
    return replied ? Code::kOk : static_cast<Code>(status.error_code());
  }

  Code GetWorld(const Headers& headers) const {
    return Send("/taut.v1.WorldService/GetWorld", Parse<v1::GetWorldRequest>("world: 'w'"),
                headers);
  }
};

TEST_F(TokensTest, EveryMethodRefusesTheWrongRole) {
  struct Expected {
    std::string role, request = "world: 'w'";
    Code answer = Code::kOk;
  };
  const Expected by_id = {"read", "world: 'w' id: 1"};
  const std::map<std::string, Expected> expectations = {
      {"GetServer", {"read", ""}},
      {"CreateWorld", {"admin", "world: 'w'", Code::kAlreadyExists}},
      {"GetWorld", {"read"}},
      {"ListWorlds", {"read", ""}},
      {"UpdateWorld", {"write", "world: 'w' history_ticks: 1"}},
      {"DeleteWorld", {"admin"}},
      {"SaveWorld", {"read"}},
      {"LoadWorld", {"admin", "world: 'w' data: 'x'", Code::kAlreadyExists}},
      {"ForkWorld", {"admin", "world: 'w' new_world: 'w'", Code::kAlreadyExists}},
      {"ExportScene", {"read"}},
      {"RecordWorld", {"read"}},
      {"Step", {"write", "world: 'w' ticks: 1"}},
      {"StepStream", {"write", "step { world: 'w' ticks: 1 }"}},
      {"WatchWorld", {"read"}},
      {"Query", {"read"}},
      {"Draw", {"read"}},
      {"UploadShape",
       {"write", "part { mesh { coordinates: [0, 0, 0, 0, 0, 1, 1, 0, 0] indices: [0, 1, 2] } }"}},
      {"GetUpload", {"read", "key: 'none'", Code::kNotFound}},
      {"GetShape", by_id},
      {"ListShapes", {"read"}},
      {"GetBody", by_id},
      {"ListBodies", {"read"}},
      {"GetConstraint", by_id},
      {"ListConstraints", {"read"}},
      {"GetGroup", by_id},
      {"ListGroups", {"read"}},
      {"ListRaisedRigs", {"read"}},
      {"ListIgnoredPairs", {"read"}},
      {"ListPrefabs", {"read"}},
      {"ListInstances", {"read"}},
      {"ListSources", {"read"}},
  };
  const client::Client root = As("root");
  const auto& service = *v1::GetServerRequest::descriptor()->file()->service(0);
  ASSERT_EQ(service.method_count(), expectations.size());
  for (int i = 0; i < service.method_count(); ++i) {
    const google::protobuf::MethodDescriptor& method = *service.method(i);
    SCOPED_TRACE(method.name());
    const Expected& expected = expectations.at(method.name());
    const std::unique_ptr<Message> request(google::protobuf::MessageFactory::generated_factory()
                                               ->GetPrototype(method.input_type())
                                               ->New());
    ParseInto(expected.request, *request);
    const std::string path = absl::StrCat("/", service.full_name(), "/", method.name());
    const std::string before = Must(root.GetWorld("w")).version().DebugString();

    EXPECT_EQ(Send(path, *request, {}), Code::kUnauthenticated);
    EXPECT_EQ(Send(path, *request, Bearer("nobody")), Code::kUnauthenticated);
    for (const char* lesser : {"read", "write"}) {
      if (lesser == expected.role) break;
      EXPECT_EQ(Send(path, *request, Bearer(lesser)), Code::kPermissionDenied) << lesser;
    }
    if (absl::StrContains(expected.request, "world:")) {
      EXPECT_EQ(Send(path, *request, Bearer("stranger")), Code::kPermissionDenied);
    }
    EXPECT_EQ(Must(root.GetWorld("w")).version().DebugString(), before);
    EXPECT_EQ(Send(path, *request, Bearer(expected.role)), expected.answer);
    if (method.name() == "DeleteWorld") Must(root.CreateWorld("w", SmallScene()));
  }
}

TEST_F(TokensTest, OnlyHealthNeedsNoToken) {
  EXPECT_EQ(Send("/grpc.health.v1.Health/Check", Empty(), {}), Code::kOk);
  for (const char* version : {"v1", "v1alpha"}) {
    const std::string path =
        absl::StrCat("/grpc.reflection.", version, ".ServerReflection/ServerReflectionInfo");
    EXPECT_EQ(Send(path, Empty(), {}), Code::kUnauthenticated);
    EXPECT_EQ(Send(path, Empty(), Bearer("read")), Code::kOk);
  }
}

TEST_F(TokensTest, HeadersMustBeWellFormedAndNameTheRequestsWorld) {
  const std::string token = TokenOf("root");
  const auto root = Bearer("root")[0];
  EXPECT_EQ(GetWorld({{"authorization", "bearer " + token}}), Code::kOk);
  EXPECT_EQ(GetWorld({{"authorization", token}}), Code::kUnauthenticated);
  EXPECT_EQ(GetWorld({{"authorization", "Bearer "}}), Code::kUnauthenticated);
  EXPECT_EQ(GetWorld({root, Bearer("read")[0]}), Code::kUnauthenticated);
  EXPECT_EQ(GetWorld({root, {"taut-world", "w"}}), Code::kOk);
  EXPECT_EQ(GetWorld({root, {"taut-world", token}}), Code::kInvalidArgument);
  EXPECT_EQ(GetWorld({root, {"taut-world", "w"}, {"taut-world", "w"}}), Code::kInvalidArgument);
  EXPECT_TRUE(Refused(As("root").GetWorld("w\r\nx: \x01"), Code::kInvalidArgument, "world"));
  EXPECT_TRUE(Refused(As("root").GetWorld(token), Code::kNotFound, "world"));
  EXPECT_THAT(Stop(), AllOf(HasSubstr("call_failed: UNAUTHENTICATED method=GetWorld peer="),
                            HasSubstr("world_created: done method=CreateWorld caller=root")));
}

TEST_F(TokensTest, ATokenLearnsNothingOfOtherWorlds) {
  const client::Client stranger = As("stranger");
  for (const char* world : {"w2", "x", "x-1"}) Must(stranger.CreateWorld(world));
  EXPECT_TRUE(Refused(stranger.CreateWorld("w22"), Code::kPermissionDenied, "world"));
  EXPECT_EQ(stranger.GetWorld("w").status(), stranger.GetWorld("absent").status());
  Words seen;
  Must(stranger.ForEachPage(Parse<v1::ListWorldsRequest>("page_size: 1"), [&](const auto& page) {
    for (const v1::World& world : page.worlds()) seen.push_back(world.name());
  }));
  EXPECT_EQ(seen, (Words{"w2", "x", "x-1"}));

  EXPECT_TRUE(Refused(stranger.ForkWorld("w", "x-copy"), Code::kPermissionDenied, "world"));
  EXPECT_TRUE(Refused(stranger.ForkWorld("x", "copy"), Code::kPermissionDenied, "new_world"));
  client::StepStream stream = stranger.OpenStepStream();
  Must(stream.Step(Parse<v1::StepRequest>("world: 'x'")));
  EXPECT_TRUE(Refused(stream.Step(Parse<v1::StepRequest>("world: 'w' ticks: 1")),
                      Code::kFailedPrecondition, "world"));
  EXPECT_EQ(Must(As("root").GetWorld("w")).version().tick(), 0);
}

TEST_F(TokensTest, LeasesAndHoldsAreForAdmins) {
  for (const std::string change :
       {"lease_seconds: 1", "hold: 'x'", "if_hold: 'x'", "update_mask { paths: 'hold' }"}) {
    EXPECT_TRUE(Refused(As("write").Call(Parse<v1::UpdateWorldRequest>("world: 'w' " + change)),
                        Code::kPermissionDenied, "world"));
  }
  Must(As("admin").Call(Parse<v1::UpdateWorldRequest>("world: 'w' lease_seconds: 1000")));
}

TEST_F(TokensTest, ANewFileEndsTheStreamsThatItNoLongerAllows) {
  client::Watch revoked = As("read").WatchWorld("w");
  client::Watch narrowed = As("admin").WatchWorld("w");
  client::StepStream kept = As("write").OpenStepStream();
  const auto step = Parse<v1::StepRequest>("world: 'w' ticks: 1");
  Must(revoked.Next());
  Must(narrowed.Next());
  Must(kept.Step(step));

  const access::Digest digest = access::DigestOf(TokenOf("new"));
  Replace("tokens",
          TokenLine("admin", "admin:other") + TokenLine("write", "write:*") +
              "new sha256:" + absl::BytesToHexString(std::string(digest.begin(), digest.end())) +
              " read:w  # as a digest\r\n");
  EXPECT_EQ(EndOf(revoked), absl::UnauthenticatedError("the token has been revoked"));
  EXPECT_EQ(EndOf(narrowed).code(), Code::kPermissionDenied);
  Must(kept.Step(step));
  Must(As("new").GetWorld("w"));
  EXPECT_EQ(GetWorld(Bearer("root")), Code::kUnauthenticated);
}

TEST_F(TokensTest, ABadFileLeavesTheOldTokensInForce) {
  const auto stale = [&] { return Metric("taut_credentials_stale", CurlAs("root")); };
  Replace("tokens", TokenLine("new", "read:*") + TokenLine("root", "owner:*"));
  ASSERT_TRUE(Eventually([&] { return stale() == 1; }));
  EXPECT_EQ(GetWorld(Bearer("root")), Code::kOk);
  EXPECT_EQ(GetWorld(Bearer("new")), Code::kUnauthenticated);
  scratch_.Write("tokens", AllTokens() + TokenLine("new", "read:*"));
  ASSERT_TRUE(Eventually([&] { return stale() == 0; }));
  EXPECT_EQ(GetWorld(Bearer("new")), Code::kOk);
  EXPECT_THAT(Stop(), HasSubstr("reload_failed: --token-file: line 2: grant 1 must begin"));
}

TEST_F(TokensTest, MetricsNeedATokenForEveryWorldAndProbesNone) {
  EXPECT_EQ(Get("/metrics").code, 401);
  EXPECT_EQ(Get("/metrics", CurlAs("admin")).code, 403);
  EXPECT_EQ(Get("/metrics", CurlAs("root")).code, 200);
  EXPECT_EQ(Get("/readyz").code, 200);
}

TEST_F(TokensTest, TheClientKeepsItsTokenSafeAndFresh) {
  const std::string file = Replace("mine", TokenOf("read") + "\n");
  const client::Client client = With({.token_file = file});
  EXPECT_EQ(client.Step("w", 1).status().code(), Code::kPermissionDenied);
  Replace("mine", TokenOf("write"));
  EXPECT_TRUE(Eventually([&] { return client.Step("w", 1).ok(); }));

  // The test's own server, by a name that is not known to be loopback.
  const std::string unproven = "ipv4:" + address_;
  const Words worlds = {kTaut, "worlds", "--server", unproven, "--token-file", file};
  EXPECT_THAT(RunToEnd(worlds).err, HasSubstr("in the clear"));
  EXPECT_EQ(RunToEnd(worlds + Words{"--insecure"}).status, 0);
  for (const std::string& wrong : {TokenOf("read"), PathOf("tokens")}) {
    const Exit exit = RunToEnd({kTaut, "worlds", "--server", address_, "--token-file", wrong});
    EXPECT_EQ(exit.status, 1);
    EXPECT_THAT(exit.err, AllOf(HasSubstr("token"), Not(HasSubstr(kSecret))));
  }
}

using TokenFileTest = DaemonTest;

TEST_F(TokenFileTest, AMistakeIsNamedWithoutItsText) {
  const std::string good = TokenLine("a", "read:*");
  for (const auto& [text, message] : Headers{
           {"\n", "it is empty"},
           {good + TokenOf("b") + " b read:*", "line 2: the name comes first"},
           {"a short read:*", "line 1: a token has 32 to 512"},
           {"a sha256:12 read:*", "64 hexadecimal digits"},
           {TokenLine("a", ""), "expected NAME TOKEN ROLE:WORLDS"},
           {TokenLine("a", "read:w write:"), "grant 2 must end in"},
           {TokenLine("a", "read:*-1"), "grant 1 must end in"},
           {good + good, "line 2: an earlier line has the same token"},
       }) {
    ExpectNoStart({"--token-file", Replace("tokens", text)}, 1, message);
  }
  ExpectNoStart({"--token-file", TokenOf("a")}, 1, "--token-file: No such file");
  ExpectNoStart({"--token-file", ""}, 2, "it is empty");
}

TEST_F(TokenFileTest, FollowsAKubernetesSecretAndRereadsAtSighup) {
  const auto publish = [&](const std::string& name) {
    fs::create_directory(PathOf(name));
    scratch_.Write(name + "/tokens", TokenLine(name, "read:*"));
    fs::create_symlink(name, PathOf("..data_tmp"));
    fs::rename(PathOf("..data_tmp"), PathOf("..data"));
  };
  const auto is_known = [&](const std::string& name) {
    return Eventually([&] { return As(name).Call(v1::GetServerRequest()).ok(); });
  };
  publish("first");
  fs::create_symlink("..data/tokens", PathOf("tokens"));
  Start({"--token-file", PathOf("tokens")});
  for (const char* name : {"second", "third"}) {
    publish(name);
    EXPECT_TRUE(is_known(name));
  }
  // A write through another name makes no event that concerns the file.
  fs::create_hard_link(PathOf("third/tokens"), PathOf("first/alias"));
  scratch_.Write("first/alias", TokenLine("fourth", "read:*"));
  server_->Signal(SIGHUP);
  EXPECT_TRUE(is_known("fourth"));
}

class TlsTest : public DaemonTest {
 protected:
  // Writes NAME.crt and NAME.key, signed by `issuer` or else by itself.
  void Issue(const std::string& name, const std::string& issuer = "") const {
    Words words = {"openssl", "req", "-x509", "-noenc", "-days", "2", "-subj", "/CN=" + name};
    words = words + Words{"-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"} +
            Words{"-out", Crt(name), "-keyout", Key(name)} +
            Words{"-addext", "subjectAltName=IP:127.0.0.1,DNS:taut.test"};
    if (!issuer.empty()) words = words + Words{"-CA", Crt(issuer), "-CAkey", Key(issuer)};
    const Exit exit = RunToEnd(words);
    ASSERT_EQ(exit.status, 0) << exit.err;
  }

  void SetUp() override {
    for (const char* authority : {"ca", "other"}) Issue(authority);
    for (const char* name : {"server", "client"}) Issue(name, "ca");
  }

  std::string Crt(const std::string& name) const { return PathOf(name + ".crt"); }
  std::string Key(const std::string& name) const { return PathOf(name + ".key"); }
  Words Tls() const { return {"--tls-cert", Crt("server"), "--tls-key", Key("server")}; }

  Code Try(const client::Credentials& credentials) const {
    return With(credentials).Call(v1::GetServerRequest()).status().code();
  }
};

TEST_F(TlsTest, TheClientChecksTheServerWhichRenewsItsCertificate) {
  Start(Tls());
  EXPECT_EQ(Try({.ca_file = Crt("ca"), .server_name = "taut.test"}), Code::kOk);
  EXPECT_EQ(Try({.ca_file = Crt("ca"), .server_name = "another.test"}), Code::kUnavailable);
  EXPECT_EQ(Try({.ca_file = Crt("other")}), Code::kUnavailable);
  EXPECT_EQ(Try({}), Code::kUnavailable);
  EXPECT_THAT(RunToEnd({kTaut, "worlds", "--server", address_}).err, HasSubstr("--tls flags"));
  const client::Client old = With({.ca_file = Crt("ca")});
  Must(old.CreateWorld("w"));
  client::StepStream stream = old.OpenStepStream();
  Must(stream.Step(Parse<v1::StepRequest>("world: 'w'")));

  Issue("renewed", "other");
  fs::rename(Crt("renewed"), Crt("server"));
  const auto metric = [&](const std::string& authority, const std::string& series) {
    return ValueIn(Get("/metrics", {"--cacert", Crt(authority)}, "https").body, series);
  };
  ASSERT_TRUE(Eventually([&] { return metric("ca", "taut_credentials_stale") == 1; }));
  EXPECT_EQ(Try({.ca_file = Crt("ca")}), Code::kOk);  // the key does not match yet
  fs::rename(Key("renewed"), Key("server"));
  ASSERT_TRUE(Eventually([&] { return Try({.ca_file = Crt("other")}) == Code::kOk; }));
  EXPECT_EQ(Try({.ca_file = Crt("ca")}), Code::kUnavailable);
  EXPECT_GT(metric("other", "taut_certificate_expiry_timestamp_seconds"), std::time(nullptr));
  Must(stream.Step(Parse<v1::StepRequest>("world: 'w'")));
}

TEST_F(TlsTest, MutualTlsAndTokensAreBothAskedFor) {
  Start(Tls() +
        Words{"--tls-client-ca", Crt("ca"), "--token-file", Replace("tokens", AllTokens())});
  const auto as = [&](const std::string& name, const std::string& token) {
    return Try({.ca_file = Crt("ca"),
                .certificate_file = Crt(name),
                .key_file = Key(name),
                .token = token});
  };
  EXPECT_EQ(as("client", TokenOf("read")), Code::kOk);
  EXPECT_EQ(as("client", ""), Code::kUnauthenticated);
  EXPECT_EQ(as("other", TokenOf("read")), Code::kUnavailable);
  EXPECT_EQ(Try({.ca_file = Crt("ca"), .token = TokenOf("read")}), Code::kUnavailable);

  const Exit run = RunToEnd({"env", "TAUT_CLIENT_TLS_CA=" + Crt("ca"),
                             "TAUT_CLIENT_TOKEN_FILE=" + Replace("mine", TokenOf("root")), kTaut,
                             "run", kExampleScene, "--ticks", "1", "--server", address_,
                             "--tls-cert", Crt("client"), "--tls-key", Key("client")});
  EXPECT_EQ(run.status, 0) << run.err;

  const Words trusting = Words{"--cacert", Crt("ca")} + CurlAs("root");
  const auto scrape = [&](const std::string& name) {
    return Get("/metrics", trusting + Words{"--cert", Crt(name), "--key", Key(name)}, "https").code;
  };
  EXPECT_EQ(scrape("client"), 200);
  EXPECT_EQ(scrape("other"), 0);
  EXPECT_EQ(Get("/metrics", trusting, "https").code, 403);
  EXPECT_EQ(Get("/metrics", CurlAs("root")).code, 0);
  EXPECT_EQ(Get("/readyz", {"--cacert", Crt("ca")}, "https").code, 200);
}

TEST_F(TlsTest, MetricsInsecureOpensOnlyTheMetrics) {
  Start(Tls() + Words{"--token-file", Replace("tokens", AllTokens()), "--metrics-insecure"});
  EXPECT_EQ(Get("/metrics").code, 200);
  EXPECT_EQ(Try({.ca_file = Crt("ca")}), Code::kUnauthenticated);
}

TEST_F(TlsTest, UnusableFilesAreRefused) {
  ExpectNoStart({"--tls-cert", Crt("server")}, 2, "--tls-key");
  ExpectNoStart({"--tls-client-ca", Crt("ca")}, 2, "--tls-cert");
  ExpectNoStart({"--tls-cert", Crt("server"), "--tls-key", Key("client")}, 1, "key is not that of");
  ExpectNoStart({"--tls-cert", Key("server"), "--tls-key", Key("server")}, 1,
                "certificates in PEM");
  ExpectNoStart({"--tls-cert", Crt("server"), "--tls-key", Crt("server")}, 1, "private key in PEM");
  ExpectNoStart(Tls() + Words{"--tls-client-ca", Replace("empty", "")}, 1, "the file is empty");
}

TEST_F(TlsTest, OtherMachinesNeedTlsAndCredentialsOrAnExplicitWaiver) {
  // The scene ends each server that gets past the check, before it listens.
  const Words open = {"--listen", "0.0.0.0:0", "--scene", "accepted"};
  const Words tokens = {"--token-file", Replace("tokens", AllTokens())};
  for (const Words& lacking : {Words(), Tls(), tokens, Words{"--metrics-insecure"}}) {
    ExpectNoStart(open + lacking, 1, "pass --insecure");
  }
  for (const Words& enough :
       {Tls() + tokens, Tls() + Words{"--tls-client-ca", Crt("ca")}, Words{"--insecure"}}) {
    ExpectNoStart(open + enough, 1, "--scene accepted");
  }
  ExpectNoStart({"--metrics-listen", "0.0.0.0:0"}, 1, "pass --metrics-insecure");
}

}  // namespace
}  // namespace taut::test
