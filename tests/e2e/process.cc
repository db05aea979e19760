#include "tests/e2e/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "tests/support/waiting.h"

namespace taut::test {

Process::Process(std::vector<std::string> words, int terminal) {
  std::array<int, 2> out{};
  std::array<int, 2> err{};
  if (pipe2(out.data(), O_CLOEXEC) != 0 || pipe2(err.data(), O_CLOEXEC) != 0) {
    throw std::runtime_error("cannot make a pipe");
  }
  pipes_ = {out[0], err[0]};
  std::vector<char*> arguments(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, out[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, terminal >= 0 ? terminal : err[1], STDERR_FILENO);
  const int error = posix_spawnp(&pid_, arguments[0], &files, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  close(out[1]);
  close(err[1]);
  if (error != 0) throw std::runtime_error("cannot run " + words[0]);
}

Process::~Process() {
  if (pid_ != 0) {
    Signal(SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
  for (const int pipe : pipes_) {
    if (pipe >= 0) close(pipe);
  }
}

// False once both pipes have ended.
bool Process::ReadMore() {
  if (pipes_[0] < 0 && pipes_[1] < 0) return false;
  std::array<pollfd, 2> sources = {{{pipes_[0], POLLIN}, {pipes_[1], POLLIN}}};
  if (poll(sources.data(), sources.size(), std::chrono::milliseconds(kPatience).count()) == 0) {
    throw std::runtime_error("the process hangs after: " + text_[0] + text_[1]);
  }
  for (size_t i = 0; i < sources.size(); ++i) {
    if (sources[i].revents == 0) continue;
    std::array<char, 4096> block{};
    if (const ssize_t size = read(pipes_[i], block.data(), block.size()); size > 0) {
      text_[i].append(block.data(), size);
    } else {
      close(std::exchange(pipes_[i], -1));
    }
  }
  return true;
}

std::string Process::ReadLine() {
  while (text_[0].find('\n') == std::string::npos) {
    if (!ReadMore()) throw std::runtime_error("the process ended after: " + text_[0] + text_[1]);
  }
  std::string line = text_[0].substr(0, text_[0].find('\n'));
  text_[0].erase(0, line.size() + 1);
  return line;
}

void Process::AwaitError(const std::string& text) {
  while (text_[1].find(text) == std::string::npos) {
    if (!ReadMore()) throw std::runtime_error("the process ended after: " + text_[0] + text_[1]);
  }
}

std::string Process::ReadAddress() {
  const std::string line = ReadLine();
  const std::string prefix = "listening on ";
  if (!line.starts_with(prefix)) throw std::runtime_error("not an address: " + line);
  return line.substr(prefix.size());
}

void Process::Signal(int signal) const {
  if (pid_ != 0) kill(pid_, signal);
}

Exit Process::Wait() {
  while (ReadMore()) {
  }
  int status = 0;
  waitpid(std::exchange(pid_, 0), &status, 0);
  return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), text_[0], text_[1]};
}

ScratchDirectory::ScratchDirectory() {
  std::string name = "/tmp/taut-test-XXXXXX";  // short, because sockets go in it
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  path_ = name;
}

ScratchDirectory::~ScratchDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string ScratchDirectory::Write(const std::string& name, const std::string& text) const {
  std::ofstream(path_ / name) << text;
  return path_ / name;
}

std::string ReadFile(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

}  // namespace taut::test
