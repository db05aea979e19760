#ifndef TAUT_SERVER_STORAGE_DATA_DIRECTORY_H_
#define TAUT_SERVER_STORAGE_DATA_DIRECTORY_H_

#include <filesystem>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <memory>
#include <mutex>
#include <optional>
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/storage/world_file.h"
#include "server/storage/world_writer.h"

namespace taut::storage {

// The files of one server's worlds. Each change is atomic, and on the disk when it returns. Any
// thread may call, but only one at a time for one world.
class DataDirectory {
 public:
  struct Listing {
    std::vector<std::string> worlds;   // in order
    std::vector<std::string> skipped;  // a line for each file that was passed over
  };

  // Makes the directory if need be, and locks it until this is destroyed or the process ends.
  static absl::StatusOr<DataDirectory> Open(const std::string& path);
  // Makes the directory and its lock again if they have been removed.
  absl::Status Lock() const;

  // Names that differ only in case have files that differ in more.
  static std::string FileOf(const std::string& world);

  // It also removes what a crash left half written, so it comes first. A file whose name is no
  // world's is left alone.
  absl::StatusOr<Listing> Scan(
      const std::function<absl::Status(const std::string& world)>& check_name) const;

  // Takes the place of any world of this name, whose file is not to be written again.
  absl::Status Create(const std::string& world, const Checkpoint& first,
                      const Metadata& metadata) const;
  // The same, but any file that has the name is archived. Returns the archive's name, or none.
  absl::StatusOr<std::string> Rewrite(const std::string& world, const Checkpoint& first,
                                      const Metadata& metadata) const;
  // These two give NOT_FOUND if the world has no file.
  absl::StatusOr<WorldFile> OpenWorld(const std::string& world) const;
  absl::StatusOr<std::unique_ptr<WorldWriter>> OpenWriter(const std::string& world) const;
  absl::StatusOr<std::optional<Ack>> ReadAck(const std::string& world) const;
  absl::Status Remove(const std::string& world) const;
  // Gives a world's file a second name, which it returns, and has `replace` take the first with
  // Create or Remove. A failure that leaves the file in its place leaves no archive.
  absl::StatusOr<std::string> Archive(const std::string& world,
                                      const std::function<absl::Status()>& replace) const;

 private:
  struct LockFile {
    ~LockFile();

    std::mutex mutex;
    int descriptor = -1;
  };

  explicit DataDirectory(std::filesystem::path path) : path_(std::move(path)) {}

  std::string PathOf(const std::string& world, absl::string_view suffix) const;
  absl::Status FinishCreating(const std::string& world) const;

  std::filesystem::path path_;
  std::unique_ptr<LockFile> lock_ = std::make_unique<LockFile>();
};

}  // namespace taut::storage

#endif  // TAUT_SERVER_STORAGE_DATA_DIRECTORY_H_
