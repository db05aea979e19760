#include "client/c/boundary.h"

#include <exception>
#include <new>

#include "absl/strings/str_cat.h"
#include "google/protobuf/descriptor.h"
#include "server/base/errors.h"
#include "server/simulation/save/bounded_parse.h"
#include "taut/embed/float_environment.h"

namespace taut::c {
namespace {

// No message that is shorter can swell to kMaxParsedBytes.
constexpr size_t kHarmlessBytes = 1 << 20;

taut_code AnswerOrThrow(taut_reply& reply, Work work) {
  const StandardFloatEnvironment environment;
  reply.next_bytes.clear();
  const absl::Status status = work(reply.next_bytes);
  reply.bytes.swap(reply.next_bytes);
  if (!status.ok()) reply.bytes.clear();
  reply.error.assign(status.message().begin(), status.message().end());
  reply.field = FieldOf(status);
  return static_cast<taut_code>(status.code());
}

// `error` is short enough to need no memory.
taut_code Abandon(taut_reply& reply, taut_code code, const char* error) {
  reply = {.error = error};
  return code;
}

}  // namespace

taut_code Answer(taut_reply* reply, Work work) {
  taut_reply unwanted;
  if (reply == nullptr) reply = &unwanted;
  try {
    return AnswerOrThrow(*reply, work);
  } catch (const std::bad_alloc&) {
    return Abandon(*reply, TAUT_RESOURCE_EXHAUSTED, "out of memory");
  } catch (const std::exception&) {
    return Abandon(*reply, TAUT_INTERNAL, "internal error");
  }
}

absl::Status CheckNotNull(absl::string_view parameter, const void* pointer) {
  return pointer != nullptr ? absl::OkStatus() : FieldError(parameter, "must not be null");
}

absl::StatusOr<absl::string_view> ViewOf(absl::string_view parameter, const void* data,
                                         size_t size) {
  if (size == 0) return "";
  TAUT_RETURN_IF_ERROR(CheckNotNull(parameter, data));
  return absl::string_view(static_cast<const char*>(data), size);
}

absl::Status Parse(absl::string_view parameter, const void* data, size_t size,
                   google::protobuf::Message& message) {
  TAUT_RETURN_IF_ERROR(CheckCount(parameter, size, kMaxMessageBytes, "bytes"));
  TAUT_ASSIGN_OR_RETURN(bytes, ViewOf(parameter, data, size));
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  if (size > kHarmlessBytes) {
    TAUT_RETURN_IF_ERROR(CheckCount(parameter, save::MemoryToParse(bytes, type, kMaxParsedBytes),
                                    kMaxParsedBytes, "or more bytes of memory to parse it"));
  }
  const google::protobuf::LogSilencer silencer;  // or text that is not UTF-8 is logged
  if (message.ParseFromArray(bytes.data(), static_cast<int>(size))) return absl::OkStatus();
  return FieldError(parameter, absl::StrCat("is not the Protobuf bytes of a ", type.name()));
}

absl::Status Serialize(const google::protobuf::Message& message, std::string& bytes) {
  if (message.SerializeToString(&bytes)) return absl::OkStatus();
  return absl::ResourceExhaustedError("the reply is over Protobuf's limit of 2 GiB");
}

std::unique_ptr<google::protobuf::Message> NewMessage(absl::string_view name) {
  const google::protobuf::Descriptor* type =
      google::protobuf::DescriptorPool::generated_pool()->FindMessageTypeByName(
          absl::StrCat("taut.v1.", name));
  if (type == nullptr) return nullptr;
  return std::unique_ptr<google::protobuf::Message>(
      google::protobuf::MessageFactory::generated_factory()->GetPrototype(type)->New());
}

}  // namespace taut::c

taut_reply* taut_reply_create() { return new (std::nothrow) taut_reply; }
void taut_reply_destroy(taut_reply* reply) { delete reply; }

const uint8_t* taut_reply_data(const taut_reply* reply) {
  return reply == nullptr ? nullptr : reinterpret_cast<const uint8_t*>(reply->bytes.data());
}
size_t taut_reply_size(const taut_reply* reply) {
  return reply == nullptr ? 0 : reply->bytes.size();
}
const char* taut_reply_error(const taut_reply* reply) {
  return reply == nullptr ? "" : reply->error.c_str();
}
const char* taut_reply_field(const taut_reply* reply) {
  return reply == nullptr ? "" : reply->field.c_str();
}
