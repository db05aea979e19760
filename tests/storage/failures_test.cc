// Damaged files, and full and slow disks.
#include <sys/resource.h>

#include <fstream>
#include <future>

#include <sys/stat.h>
#include <unistd.h>
#include "server/shapes/limits.h"
#include "server/storage/journal.h"
#include "server/storage/limits.h"
#include "server/storage/recovery.h"
#include "tests/storage/fixture.h"
#include "tests/support/levels.h"

namespace taut::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

// World "w" has checkpoints at revisions 0 and 10, and entries up to 20.
class DamageTest : public StorageTest {
 protected:
  void SetUp() override {
    Start();
    Must(client_.CreateWorld("other"));
    Must(client_.CreateWorld("w", SmallScene()));
    at_10_ = Must(client_.Step("w", 10)).version();
    Stop();
    Start();
    at_14_ = Must(client_.Step("w", 4)).version();
    at_20_ = Must(client_.Step("w", 6)).version();
    Kill();
  }

  std::string Bytes(const std::string& file) const {
    return ReadFile(data_ / file) + ReadFile(data_ / (file + "-wal"));
  }

  void ExpectNotServed(const std::string& reason, Code code = Code::kDataLoss) {
    const std::string before = Bytes("w.world");
    Start();
    const absl::Status refusal = client_.Step("w", 1).status();
    EXPECT_TRUE(Refused(refusal, code, "world"));
    EXPECT_THAT(refusal.ToString(), HasSubstr(reason));
    EXPECT_TRUE(Refused(client_.CreateWorld("w"), Code::kAlreadyExists, "world"));
    EXPECT_THAT(Must(Call<v1::ListWorldsRequest>("")).worlds(1).storage_error(), HasSubstr(reason));
    Must(client_.Step("other", 1));
    EXPECT_THAT(Stop(), AllOf(HasSubstr(reason), HasSubstr("NOT SERVED")));
    EXPECT_TRUE(Bytes("w.world") == before);
  }

  void ExpectSalvaged(const v1::Version& version, const std::string& logged) {
    const std::string before = Bytes("w.world");
    Start({"--salvage"});
    EXPECT_EQ(WithoutEpoch(World().version()), WithoutEpoch(version));
    const v1::Version later = Must(client_.Step("w", 1)).version();
    EXPECT_THAT(Kill(logged), HasSubstr(logged));
    EXPECT_TRUE(Bytes("w.1.archive") == before);
    Start();
    EXPECT_EQ(WithoutEpoch(World().version()), WithoutEpoch(later));
  }

  // Without --salvage, and with nothing lost.
  void ExpectRewritten(const std::string& logged) {
    Start();
    EXPECT_EQ(WithoutEpoch(World().version()), WithoutEpoch(at_20_));
    Must(client_.Step("w", 1));
    EXPECT_THAT(Stop(), AllOf(HasSubstr(logged), HasSubstr("kept as w.1.archive")));
  }

  v1::Version at_10_, at_14_, at_20_;
};

TEST_F(DamageTest, TheCheckpointBeforeStandsInForADamagedOne) {
  Sql("UPDATE checkpoints SET data = substr(data, 1, 99) WHERE revision = 10");
  ExpectRewritten("damaged (checkpoint 10: ");
}

TEST_F(DamageTest, AChangedEntryIsFound) {
  Sql("UPDATE entries SET entry = entry || x'2801' WHERE revision = 15");
  ExpectNotServed("entry 15 is missing or damaged");
  ExpectSalvaged(at_14_, "revisions 15 to 20 are LOST");
}

TEST_F(DamageTest, AMissingEntryIsFound) {
  Sql("DELETE FROM entries WHERE revision = 15");
  ExpectNotServed("entry 15 is missing or damaged");
}

TEST_F(DamageTest, AMissingEndIsFound) {
  Sql("DELETE FROM entries WHERE revision > 14");
  ExpectNotServed("its entries end at revision 14, and should end at 20");
  ExpectSalvaged(at_14_, "revisions 15 to 20 are LOST");
}

TEST_F(DamageTest, AnEntryThatGivesAnotherHashIsFound) {
  simulation::JournalEntry wrong{Parse<store::v1::Entry>("revision: 21 tick: 21 ticked: true")};
  Must(Must(storage::WorldFile::Open(data_ / "w.world")).Append(nullptr, {&wrong, 1}, {21}));
  ExpectNotServed("entry 21: ");
  ExpectSalvaged(at_20_, "revisions 21 to 21 are LOST");
}

