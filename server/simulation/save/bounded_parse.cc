#include "server/simulation/save/bounded_parse.h"

#include <cstdint>
#include <limits>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/wire_format.h"
#include "server/base/errors.h"

namespace taut::save {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::internal::WireFormat;
using google::protobuf::internal::WireFormatLite;
using google::protobuf::io::CodedInputStream;

constexpr size_t kFreeMemory = 1 << 16;
// With the pointer to it, and what the allocator adds.
constexpr size_t kBytesOfAnItem = 64;

absl::Status Malformed(const Descriptor& type) {
  return absl::InvalidArgumentError(absl::StrCat("a ", type.full_name(), " in it is malformed"));
}

// Walks the wire format, and adds up the memory that parsing it would take.
class WireScanner {
 public:
  // One that is not `strict` passes over what it does not know, and counts lists and strings too.
  WireScanner(absl::string_view bytes, size_t budget, bool strict)
      : input_(reinterpret_cast<const uint8_t*>(bytes.data()), static_cast<int>(bytes.size())),
        budget_(budget),
        strict_(strict) {
    input_.PushLimit(static_cast<int>(bytes.size()));
  }

  size_t memory() const { return memory_; }

  // Up to the stream's limit.
  absl::Status Message(const Descriptor& type) {
    memory_ += SizeOf(type);
    if (memory_ > budget_) {
      return absl::ResourceExhaustedError("it has far more objects than its size can hold");
    }
    while (input_.BytesUntilLimit() > 0) {
      const uint32_t tag = input_.ReadTag();
      if (tag == 0) return Malformed(type);
      const int number = WireFormatLite::GetTagFieldNumber(tag);
      const FieldDescriptor* field = type.FindFieldByNumber(number);
      if (!strict_ && !IsMessage(field, tag)) {
        TAUT_RETURN_IF_ERROR(Skip(type, field, tag));
        continue;
      }
      if (field == nullptr) {
        return absl::InvalidArgumentError(absl::StrCat(
            "field number ", number, " of ", type.full_name(), " is unknown to this program"));
      }
      TAUT_RETURN_IF_ERROR(Field(*field, tag));
    }
    return absl::OkStatus();
  }

 private:
  static bool IsMessage(const FieldDescriptor* field, uint32_t tag) {
    return field != nullptr && field->message_type() != nullptr &&
           WireFormatLite::GetTagWireType(tag) == WireFormatLite::WIRETYPE_LENGTH_DELIMITED;
  }

  absl::Status Skip(const Descriptor& owner, const FieldDescriptor* field, uint32_t tag) {
    const int start = input_.CurrentPosition();
    if (!WireFormatLite::SkipField(&input_, tag)) return Malformed(owner);
    const size_t bytes = input_.CurrentPosition() - start;
    const WireFormatLite::WireType wire = WireFormatLite::GetTagWireType(tag);
    if (wire == WireFormatLite::WIRETYPE_START_GROUP) {
      memory_ += kBytesOfAnItem * bytes;  // any two of which may be an unknown field
    } else if (field == nullptr || field->is_repeated() ||
               wire != WireFormat::WireTypeForField(field)) {
      // A varint of one byte takes four, in a list that doubles as it grows.
      const bool varints = field != nullptr && WireFormat::WireTypeForFieldType(field->type()) ==
                                                   WireFormatLite::WIRETYPE_VARINT;
      memory_ += kBytesOfAnItem + (varints ? 8 : 1) * bytes;
    } else if (wire == WireFormatLite::WIRETYPE_LENGTH_DELIMITED) {
      memory_ += kBytesOfAnItem + bytes;
    }
    return absl::OkStatus();
  }

  absl::Status Field(const FieldDescriptor& field, uint32_t tag) {
    const Descriptor& owner = *field.containing_type();
    if (WireFormatLite::GetTagWireType(tag) != WireFormat::WireTypeForField(&field)) {
      return Malformed(owner);
    }
    if (const auto* type = field.enum_type(); type != nullptr && !field.is_repeated()) {
      uint32_t number = 0;
      if (!input_.ReadVarint32(&number)) return Malformed(owner);
      if (type->FindValueByNumber(static_cast<int>(number)) != nullptr) return absl::OkStatus();
      return absl::InvalidArgumentError(
          absl::StrCat(number, " is not a ", type->name(), " that this program knows"));
    }
    if (field.message_type() == nullptr) {
      return WireFormatLite::SkipField(&input_, tag) ? absl::OkStatus() : Malformed(owner);
    }
    int length = 0;
    if (!input_.ReadVarintSizeAsInt(&length) || length > input_.BytesUntilLimit() ||
        !input_.IncrementRecursionDepth()) {
      return Malformed(owner);
    }
    const CodedInputStream::Limit outer = input_.PushLimit(length);
    TAUT_RETURN_IF_ERROR(Message(*field.message_type()));
    input_.PopLimit(outer);
    input_.DecrementRecursionDepth();
    return absl::OkStatus();
  }

  size_t SizeOf(const Descriptor& type) {
    size_t& size = sizes_[&type];
    if (size == 0) {
      size = google::protobuf::MessageFactory::generated_factory()
                 ->GetPrototype(&type)
                 ->SpaceUsedLong();
    }
    return size;
  }

  CodedInputStream input_;
  size_t budget_;
  bool strict_;
  size_t memory_ = 0;
  absl::flat_hash_map<const Descriptor*, size_t> sizes_;
};

}  // namespace

absl::Status ParseBounded(absl::string_view bytes, google::protobuf::Message& message) {
  const Descriptor& type = *message.GetDescriptor();
  if (bytes.size() > std::numeric_limits<int>::max()) return Malformed(type);
  TAUT_RETURN_IF_ERROR(
      WireScanner(bytes, kFreeMemory + kMaxMemoryPerByte * bytes.size(), /*strict=*/true)
          .Message(type));
  const bool parsed = message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
  return parsed ? absl::OkStatus() : Malformed(type);
}

size_t MemoryToParse(absl::string_view bytes, const Descriptor& type, size_t enough) {
  WireScanner scanner(bytes.substr(0, std::numeric_limits<int>::max()), enough, /*strict=*/false);
  scanner.Message(type).IgnoreError();
  return scanner.memory();
}

}  // namespace taut::save
