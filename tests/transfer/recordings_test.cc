// Recordings made by a real server, and what `taut replay` makes of them, whole or not.
#include <algorithm>
#include <csignal>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include <sys/wait.h>
#include "server/simulation/recording/player.h"
#include "server/transfer/quota.h"
#include "tests/support/levels.h"
#include "tests/transfer/transfer_fixture.h"

namespace taut::test {
namespace {

using recording::Playback;
using recording::RawRecord;
using recording::Reader;
using recording::RecordKind;
using testing::HasSubstr;
using testing::Not;

std::string Drain(client::Recording& stream) {
  std::string bytes;
  while (const auto part = Must(stream.Next())) bytes += part->data();
  return bytes;
}

std::vector<RawRecord> RecordsOf(const std::string& path) {
  auto file = Must(recording::RecordReader::Open(path));
  std::vector<RawRecord> records;
  uint64_t offset = recording::RecordReader::kFirstOffset;
  while (const auto record = Must(file.Read(offset))) offset = records.emplace_back(*record).next;
  return records;
}

absl::StatusOr<Playback> PlayFile(const std::string& path,
                                  const recording::SeekTarget& target = {}) {
  absl::StatusOr<Reader> reader = Reader::Open(path, target);
  return reader.ok() ? Play(*reader) : reader.status();
}

Exit Replay(const std::string& path, std::vector<std::string> words = {}) {
  words.insert(words.begin(), {kTaut, "replay", path});
  return RunToEnd(words);
}

// Returns once `taut record` has begun. Its standard error becomes its output.
std::unique_ptr<Process> StartRecording(std::vector<std::string> words) {
  words.insert(words.begin(), {"sh", "-c", R"(exec "$@" 2>&1)", "sh"});
  auto process = std::make_unique<Process>(words);
  EXPECT_EQ(process->ReadLine(), "recording w");
  return process;
}

class RecordingsTest : public TransferFixture {
 protected:
  // Records `world` while `play` runs, deletes it, and gives the file's path.
  std::string Record(const std::function<void()>& play, const std::string& world = "w") {
    client::Recording stream = client_.RecordWorld(world);
    const std::string first = Must(stream.Next()).value().data();
    play();
    last_ = Version(world);
    Must(client_.DeleteWorld(world));
    return scratch_.Write("w.rec", first + Drain(stream));
  }

  // Every kind of entry. It begins at tick 10, and goes back to before that.
  std::string RecordEverything() {
    Step(10);
    return Record([&] {
      Step(2);
      ApplyAt(6, "apply_impulse { id: 3 impulse { x: 1 } }");
      ApplyAt(14, "create_body { id: 8 shape: 3 position { y: 1.5 } report_contacts: true }");
      ApplyAt(15, "update_body { body { id: 3 tag: 5 } }");
      ApplyAt(16, "delete_body { id: 99 }");
      Step(20);
      Must(Apply("create_shape { id: 7 " + GroundMesh(2).ShortDebugString() + " }"));
      Must(client_.Rewind("w", 25));
      Must(Apply("update_shape { id: 1 " + GroundField(2).ShortDebugString() + " }"));
      Must(Apply("delete_body { id: 4 }"));
      Must(Call<v1::UpdateWorldRequest>("world: 'w' history_ticks: 5 settings { tick_rate: 50 }"));
      Must(Apply("apply_impulse { id: 3 impulse { x: 2 } }"));
      Step(10);
    });
  }

  // With good checksums.
  std::string Rewrite(const std::vector<RawRecord>& records) {
    recording::RecordWriter writer;
    for (const RawRecord& record : records) Must(writer.Append(record.kind, record.payload));
    return scratch_.Write("rewritten.rec", writer.Take());
  }

  template <typename Message>
  std::string Tamper(const std::string& path, RecordKind kind,
                     const std::function<void(Message&)>& edit) {
    std::vector<RawRecord> records = RecordsOf(path);
    for (RawRecord& record : records) {
      Message message;
      if (record.kind != kind || !message.ParseFromString(record.payload)) continue;
      edit(message);
      record.payload = message.SerializeAsString();
    }
    return Rewrite(records);
  }