TEST_F(DamageTest, ADamagedHeadIsFound) {
  Sql("UPDATE head SET revision = 14");
  ExpectNotServed("the record of its latest revision is damaged");
  ExpectSalvaged(at_20_, "its file was damaged");
}

TEST_F(DamageTest, AFlippedBitAnywhereInTheWalIsFound) {
  const std::string wal = ReadFile(data_ / "w.world-wal");
  // In the last frame, in the middle, in the first frame and in the header.
  for (const size_t place : {wal.size() - 1, wal.size() / 2, size_t{100}, size_t{17}}) {
    std::string damaged = wal;
    damaged[place] ^= 1;
    std::ofstream(data_ / "w.world-wal") << damaged;
    ExpectNotServed("its -wal file is damaged or missing");
  }
  ExpectSalvaged(at_10_, "revisions 11 to 20 are LOST");
}

TEST_F(DamageTest, ALostWalIsFound) {
  std::filesystem::remove(data_ / "w.world-wal");
  ExpectNotServed("a later write, at revision 20, was acknowledged");
  ExpectSalvaged(at_10_, "revisions 11 to 20 are LOST");
}

TEST_F(DamageTest, ALostHoldIsFoundThoughItHasNoRevision) {
  Start();
  Stop();
  Start();
  Must(Call<v1::UpdateWorldRequest>("world: 'w' hold: 'moving'"));
  Kill();
  std::filesystem::remove(data_ / "w.world-wal");
  ExpectNotServed("its -wal file is damaged or missing");
}

TEST_F(DamageTest, ATornAckFileLosesNothing) {
  std::filesystem::resize_file(data_ / "w.world-ack", 30);
  Start();
  EXPECT_EQ(WithoutEpoch(World().version()), WithoutEpoch(at_20_));
}

TEST_F(DamageTest, AnUnwritableFileIsCalledSo) {
  namespace fs = std::filesystem;
  std::vector<std::string> without_privilege;
  if (geteuid() == 0) without_privilege = {"setpriv", "--bounding-set=-dac_override"};
  for (const std::string file : {"w.world", "w.world-wal", "w.world-ack"}) {
    fs::permissions(data_ / file, fs::perms::owner_read);
    Listen({}, without_privilege);
    EXPECT_THAT(client_.Step("w", 1).status().ToString(),
                HasSubstr("cannot write " + file + ": Permission denied"));
    Kill();
    fs::permissions(data_ / file, fs::perms::owner_all);
  }
}

// A pipe in place of a world's -ack file holds its recovery up until the test opens the other end.
TEST_F(DamageTest, ASlowRecoveryHoldsUpOnlyTheCallsThatNeedIt) {
  const std::filesystem::path pipe = data_ / "w.world-ack";
  std::filesystem::remove(pipe);
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  Listen();
  Must(client_.Step("other", 1));
  Must(client_.CreateWorld("new"));
  auto step = std::async(std::launch::async, [&] { return client_.Step("w", 1); });
  auto list = std::async(std::launch::async, [&] { return Call<v1::ListWorldsRequest>(""); });
  EXPECT_EQ(client_.WithTimeout(absl::Milliseconds(200)).GetWorld("w").status().code(),
            Code::kDeadlineExceeded);
  {
    const std::ofstream other_end(pipe);
    std::filesystem::remove(pipe);
  }
  EXPECT_EQ(Must(step.get()).version().tick(), 21);
  EXPECT_EQ(Must(list.get()).worlds(2).storage_error(), "");
}

TEST_F(DamageTest, ALaterFormatIsLeftAlone) {
  Sql("PRAGMA user_version = 3");
  ExpectNotServed("it has format 3", Code::kFailedPrecondition);
}

TEST_F(DamageTest, DeletingAWorldThatCouldNotBeReadKeepsItsFile) {
  std::filesystem::remove(data_ / "w.world-wal");
  const std::string junk(9000, 'x');
  std::ofstream(data_ / "w.world") << junk;
  ExpectNotServed("not a database");
  Start();
  Must(client_.DeleteWorld("w"));
  Must(client_.CreateWorld("w"));
  EXPECT_EQ(ReadFile(data_ / "w.1.archive"), junk);
}

