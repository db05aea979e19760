#ifndef TAUT_SERVER_BASE_READER_BUFFER_H_
#define TAUT_SERVER_BASE_READER_BUFFER_H_

#include <cstddef>
#include "absl/status/status.h"
#include "server/base/clock.h"

namespace taut {

// Memory that waits for one client to read it. When the server is short of memory, it takes this
// back from clients that have stalled. Any thread may call.
class ReaderBuffer {
 public:
  struct Usage {
    size_t bytes = 0;
    Time waiting_since;  // for its reader to take anything
  };

  virtual ~ReaderBuffer() = default;

  virtual Usage usage() const = 0;
  // Drops what waits, and ends the reader's stream with `why`.
  virtual void Evict(const absl::Status& why) = 0;
};

}  // namespace taut

#endif  // TAUT_SERVER_BASE_READER_BUFFER_H_
