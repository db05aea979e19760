// Runs the project's programs as a user would.
#ifndef TAUT_TESTS_E2E_PROCESS_H_
#define TAUT_TESTS_E2E_PROCESS_H_

#include <sys/types.h>

#include <array>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

namespace taut::test {

inline constexpr char kTaut[] = TAUT_BIN_DIR "/taut";
// Tests start the server that has its assertions on, and benchmarks the release.
inline constexpr char kTautd[] = TAUT_BIN_DIR "/tautd" TAUT_CHECKED_SUFFIX;
inline constexpr char kReleaseTautd[] = TAUT_BIN_DIR "/tautd";
inline constexpr char kExampleScene[] = TAUT_SOURCE_DIR "/client/examples/demolition.json";

struct Exit {
  int status = 0;  // 128 + the signal, if one ended it
  std::string out;
  std::string err;
};

// A child process whose output is captured. It is killed if the test ends first. Whatever takes
// longer than kPatience throws.
class Process {
 public:
  // If `terminal` is an open descriptor, standard error goes there.
  explicit Process(std::vector<std::string> words, int terminal = -1);
  Process(const Process&) = delete;
  ~Process();

  // The next line of standard output, without its newline.
  std::string ReadLine();
  // Waits until standard error has had `text`.
  void AwaitError(const std::string& text);
  // For a tautd: the next address that it prints.
  std::string ReadAddress();
  pid_t pid() const { return pid_; }
  void Signal(int signal) const;
  // Also waits for every process that inherited its output.
  Exit Wait();

 private:
  bool ReadMore();

  pid_t pid_ = 0;
  std::array<int, 2> pipes_{};
  std::array<std::string, 2> text_;
};

inline Exit RunToEnd(std::vector<std::string> words) { return Process(std::move(words)).Wait(); }

// A new directory, which is removed with its contents.
class ScratchDirectory {
 public:
  ScratchDirectory();
  ScratchDirectory(const ScratchDirectory&) = delete;
  ~ScratchDirectory();

  const std::filesystem::path& path() const { return path_; }
  // Returns the file's path.
  std::string Write(const std::string& name, const std::string& text) const;

 private:
  std::filesystem::path path_;
};

std::string ReadFile(const std::filesystem::path& path);

}  // namespace taut::test

#endif  // TAUT_TESTS_E2E_PROCESS_H_