TEST_F(DamageTest, APageThatNoRecoveryReadsIsFound) {
  Sql("PRAGMA wal_checkpoint(TRUNCATE)");
  const uint64_t page = Sql("SELECT rootpage FROM sqlite_schema WHERE name = 'shape_uses'");
  const uint64_t size = Sql("PRAGMA page_size");
  std::string bytes = ReadFile(data_ / "w.world");
  std::ofstream(data_ / "w.world") << bytes.replace((page - 1) * size, size, size, '\xFF');
  ExpectRewritten("its file was damaged");
}

TEST_F(DamageTest, AChangedSchemaIsFound) {
  Sql("ALTER TABLE shape_uses RENAME last_revision TO last_revisiom");
  ExpectRewritten("no such column: last_revision");
}

TEST_F(DamageTest, ADamagedShapeThatIsNotInUseIsFound) {
  Sql("INSERT INTO shapes VALUES (x'6b', x'00', 0)");
  ExpectRewritten("shape \"k\" is missing or damaged");
}

TEST_F(DamageTest, ARewriteThatFailsLeavesNoArchive) {
  Sql("UPDATE checkpoints SET data = substr(data, 1, 99) WHERE revision = 10");
  std::filesystem::create_directory(data_ / "w.taut-draft");  // no file can be made there
  ExpectNotServed("Is a directory", Code::kUnavailable);
  Start();
  EXPECT_TRUE(Refused(client_.LoadWorld("w", Must(client_.SaveWorld("other")).data(),
                                        v1::CLOCK_MANUAL, /*replace=*/true),
                      Code::kUnavailable, "world"));
  Stop();
  EXPECT_THAT(Files(), testing::Each(testing::Not(HasSubstr("archive"))));
  std::filesystem::remove(data_ / "w.taut-draft");
  ExpectRewritten("w.1.archive");
}

TEST_F(DamageTest, TheCommandListsAWorldThatIsNotServedWithTheReason) {
  Sql("DELETE FROM entries WHERE revision = 15");
  Start();
  EXPECT_THAT(RunToEnd({kTaut, "worlds", "--server", address_}).out,
              testing::ContainsRegex("\nother +manual[^\n]*\nw +NOT SERVED\n"
                                     "  storage error: [^\n]*entry 15 is missing or damaged\n$"));
}

class RemovedFilesTest : public StorageTest {
 protected:
  void SetUp() override {
    Start();
    Must(client_.CreateWorld("w", SmallScene(), v1::CLOCK_MANUAL, 30));
    version_ = Must(client_.Step("w", 5)).version();
  }

  void ExpectBack() {
    Start();
    EXPECT_EQ(WithoutEpoch(World().version()), WithoutEpoch(version_));
    EXPECT_EQ(World().oldest_tick(), 0U);
  }

  v1::Version version_;
};

TEST_F(RemovedFilesTest, AReplyWaitsUntilTheWorldIsWrittenAgain) {
  for (const char* name : {"w.world", "w.world-wal", "w.world-ack", ""}) {
    std::filesystem::remove_all(data_ / name);
    version_ = Must(client_.Step("w", 1)).version();
    Kill("its files were REMOVED");
    ExpectBack();
    version_ = Must(client_.Step("w", 1)).version();
  }
}

TEST_F(RemovedFilesTest, AWorldAtRestIsWrittenAgainAndTheDirectoryLocked) {
  std::filesystem::remove_all(data_);
  ASSERT_TRUE(Eventually([&] { return std::filesystem::exists(data_ / "w.world"); }));
  EXPECT_THAT(RunToEnd({kTautd, "--listen", "127.0.0.1:0", "--data-dir", data_}).err,
              HasSubstr("another server is using it"));
  Kill();
  ExpectBack();
}

TEST_F(RemovedFilesTest, AShutdownWritesTheWorldAgainOrFails) {
  std::filesystem::remove_all(data_);
  Stop();
  ExpectBack();
  version_ = Must(client_.Step("w", 1)).version();
  std::filesystem::create_directory(data_ / "w.taut-draft");  // no file can be made there
  std::filesystem::remove(data_ / "w.world");
  EXPECT_THAT(client_.Step("w", 1).status().ToString(), HasSubstr("its journal cannot be written"));
  EXPECT_THAT(Stop(1), HasSubstr("it is LOST"));
}

TEST_F(RemovedFilesTest, AFileThatTookTheWorldsNameIsArchived) {
  std::filesystem::rename(scratch_.Write("other", "not a world"), data_ / "w.world");
  version_ = Must(client_.Step("w", 1)).version();
  Kill();
  ExpectBack();
  EXPECT_EQ(ReadFile(data_ / "w.1.archive"), "not a world");
}

