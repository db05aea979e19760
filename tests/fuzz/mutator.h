// Random changes to messages that leave them well formed, so that a fuzzer spends its time past the
// parser.
#ifndef TAUT_TESTS_FUZZ_MUTATOR_H_
#define TAUT_TESTS_FUZZ_MUTATOR_H_

#include <cstddef>
#include <cstdint>
#include <random>
#include <string>

#include "google/protobuf/message.h"

namespace taut::fuzz {

class Mutator {
 public:
  using Message = google::protobuf::Message;
  // Changes `size` bytes in place, and returns their new number. libFuzzer has one.
  using ByteMutator = size_t (*)(uint8_t* data, size_t size, size_t max_size);

  explicit Mutator(uint32_t seed, ByteMutator bytes = nullptr) : random_(seed), bytes_(bytes) {}

  // From 0 to `count` - 1.
  size_t Below(size_t count) { return random_() % count; }
  bool OneIn(size_t count) { return Below(count) == 0; }

  // Sets, clears, adds or moves one field, at any depth.
  void Mutate(Message& message);
  // Copies a part of `donor` to a place in `message` that has its type.
  void Graft(const Message& donor, Message& message);
  // The same two for an encoded message, which is parsed into `scratch`.
  void MutateEncoded(std::string& bytes, Message&& scratch);
  // For JSON or lines of numbers: changes a number, or drops or copies a value or a line.
  void MutateText(std::string& text, const std::string& donor);
  void MutateBytes(std::string& bytes);
  // Changes four bytes as if they were a float or a count.
  void MutateWord(std::string& bytes);

 private:
  using Field = google::protobuf::FieldDescriptor;

  void ChangeNumber(std::string& text);
  void GraftText(std::string& text, const std::string& donor);
  void Edit(Message& message, const Field& field, int depth);
  void SetValue(Message& message, const Field& field, int index, int depth);
  void Fill(Message& message, int depth);
  uint64_t Integer(uint64_t old);
  double Real(double old);
  std::string Text(const Message& message, const std::string& old);

  std::mt19937_64 random_;
  ByteMutator bytes_;
};

}  // namespace taut::fuzz

#endif  // TAUT_TESTS_FUZZ_MUTATOR_H_
