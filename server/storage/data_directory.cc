// A world's file is written as NAME.taut-draft, and counts once it is renamed NAME.taut-ready. It
// becomes NAME.world only when the log of the file that it replaces is gone: SQLite would apply
// that log to it.
#include "server/storage/data_directory.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <set>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "server/base/errors.h"
#include "server/base/system_error.h"

namespace taut::storage {

namespace fs = std::filesystem;

namespace {

constexpr char kWorld[] = ".world";
constexpr char kDraft[] = ".taut-draft";
constexpr char kReady[] = ".taut-ready";
constexpr char kWal[] = "-wal";
constexpr char kCapital = '+';  // stands before each, and is in no world's name

std::string StemOf(const std::string& world) {
  std::string stem;
  for (const char c : world) {
    if (absl::ascii_isupper(c)) stem += kCapital;
    stem += c;
  }
  return stem;
}

bool Exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

absl::Status Sync(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const int error = file >= 0 && fsync(file) == 0 ? 0 : errno;
  if (file >= 0) close(file);
  return error == 0 ? absl::OkStatus() : SystemError("cannot sync", error);
}

absl::Status Rename(const std::string& from, const std::string& to) {
  if (std::rename(from.c_str(), to.c_str()) == 0) return absl::OkStatus();
  return SystemError("cannot rename a file", errno);
}

absl::Status Unlink(const std::string& path) {
  if (unlink(path.c_str()) == 0 || errno == ENOENT) return absl::OkStatus();
  return SystemError("cannot remove a file", errno);
}

absl::Status RemoveDraft(const std::string& draft) {
  for (const char* helper : {kWal, "-journal"}) TAUT_RETURN_IF_ERROR(Unlink(draft + helper));
  return Unlink(draft);
}

// A link needs no room, but not every file system has them.
absl::Status LinkOrCopy(const std::string& from, const std::string& to) {
  if (link(from.c_str(), to.c_str()) == 0) return absl::OkStatus();
  std::error_code error;
  fs::copy_file(from, to, error);
  return error ? SystemError("cannot make an archive", error.value()) : Sync(to);
}

}  // namespace

absl::StatusOr<DataDirectory> DataDirectory::Open(const std::string& path) {
  std::error_code error;
  const bool made = fs::create_directories(path, error);
  if (error) return SystemError("cannot make the directory", error.value());
  // SQLite would take a relative path that begins with "file:" for a URI.
  const fs::path whole = fs::canonical(path, error);
  if (error) return SystemError("cannot find the directory", error.value());
  if (made) {
    if (chmod(whole.c_str(), S_IRWXU) != 0) return SystemError("cannot make it private", errno);
    TAUT_RETURN_IF_ERROR(Sync(whole.parent_path()));
  }
  const int lock = open((whole / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (lock < 0) return SystemError("cannot open its lock", errno);
  DataDirectory directory(whole, lock);
  if (flock(lock, LOCK_EX | LOCK_NB) == 0) return directory;
  if (errno == EWOULDBLOCK) return absl::FailedPreconditionError("another server is using it");
  return SystemError("cannot lock it", errno);
}

DataDirectory::~DataDirectory() {
  if (lock_ >= 0) close(lock_);
}

std::string DataDirectory::FileOf(const std::string& world) { return StemOf(world) + kWorld; }

std::string DataDirectory::PathOf(const std::string& world, absl::string_view suffix) const {
  return path_ / absl::StrCat(StemOf(world), suffix);
}

absl::StatusOr<DataDirectory::Listing> DataDirectory::Scan(
    const std::function<absl::Status(const std::string& world)>& check_name) const {
  Listing listing;
  std::set<std::string> worlds;
  std::error_code error;
  for (fs::directory_iterator next(path_, error), end; !error && next != end;
       next.increment(error)) {
    const fs::path& file = next->path();
    const std::string suffix = file.extension();
    if (suffix != kWorld && suffix != kReady && suffix != kDraft) continue;
    std::string world = file.stem();
    std::erase(world, kCapital);
    absl::Status status = check_name(world);
    if (status.ok() && StemOf(world) != file.stem()) {
      status = absl::FailedPreconditionError("it should be named " + Quote(StemOf(world) + suffix));
    }
    if (status.ok() && suffix == kDraft) status = RemoveDraft(file);
    if (!status.ok()) {
      listing.skipped.push_back(absl::StrCat("the file \"",
                                             absl::CHexEscape(file.filename().string()),
                                             "\" is SKIPPED: ", status.message()));
    } else if (suffix != kDraft) {
      worlds.insert(world);
    }
  }
  if (error) return SystemError("cannot list it", error.value());
  listing.worlds.assign(worlds.begin(), worlds.end());
  return listing;
}

absl::Status DataDirectory::Create(const std::string& world, const Checkpoint& first,
                                   const Metadata& metadata) const {
  const std::string draft = PathOf(world, kDraft);
  const std::string ready = PathOf(world, kReady);
  TAUT_RETURN_IF_ERROR(FinishCreating(world));
  TAUT_RETURN_IF_ERROR(RemoveDraft(draft));
  absl::Status status = WorldFile::Create(draft, first, metadata);
  if (status.ok()) status = Sync(draft);
  if (status.ok()) status = Rename(draft, ready);
  if (status.ok()) status = Sync(path_);
  if (!status.ok()) {
    RemoveDraft(draft).IgnoreError();
    Unlink(ready).IgnoreError();
    return status;
  }
  FinishCreating(world).IgnoreError();  // every use of the file tries again
  return absl::OkStatus();
}

absl::Status DataDirectory::FinishCreating(const std::string& world) const {
  const std::string ready = PathOf(world, kReady);
  if (!Exists(ready)) return absl::OkStatus();
  const std::string file = PathOf(world, kWorld);
  if (Exists(file + kWal)) {
    TAUT_RETURN_IF_ERROR(Unlink(file + kWal));
    TAUT_RETURN_IF_ERROR(Sync(path_));
  }
  TAUT_RETURN_IF_ERROR(Rename(ready, file));
  return Sync(path_);
}

absl::StatusOr<WorldFile> DataDirectory::OpenWorld(const std::string& world) const {
  TAUT_RETURN_IF_ERROR(FinishCreating(world));
  return WorldFile::Open(PathOf(world, kWorld));
}

absl::Status DataDirectory::Remove(const std::string& world) const {
  TAUT_RETURN_IF_ERROR(FinishCreating(world));
  const std::string file = PathOf(world, kWorld);
  TAUT_RETURN_IF_ERROR(Unlink(file));
  // The file must not come back without its log.
  TAUT_RETURN_IF_ERROR(Sync(path_));
  Unlink(file + kWal).IgnoreError();
  return absl::OkStatus();
}

absl::StatusOr<std::string> DataDirectory::Archive(
    const std::string& world, const std::function<absl::Status()>& replace) const {
  const std::string file = PathOf(world, kWorld);
  std::string archive;
  for (int number = 1; archive.empty() || Exists(archive) || Exists(archive + kWal); ++number) {
    archive = PathOf(world, absl::StrCat(".", number, ".archive"));
  }
  absl::Status status;
  if (Exists(file + kWal)) status = LinkOrCopy(file + kWal, archive + kWal);
  if (status.ok()) status = LinkOrCopy(file, archive);
  if (status.ok()) status = Sync(path_);
  if (status.ok()) status = replace();
  if (status.ok()) return fs::path(archive).filename().string();
  // After a failure half way, the archive may be all that is left, now or after a crash.
  if (Exists(file) && !Exists(PathOf(world, kReady)) && Sync(path_).ok()) {
    Unlink(archive).IgnoreError();
    Unlink(archive + kWal).IgnoreError();
  }
  return status;
}

}  // namespace taut::storage