// A limit on the size of the server's files stands in for a full disk.
class FullDiskTest : public StorageTest {
 protected:
  void SetUp() override { Start(); }

  void LimitFiles(rlim_t bytes) {
    rlimit limit{};
    ASSERT_EQ(prlimit(server_->pid(), RLIMIT_FSIZE, nullptr, &limit), 0);
    limit.rlim_cur = std::min(bytes, limit.rlim_max);
    ASSERT_EQ(prlimit(server_->pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
  }

  // Makes a body with each request until one fails, and returns that one.
  v1::Batch Fill() {
    LimitFiles(100'000);
    while (true) {
      v1::Batch batch = BatchOf({"create_body { shape: 3 }"});
      batch.set_request_id(absl::StrCat(created_));
      const absl::Status status = client_.Apply("w", batch).status();
      if (status.ok() && ++created_ < 1000) continue;
      EXPECT_TRUE(Refused(status, Code::kResourceExhausted, "world"));
      EXPECT_THAT(status.ToString(), HasSubstr("File too large; the request ran"));
      return batch;
    }
  }

  uint32_t created_ = 0;
};

TEST_F(FullDiskTest, ChangesAreRefusedUntilThereIsRoomAndARetryAppliesOnce) {
  Must(client_.CreateWorld("w", SmallScene()));
  const v1::Batch failed = Fill();
  EXPECT_TRUE(Refused(client_.Step("w", 1), Code::kResourceExhausted, "world"));
  EXPECT_TRUE(
      Refused(Call<v1::ListSourcesRequest>("world: 'w'"), Code::kResourceExhausted, "world"));
  EXPECT_EQ(World().version().tick(), 0U);
  EXPECT_EQ(World().durable_revision(), created_);
  EXPECT_THAT(World().storage_error(), HasSubstr("File too large"));
  EXPECT_THAT(RunToEnd({kTaut, "worlds", "--server", address_}).out,
              testing::ContainsRegex("\nw +manual[^\n]*\n  storage error: .*File too large"));
  Must(client_.SaveWorld("w"));

  LimitFiles(RLIM_INFINITY);
  ASSERT_TRUE(Eventually([&] { return World().storage_error().empty(); }));
  EXPECT_TRUE(Must(client_.Apply("w", failed)).repeated_request());
  EXPECT_THAT(Kill("again"),
              AllOf(HasSubstr("cannot be written"), HasSubstr("can be written again")));
  Start();
  EXPECT_EQ(World().counts().bodies(), 4 + created_ + 1);
}

TEST_F(FullDiskTest, AShutdownWithoutRoomKeepsWhatWasAcknowledged) {
  Must(client_.CreateWorld("w", SmallScene()));
  Fill();
  LimitFiles(0);
  EXPECT_THAT(Stop(1), AllOf(HasSubstr(absl::StrCat("it is durable up to revision ", created_)),
                             HasSubstr("the last write failed for 1 of its worlds")));
  Start();
  EXPECT_EQ(World().counts().bodies(), 4 + created_);
}

TEST_F(FullDiskTest, ALogThatCannotBeMergedFailsTheShutdown) {
  Must(client_.CreateWorld("w"));
  Must(client_.Step("w", storage::kTicksPerCheckpoint));
  LimitFiles(0);
  EXPECT_THAT(Stop(1), HasSubstr("its -wal file cannot be merged"));
  Start();
  EXPECT_EQ(World().version().tick(), storage::kTicksPerCheckpoint);
}

TEST_F(FullDiskTest, ARealTimeWorldTicksOnAndCatchesUp) {
  Must(client_.CreateWorld("w", SmallScene(), v1::CLOCK_REAL_TIME));
  LimitFiles(0);
  ASSERT_TRUE(Eventually([&] { return !World().storage_error().empty(); }));
  const uint64_t later = World().version().revision() + 5;
  ASSERT_TRUE(Eventually([&] { return World().version().revision() >= later; }));
  LimitFiles(RLIM_INFINITY);
  ASSERT_TRUE(Eventually([&] { return World().durable_revision() >= later; }));
  Kill();
  Start();
  EXPECT_GE(World().version().revision(), later);
}

TEST_F(FullDiskTest, ACreationOrReplacementThatFailsLeavesNoTrace) {
  Must(client_.CreateWorld("w", SmallScene()));
  const std::string save = Must(client_.SaveWorld("w")).data();
  Must(client_.Step("w", 3));
  const Names files = Files();
  LimitFiles(10'000);
  EXPECT_TRUE(Refused(client_.CreateWorld("new"), Code::kResourceExhausted, "world"));
  EXPECT_TRUE(Refused(client_.LoadWorld("w", save, v1::CLOCK_MANUAL, /*replace=*/true),
                      Code::kResourceExhausted, "world"));
  EXPECT_EQ(Files(), files);

  LimitFiles(RLIM_INFINITY);
  Must(client_.CreateWorld("new"));
  Must(client_.Step("w", 1));
  Kill();
  Start();
  EXPECT_EQ(World().version().tick(), 4U);
}

TEST_F(StorageTest, AStalledDiskStopsNoTickAndABacklogGivesWayToACheckpoint) {
  const auto directory = Must(storage::DataDirectory::Open(data_));
  auto world = Must(simulation::Simulation::Create(SceneOn(GroundMesh(2))));
  Must(directory.Create("w", Must(storage::MakeCheckpoint(world.Capture(true)())), {}));
  TaskThread writer;
  std::promise<void> disk;
  writer.RunSoon([stalled = disk.get_future().share()] { stalled.wait_for(kPatience); });
  const auto journal =
      std::make_shared<storage::Journal>("w", 0, directory, writer, [](const std::string&) {});
  world.KeepJournal(true);
  const storage::Metadata metadata;
  journal->Begin({world, metadata});

  const simulation::ShapePtr shape = Must(simulation::MakeShape(GroundMesh(100), {}));
  const std::string key = simulation::KeyOf(*shape);
  const v1::Batch batch = BatchOf({"update_shape { id: 1 upload: '" + key + "' }"});
  const size_t most_entries =
      1 + storage::kMaxJournalBacklogBytes /
              (shapes::kBytesPerComplexity * simulation::ComplexityOf(shape->def()));
  simulation::Report report;
  for (size_t i = 0; i < 5 * most_entries / 2; ++i) {
    Must(client::StatusOf(world.Apply(batch, 0, {{key, shape}})));
    world.Step(report);
    journal->Observe({world, metadata}, world.TakeJournal(), report);
  }
  // Each entry that waits holds the shape.
  EXPECT_LT(shape.use_count(), most_entries);
  EXPECT_EQ(journal->durable_revision(), 0U);

  std::promise<absl::StatusOr<uint64_t>> durable;
  journal->WhenDurable([&](const absl::StatusOr<uint64_t>& result) { durable.set_value(result); });
  disk.set_value();
  EXPECT_EQ(Must(durable.get_future().get()), world.version().revision());
  writer.Stop();
  journal->Abandon(absl::CancelledError());
  EXPECT_EQ(WithoutEpoch(Must(storage::Recover(directory, "w", {})).simulation.version()),
            WithoutEpoch(world.version()));
}

// With a small limit in place of a save's 2 GiB.
TEST_F(StorageTest, AWorldTooLargeToCheckpointTakesTheChangesThatShrinkIt) {
  const auto directory = Must(storage::DataDirectory::Open(data_));
  auto world = Must(simulation::Simulation::Create(RainScene(1000)));
  TaskThread writer;
  const auto journal = std::make_shared<storage::Journal>(
      "w", 0, directory, writer, [](const std::string&) {}, /*max_checkpoint_bytes=*/10'000);
  world.KeepJournal(true);
  const storage::Metadata metadata;
  simulation::Report report;
  const auto observe = [&] {
    world.Flush(report);
    journal->Observe({world, metadata}, world.TakeJournal(), report);
  };
  journal->Begin({world, metadata});  // it has no file, and so needs a checkpoint
  ASSERT_TRUE(Eventually([&] {
    observe();
    return !journal->error().ok();
  }));
  EXPECT_THAT(journal->error().ToString(), HasSubstr("over the limit"));
  EXPECT_EQ(journal->CheckTakesChanges(), absl::OkStatus());

  Must(client::StatusOf(world.Apply(BatchOf({"clear {}"}))));
  ASSERT_TRUE(Eventually([&] {
    observe();
    return journal->error().ok();
  }));
  writer.Stop();
  journal->Abandon(absl::CancelledError());
  EXPECT_EQ(WithoutEpoch(Must(storage::Recover(directory, "w", {})).simulation.version()),
            WithoutEpoch(world.version()));
}

}  // namespace
}  // namespace taut::test
