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
  for (const char* helper : {kWalSuffix, "-journal"}) TAUT_RETURN_IF_ERROR(Unlink(draft + helper));
  return Unlink(draft);
}

absl::Status MakeDirectory(const fs::path& path) {
  std::error_code error;
  const bool made = fs::create_directories(path, error);
  if (error) return SystemError("cannot make the directory", error.value());
  if (!made) return absl::OkStatus();
  if (chmod(path.c_str(), S_IRWXU) != 0) return SystemError("cannot make it private");
  return Sync(path / "..");
}

// SQLite would open such a file read-only, and later fail with "Bad file descriptor".
absl::Status CheckWritable(const std::string& path) {
  if (faccessat(AT_FDCWD, path.c_str(), R_OK | W_OK, AT_EACCESS) == 0 || errno == ENOENT) {
    return absl::OkStatus();
  }
  const int error = errno;
  return SystemError(absl::StrCat("cannot write ", fs::path(path).filename().string()), error);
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
  TAUT_RETURN_IF_ERROR(MakeDirectory(path));
  // SQLite would take a relative path that begins with "file:" for a URI.
  std::error_code error;
  DataDirectory directory(fs::canonical(path, error));
  if (error) return SystemError("cannot find the directory", error.value());
  TAUT_RETURN_IF_ERROR(directory.Lock());
  return directory;
}

DataDirectory::LockFile::~LockFile() {
  if (descriptor >= 0) close(descriptor);
}

absl::Status DataDirectory::Lock() const {
  const std::lock_guard guard(lock_->mutex);
  const std::string path = path_ / "lock";
  struct stat held {
  }, named{};
  if (fstat(lock_->descriptor, &held) == 0 && stat(path.c_str(), &named) == 0 &&
      held.st_dev == named.st_dev && held.st_ino == named.st_ino) {
    return absl::OkStatus();
  }
  TAUT_RETURN_IF_ERROR(MakeDirectory(path_));
  LockFile fresh{.descriptor = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR)};
  if (fresh.descriptor < 0) return SystemError("cannot open its lock");
  if (flock(fresh.descriptor, LOCK_EX | LOCK_NB) != 0) {
    return errno == EWOULDBLOCK ? absl::FailedPreconditionError("another server is using it")
                                : SystemError("cannot lock it");
  }
  std::swap(lock_->descriptor, fresh.descriptor);
  return absl::OkStatus();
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
  TAUT_RETURN_IF_ERROR(Lock());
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
  if (Exists(file + kWalSuffix) || Exists(file + kAckSuffix)) {
    TAUT_RETURN_IF_ERROR(Unlink(file + kAckSuffix));
    TAUT_RETURN_IF_ERROR(Unlink(file + kWalSuffix));
    TAUT_RETURN_IF_ERROR(Sync(path_));
  }
  TAUT_RETURN_IF_ERROR(Rename(ready, file));
  return Sync(path_);
}

absl::StatusOr<WorldFile> DataDirectory::OpenWorld(const std::string& world) const {
  TAUT_RETURN_IF_ERROR(FinishCreating(world));
  const std::string file = PathOf(world, kWorld);
  for (const char* suffix : {"", kWalSuffix, kAckSuffix})
    TAUT_RETURN_IF_ERROR(CheckWritable(file + suffix));
  if (!Exists(file)) return absl::NotFoundError("its file has been removed");
  return WorldFile::Open(file);
}

absl::StatusOr<std::unique_ptr<WorldWriter>> DataDirectory::OpenWriter(
    const std::string& world) const {
  absl::StatusOr<WorldFile> file = OpenWorld(world);
  TAUT_RETURN_IF_ERROR(file.status());
  return WorldWriter::Open(*std::move(file), PathOf(world, kWorld));
}

absl::StatusOr<std::optional<Ack>> DataDirectory::ReadAck(const std::string& world) const {
  return AckFile::Read(PathOf(world, kWorld) + kAckSuffix);
}

absl::StatusOr<std::string> DataDirectory::Rewrite(const std::string& world,
                                                   const Checkpoint& first,
                                                   const Metadata& metadata) const {
  TAUT_RETURN_IF_ERROR(Lock());
  const auto create = [&] { return Create(world, first, metadata); };
  if (Exists(PathOf(world, kWorld))) return Archive(world, create);
  TAUT_RETURN_IF_ERROR(create());
  return "";
}

absl::Status DataDirectory::Remove(const std::string& world) const {
  TAUT_RETURN_IF_ERROR(FinishCreating(world));
  const std::string file = PathOf(world, kWorld);
  TAUT_RETURN_IF_ERROR(Unlink(file));
  // The file must not come back without its log.
  TAUT_RETURN_IF_ERROR(Sync(path_));
  for (const char* suffix : {kWalSuffix, kAckSuffix}) Unlink(file + suffix).IgnoreError();
  return absl::OkStatus();
}

absl::StatusOr<std::string> DataDirectory::Archive(
    const std::string& world, const std::function<absl::Status()>& replace) const {
  const std::string file = PathOf(world, kWorld);
  std::string archive;
  for (int number = 1; archive.empty() || Exists(archive) || Exists(archive + kWalSuffix);
       ++number) {
    archive = PathOf(world, absl::StrCat(".", number, ".archive"));
  }
  absl::Status status;
  if (Exists(file + kWalSuffix)) status = LinkOrCopy(file + kWalSuffix, archive + kWalSuffix);
  if (status.ok()) status = LinkOrCopy(file, archive);
  if (status.ok()) status = Sync(path_);
  if (status.ok()) status = replace();
  if (status.ok()) return fs::path(archive).filename().string();
  // After a failure half way, the archive may be all that is left, now or after a crash.
  if (Exists(file) && !Exists(PathOf(world, kReady)) && Sync(path_).ok()) {
    Unlink(archive).IgnoreError();
    Unlink(archive + kWalSuffix).IgnoreError();
  }
  return status;
}

}  // namespace taut::storage