  v1::Version last_;
};

// What RecordEverything leaves, whichever simulation version made it.
void ExpectEverything(const std::string& path) {
  Reader reader = Must(Reader::Open(path));
  const Playback playback = Must(Play(reader));
  EXPECT_FALSE(playback.mismatch) << playback.mismatch.value().reason;
  EXPECT_EQ(playback.simulation.has_value(),
            reader.segment().simulation_version == kSimulationVersion);
  const recording::RecordedFrame& frame = playback.frame;
  EXPECT_EQ(playback.first.tick(), 10);
  EXPECT_EQ(frame.version.tick(), 35);
  EXPECT_EQ(frame.tick_rate, 50);
  using testing::Key;
  EXPECT_THAT(frame.bodies, testing::ElementsAre(Key(1), Key(2), Key(3), Key(8)));
  EXPECT_THAT(frame.shapes, testing::ElementsAre(Key(1), Key(2), Key(3)));
  EXPECT_EQ(frame.bodies.at(3).definition.tag(), 5);
  EXPECT_GT(frame.bodies.at(3).state.position.x, 5.3);
  EXPECT_TRUE(frame.bodies.at(8).definition.report_contacts());
  EXPECT_EQ(Must(reader.ReadShape(frame.shapes.at(1))).height_field().heights_size(), 9);

  const std::string events = Replay(path, {"--events"}).out;
  EXPECT_THAT(events, HasSubstr("corrected from tick 6: bodies changed 1\n"));
  EXPECT_THAT(events, HasSubstr("tick 16: batch 16 from \"ann\" dropped: commands[0].delete_body"));
  EXPECT_THAT(events, HasSubstr("rewound to tick 25"));
  EXPECT_THAT(events, HasSubstr("contact began: id 8, other 2"));
}

TEST_F(RecordingsTest, HoldEveryKindOfChange) {
  const std::string path = RecordEverything();
  ExpectEverything(path);
  EXPECT_EQ(Must(PlayFile(path)).simulation.value().version().hash(), last_.hash());
  EXPECT_THAT(Replay(path), Exits(0, "verified from tick 10 to tick 35"));
}

TEST(RecordingFixtureTest, TheFirstFormatStillOpens) {
  ExpectEverything(TAUT_SOURCE_DIR "/tests/transfer/fixtures/format1.rec");
}

TEST_F(RecordingsTest, OneOfAnotherSimulationVersionIsShownAndNotVerified) {
  const std::string path = Tamper<store::v1::Record>(
      RecordEverything(), RecordKind::kRecord, [](store::v1::Record& record) {
        if (record.has_start()) record.mutable_start()->set_simulation_version(0);
      });
  ExpectEverything(path);
  const Exit exit = Replay(path, {"--tick", "12", "--body", "4", "--poses", Path("poses.csv")});
  EXPECT_THAT(exit, Exits(3, "NOT VERIFIED: simulation version 0"));
  EXPECT_THAT(exit.out, HasSubstr("body 4: asleep, shape 2, at -5.000 3.000 0.000"));
  EXPECT_THAT(ReadFile(Path("poses.csv")), HasSubstr("\n12,4,-5,3,0,"));
  EXPECT_THAT(Replay(path, {"--save", Path("save")}), Exits(2, "--save needs"));
}

TEST_F(RecordingsTest, AMismatchNamesTheFirstTickAndBody) {
  const std::string path = Record([&] {
    ApplyAt(7, "apply_impulse { id: 3 impulse { x: 1 } }");
    Step(20);
  });
  const Exit exit =
      Replay(Tamper<store::v1::Entry>(path, RecordKind::kEntry, [](store::v1::Entry& entry) {
        v1::Batch batch;
        if (!entry.has_batch() || !batch.ParseFromString(entry.batch())) return;
        batch.mutable_commands(0)->mutable_apply_impulse()->mutable_impulse()->set_x(1.001);
        entry.set_batch(batch.SerializeAsString());
      }));
  EXPECT_THAT(exit, Exits(1, "MISMATCH at tick 8, revision 9\n"));
  EXPECT_THAT(exit.out, HasSubstr("body 3: position is "));

  const auto move = [](store::v1::Record& record) {
    if (record.view().version().tick() != 12) return;
    record.mutable_view()->mutable_changes()->mutable_bodies()->set_positions(0, 9);
  };
  EXPECT_THAT(Replay(Tamper<store::v1::Record>(path, RecordKind::kRecord, move)),
              Exits(1, "MISMATCH at tick 12, revision 13\n  the poses differ\n  body 2"));
}

TEST_F(RecordingsTest, SeekingStartsAtAKeyframeAndALargeShapeIsStoredOnce) {
  Must(client_.CreateWorld("level", SceneOn(GroundMesh(120)), v1::CLOCK_MANUAL, 30));
  std::string save;
  uint64_t second_time = 0;
  const auto play = [&] {
    Step(1205, "level");
    ApplyAt(1190, "apply_impulse { id: 2 impulse { x: 50 } }", "level");
    Step(10, "level");
    save = Must(client_.SaveWorld("level")).data();
    Must(client_.Rewind("level", 1210));
    Must(client_.Apply("level", BatchOf({"delete_body { id: 2 }"})));
    second_time = Must(client_.Step("level", 5)).version().revision();
  };
  const std::string path = Record(play, "level");
  const std::vector<RawRecord> records = RecordsOf(path);
  EXPECT_EQ(std::ranges::count(records, RecordKind::kSave, &RawRecord::kind), 3);
  const auto is_large = [](const RawRecord& record) { return record.payload.size() > 20'000; };
  EXPECT_EQ(std::ranges::count_if(records, is_large), 2);

  EXPECT_THAT(Replay(path), Exits(0, "verified from tick 0 to tick 1215"));
  EXPECT_THAT(Replay(path, {"--tick", "1215", "--save", Path("save")}),
              Exits(0, "verified from tick 1200 to tick 1215"));
  EXPECT_TRUE(ReadFile(Path("save")) == save);
  EXPECT_THAT(Replay(path, {"--revision", absl::StrCat(second_time), "--body", "2"}),
              Exits(0, "body 2 does not exist"));
  EXPECT_THAT(Replay(path, {"--tick", "1216"}), Exits(2, "has no tick 1216; it ends at tick 1215"));
  EXPECT_THAT(Replay(path, {"--save", path}), Exits(2, "would overwrite the recording"));
  EXPECT_THAT(Replay(path, {"--save", Path("x"), "--poses", Path("x")}),
              Exits(2, "would overwrite the poses"));
}

TEST_F(RecordingsTest, CtrlCEndsTheCommandEvenIfTheServerIsSilent) {
  const ScratchDirectory scratch;
  const std::string file = scratch.path() / "w.rec";
  Process record({kTaut, "record", "w", "-o", file, "--server", server_.address()});
  record.AwaitError("recording w");
  kill(server_.pid(), SIGSTOP);
  ASSERT_EQ(waitpid(server_.pid(), nullptr, WUNTRACED), server_.pid());
  record.Signal(SIGINT);
  const Exit exit = record.Wait();
  kill(server_.pid(), SIGCONT);
  EXPECT_EQ(exit.status, 1);
  EXPECT_THAT(exit.err, testing::HasSubstr("the server does not answer"));
  EXPECT_EQ(RunToEnd({kTaut, "replay", file}).status, 0);
}

TEST_F(RecordingsTest, CtrlCEndsTheViewerEvenIfTheServerIsSilent) {
  if (!TAUT_HAS_VIEWER) GTEST_SKIP() << "needs the viewer's page";
  Process view({kTaut, "view", "w", "--server", server_.address()});
  view.ReadLine();
  kill(server_.pid(), SIGSTOP);
  ASSERT_EQ(waitpid(server_.pid(), nullptr, WUNTRACED), server_.pid());
  view.Signal(SIGINT);
  const Exit exit = view.Wait();
  kill(server_.pid(), SIGCONT);
  EXPECT_LE(exit.status, 1) << exit.err;
}

TEST_F(RecordingsTest, OneThatIsCutShortReadsToItsLastWholeMoment) {
  const std::string whole = ReadFile(RecordEverything());
  uint64_t revision = 0;
  for (size_t size = 0; size < whole.size(); size += 97) {
    const auto playback = PlayFile(scratch_.Write("cut", whole.substr(0, size)));
    if (revision == 0 && !playback.ok()) continue;
    ASSERT_TRUE(playback.ok()) << playback.status();
    ASSERT_FALSE(playback->mismatch);
    ASSERT_GE(playback->frame.version.revision(), revision);
    revision = playback->frame.version.revision();
  }
  EXPECT_EQ(revision, last_.revision() - 1);
  const Exit exit = Replay(scratch_.Write("cut", whole.substr(0, whole.size() - 1)));
  EXPECT_THAT(exit, Exits(0, "to tick 34"));
  EXPECT_THAT(exit.out, HasSubstr("the file was cut short"));
  EXPECT_THAT(Replay(Path("w.rec")).out, Not(HasSubstr("cut short")));
}

TEST_F(RecordingsTest, AnUnknownKindIsOfANewerFormat) {
  const std::vector<RawRecord> known = RecordsOf(Record([&] { Step(3); }));
  const std::string field_99 = "\x98\x06\x01";
  for (const RawRecord& unknown :
       {RawRecord{static_cast<RecordKind>(4)}, RawRecord{RecordKind::kRecord, field_99},
        RawRecord{RecordKind::kEntry, "\x08\x04" + field_99}}) {
    std::vector<RawRecord> records = known;
    records.push_back(unknown);
    records.push_back(known.back());
    const std::string path = Rewrite(records);
    EXPECT_THAT(Replay(path), Exits(2, "is of a newer format than this release reads"));
    EXPECT_THAT(Replay(path, {"--tick", "3"}), Exits(0, "verified"));
  }
}

TEST_F(RecordingsTest, ADamagedFileOpensUpToTheDamageAndNamesIt) {
  const std::string whole = ReadFile(RecordEverything());
  for (size_t at = 0; at < whole.size(); at += at < 60 ? 1 : 31) {
    std::string damaged = whole;
    damaged[at] ^= 0x10;
    const absl::StatusOr<Reader> reader = Reader::Open(scratch_.Write("damaged", damaged));
    if (!reader.ok()) continue;
    ASSERT_THAT(reader->segment().damage, HasSubstr("it is whole up to")) << at;
    ASSERT_LE(reader->segment().end, at);
  }
  const std::string path = scratch_.Write("damaged", whole + std::string(100, '\0'));
  EXPECT_THAT(Replay(path), Exits(0, "; it is whole up to tick 35"));
  EXPECT_THAT(Replay(path, {"--tick", "35"}), Exits(0, "verified"));
  EXPECT_THAT(Replay(kExampleScene), Exits(2, "this is not a Taut recording"));
  EXPECT_THAT(Replay(scratch_.path()), Exits(2, "it is not a regular file"));
}

TEST_F(RecordingsTest, ATraceHasEveryHashAndCommand) {
  const Exit exit = Replay(Record([&] {
                             Step(1);
                             ASSERT_FALSE(Apply("delete_body { id: 99 }").ok());
                             Must(Apply("update_body { body { id: 3 name: 'crate' } }"));
                             ApplyAt(2, "delete_body { id: 98 }");
                             Step(2);
                           }),
                           {"--trace", "--body", "crate"});
  EXPECT_THAT(exit, Exits(0, "tick 1: refused (commands[0].delete_body.id: "));
  for (const std::string& line : std::vector<std::string>{
           "): delete_body { id: 99 }\ntick 1: update_body { body { id: 3 name: ",
           "for tick 2: delete_body { id: 98 }", "dropped: ", "\nbody 3: ",
           absl::StrCat("tick 3: hash ", absl::Hex(last_.hash(), absl::kZeroPad16))})
    EXPECT_THAT(exit.out, HasSubstr(line));
}

class DiffTest : public RecordingsTest {
 protected:
  // Each run starts from the same save.
  std::string Run(const std::string& name, const std::function<void()>& play) {
    if (start_.empty()) start_ = Must(client_.SaveWorld("w", true)).data();
    Must(client_.LoadWorld("w", start_, v1::CLOCK_MANUAL, /*replace=*/true));
    return scratch_.Write(name, ReadFile(Record(play)));
  }

  std::string RunWith(const std::string& name, const std::string& command) {
    return Run(name, [&] {
      Step(5);
      Apply(command).IgnoreError();
      Step(20);
    });
  }

  std::string start_;
};

TEST_F(DiffTest, NamesTheTickTheInputAndTheBody) {
  const std::string a = RunWith("a", "apply_impulse { id: 3 impulse { x: 1 } }");
  const std::string b = RunWith("b", "apply_impulse { id: 3 impulse { x: 1.001 } }");
  EXPECT_THAT(RunToEnd({kTaut, "diff", a, a}), Exits(0, "they agree from tick 0 to tick 25"));
  EXPECT_THAT(RunToEnd({kTaut, "diff", a, b}),
              Exits(1,
                    "they first differ at tick 6\n"
                    "  tick 5: only in A: apply_impulse { id: 3 impulse { x: 1 } }\n"
                    "  tick 5: only in B: apply_impulse { id: 3 impulse { x: 1.001 } }\n"
                    "  tick 6: body 3: its "));
  EXPECT_THAT(RunToEnd({kTaut, "diff", a, b, "--tolerance", "0.01"}), Exits(0, "they agree"));
  const std::string refused = RunWith("c", "apply_impulse { id: 33 impulse { x: 1 } }");
  EXPECT_THAT(RunToEnd({kTaut, "diff", a, refused, "--tolerance", "1e-6"}),
              Exits(1, "tick 5: only in B: refused ("));
}

TEST_F(DiffTest, LateInputAndWhatWasRewoundAreNoDifference) {
  const std::string push = "apply_impulse { id: 3 impulse { x: 1 } }";
  const std::string on_time = Run("a", [&] {
    ApplyAt(4, push);
    Step(20);
  });
  const std::string late = Run("b", [&] {
    Step(9);
    ApplyAt(4, push);
    Step(3);
    Must(Apply("delete_body { id: 3 }"));
    Step(2);
    Must(client_.Rewind("w", 11));
    Step(12);
  });
  EXPECT_THAT(RunToEnd({kTaut, "diff", on_time, late}),
              Exits(0, "they agree from tick 0 to tick 20, where A ends"));
  const std::string never = Run("c", [&] { Step(20); });
  EXPECT_THAT(RunToEnd({kTaut, "diff", never, late}), Exits(1, "tick 4: only in B: apply_impulse"));
}

TEST_F(RecordingsTest, ARunGoesOnFromASave) {
  Step(7);
  const std::string save = scratch_.Write("at7", Must(client_.SaveWorld("w")).data());
  Step(9);
  EXPECT_THAT(RunToEnd({kTaut, "run", save, "--ticks", "9", "--poses", Path("poses")}),
              Exits(0, absl::StrCat(absl::Hex(Version("w").hash(), absl::kZeroPad16))));
  EXPECT_THAT(ReadFile(Path("poses")), HasSubstr("\n16,3,"));
}

TEST_F(RecordingsTest, AForgeryIsRefusedOrMismatchesOrIsHarmless) {
  const std::vector<RawRecord> honest = RecordsOf(RecordEverything());
  int refused = 0, mismatched = 0;
  for (int seed = 1; seed <= 400; ++seed) {
    std::mt19937 random(seed);
    std::vector<RawRecord> records = honest;
    RawRecord& record = records[random() % (records.size() - 2)];
    if (seed % 8 == 0) {
      record = honest[random() % honest.size()];
    } else if (seed % 8 == 1) {
      record.kind = static_cast<RecordKind>(1 + random() % 3);
    } else {
      record.payload[random() % record.payload.size()] = static_cast<char>(random());
    }
    absl::StatusOr<Reader> reader = Reader::Open(Rewrite(records));
    const absl::StatusOr<Playback> playback = reader.ok() ? Play(*reader) : reader.status();
    if (!playback.ok() || !reader->segment().damage.empty()) {
      ++refused;
    } else if (playback->mismatch) {
      ++mismatched;
    } else if (const auto& simulation = playback->simulation) {
      EXPECT_EQ(simulation->version().hash(), last_.hash()) << "seed " << seed;
    }
  }
  EXPECT_GT(refused, 50);
  EXPECT_GT(mismatched, 50);
}

TEST_F(RecordingsTest, ALargeWorldComesInPartsAndASlowReaderIsEndedWithoutAGap) {
  constexpr int kBodies = 30'000, kBytesOfAState = 64;
  Must(client_.CreateWorld("rain", RainScene(kBodies)));
  client::Recording stream = client_.RecordWorld("rain");
  auto part = stream.Next();
  EXPECT_FALSE(Must(part).value().has_version());
  const uint32_t ticks = transfer::kMaxRecordingLagBytes / (kBodies * kBytesOfAState) * 5 / 4;
  Step(ticks, "rain");

  std::string start;
  uint64_t next_tick = 0;
  for (; part.ok(); part = stream.Next()) {
    const v1::RecordWorldResponse& taken = part->value();
    ASSERT_LE(taken.data().size(), transfer::kTransferPartBytes);
    if (next_tick < 3) start += taken.data();
    if (taken.has_version()) {
      ASSERT_EQ(taken.version().tick(), next_tick++);
    }
  }
  EXPECT_TRUE(Refused(part, Code::kResourceExhausted, "world"));
  EXPECT_THAT(std::string(part.status().message()),
              HasSubstr(absl::StrCat("256 MiB behind it, and ends before tick ", next_tick, ",")));
  EXPECT_THAT(Replay(scratch_.Write("start", start)), Exits(0, "from tick 0 to tick 2"));
}

TEST_F(RecordingsTest, TheyAreCountedAndACancelledOneGivesUpItsPlace) {
  std::vector<client::Recording> streams;
  for (size_t i = 0; i < transfer::kMaxRecordings; ++i) {
    ASSERT_TRUE(Must(streams.emplace_back(client_.RecordWorld("w")).Next()));
  }
  EXPECT_TRUE(Refused(client_.RecordWorld("w").Next(), Code::kResourceExhausted, "world"));
  streams.pop_back();
  EXPECT_TRUE(Eventually([&] { return client_.RecordWorld("w").Next().ok(); }));
  Step(1);
  EXPECT_EQ(Must(streams[0].Next()).value().version().tick(), 1);
}

TEST_F(RecordingsTest, TheCommandLeavesAWholeFileHoweverItEnds) {
  const auto interrupted = StartRecording(Words({"record", "w", "-o", Path("a")}));
  const auto limited = StartRecording(Words({"record", "w", "-o", Path("b"), "--ticks", "7"}));
  const auto left = StartRecording(Words({"record", "w", "-o", Path("c")}));
  Step(300);
  interrupted->Signal(SIGINT);
  EXPECT_THAT(interrupted->Wait(), Exits(0, "from tick 0 to tick 300"));
  EXPECT_THAT(limited->Wait(), Exits(0, "from tick 0 to tick 7,"));
  Step(1);
  Must(server_.Stop());
  EXPECT_THAT(left->Wait(), Exits(1, "shutting down"));
  EXPECT_THAT(Replay(Path("a")), Exits(0, "verified from tick 0 to tick 300"));
  EXPECT_THAT(Replay(Path("c")), Exits(0, "verified from tick 0 to tick 301"));
}

TEST_F(RecordingsTest, TheCommandFailsIfTheServerIsKilledAndAReplaySaysWhereTheFileEnds) {
  Process server({kTautd, "--listen", "127.0.0.1:0"});
  const std::string address = server.ReadAddress();
  Must(Connect(address).CreateWorld("w", SmallScene()));
  const auto recorder =
      StartRecording({kTaut, "record", "w", "-o", Path("a"), "--server", address});
  server.Signal(SIGKILL);
  const Exit exit = recorder->Wait();
  EXPECT_THAT(exit, Exits(1, "the recording was cut short at tick 0,"));
  EXPECT_THAT(exit.out, HasSubstr("the server went away"));
  EXPECT_THAT(exit.out, Not(HasSubstr("recorded")));
  EXPECT_THAT(Replay(Path("a")), Exits(0, "the file ends at tick 0; it does not say whether"));
  EXPECT_THAT(Replay(Path("a"), {"--tick", "0"}).out, Not(HasSubstr("the file ends")));
}

TEST_F(RecordingsTest, TheCommandCanWriteToStandardOutput) {
  const Exit exit = Taut({"record", "w", "-o", "/dev/stdout", "--ticks", "0"});
  EXPECT_THAT(exit.err, HasSubstr("recorded w"));
  EXPECT_THAT(Replay(scratch_.Write("piped", exit.out)), Exits(0, "the file ends at tick 0;"));
}

TEST_F(RecordingsTest, TheCommandRefusesWithoutHarm) {
  const std::string path = scratch_.Write("old", "kept");
  EXPECT_THAT(Taut({"record", "absent", "-o", path}), Exits(1, "does not exist"));
  EXPECT_EQ(ReadFile(path), "kept");
  EXPECT_THAT(Taut({"record", "w", "-o", Path("no/w")}), Exits(1, "cannot write"));
  const std::string scene = scratch_.Write("scene.json", "{}");
  EXPECT_THAT(Taut({"run", scene, "--ticks", "1", "--record", scene}),
              Exits(1, "would overwrite the scene"));

  const auto run = [&](const std::string& poses, const std::string& record) {
    return Taut({"run", scene, "--ticks", "1", "--poses", poses, "--record", record});
  };
  EXPECT_THAT(run(path, path), Exits(1, "would overwrite the poses"));
  EXPECT_THAT(run(path, scene), Exits(1, "would overwrite the scene"));
  EXPECT_THAT(run(path, "/dev/stdout"), Exits(1, "would overwrite the report"));
  EXPECT_EQ(ReadFile(path), "kept");
  std::filesystem::create_symlink("new", Path("link"));
  EXPECT_THAT(run(Path("./new"), Path("link")), Exits(1, "would overwrite the poses"));
  EXPECT_FALSE(std::filesystem::exists(Path("new")));
  EXPECT_THAT(run("/dev/null", "/dev/null"), Exits(0, "hash"));
}

TEST_F(RecordingsTest, ARealTimeWorldAndARunAreRecorded) {
  Must(Call<v1::UpdateWorldRequest>("world: 'w' clock: CLOCK_REAL_TIME"));
  const std::string path = Record([&] {
    Must(Apply("apply_impulse { id: 3 impulse { x: 1 } }"));
    ApplyAt(Must(client_.GetWorld("w")).version().tick() - 1, "delete_body { id: 2 }");
  });
  EXPECT_THAT(Replay(path, {"--body", "2"}), Exits(0, "body 2 does not exist"));

  const Exit run = Taut({"run", kExampleScene, "--ticks", "200", "--record", Path("run")});
  ASSERT_THAT(run, Exits(0, "hash     "));
  const std::string hash = run.out.substr(run.out.find("hash     ") + 9, 16);
  EXPECT_THAT(Replay(Path("run")), Exits(0, "to tick 200, revision 200, hash " + hash));
}

TEST_F(RecordingsTest, WatchTellsOfCorrectionsDropsAndRewinds) {
  Step(10);
  Process watch(Words({"watch", "w", "--ticks", "5", "--every", "100"}));
  watch.ReadLine();
  ApplyAt(4, "delete_body { id: 99 }");
  EXPECT_EQ(watch.ReadLine(), "corrected from tick 4: bodies changed 0");
  EXPECT_THAT(watch.ReadLine(), HasSubstr("tick 4: batch 4 from \"ann\" dropped: "));
  Must(client_.Rewind("w", 2));
  EXPECT_THAT(watch.ReadLine(), HasSubstr("tick     10"));
  EXPECT_THAT(watch.ReadLine(), HasSubstr("rewound to tick 2"));
  EXPECT_THAT(watch.ReadLine(), HasSubstr("retracted: tick 4: batch 4"));
  Step(13);
  EXPECT_THAT(watch.Wait(), Exits(0, "tick     15"));
}

}  // namespace
}  // namespace taut::test
