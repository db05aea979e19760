#ifndef TAUT_SOLVER_CORE_PER_THREAD_H_
#define TAUT_SOLVER_CORE_PER_THREAD_H_

#ifdef __MINGW32__
#include <cxxabi.h>
#endif

namespace taut {

// The calling thread's own T, which ends with the thread. Use it in place of a thread_local that
// has a destructor: MinGW frees such a variable's memory first, and destroys it afterwards.
template <typename T>
T& PerThread() {
#ifdef __MINGW32__
  thread_local T* item = nullptr;
  if (item == nullptr) {
    item = new T();
    abi::__cxa_thread_atexit([](void* ended) { delete static_cast<T*>(ended); }, item, nullptr);
  }
  return *item;
#else
  thread_local T item;
  return item;
#endif
}

}  // namespace taut

#endif  // TAUT_SOLVER_CORE_PER_THREAD_H_
