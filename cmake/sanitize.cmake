# The builds of scripts/sanitize and scripts/fuzz, which need Clang.
if(TAUT_SANITIZE STREQUAL "address")
  set(sanitizers -fsanitize=address,undefined)
  # These also see an index that is past a vector's size or a span's, but within its memory.
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
elseif(TAUT_SANITIZE STREQUAL "thread")
  set(sanitizers -fsanitize=thread)
elseif(TAUT_SANITIZE)
  message(FATAL_ERROR "TAUT_SANITIZE must be address or thread")
endif()

if(TAUT_SANITIZE)
  # Instrumented code is slow to optimise, so only what is marked OPTIMIZED is.
  set(CMAKE_BUILD_TYPE Sanitize)
  add_compile_definitions(NDEBUG)
  # libstdc++ 12's own std::stable_sort uses a deprecated function.
  add_compile_options(${sanitizers} -fno-sanitize-recover=all
                      -gline-tables-only -fno-omit-frame-pointer
                      -Wno-deprecated-declarations "SHELL:-Xclang -fno-pch-timestamp")
  add_link_options(${sanitizers} -fuse-ld=lld)
endif()

# taut_instrument(TARGET [OPTIMIZED] [COMPARISONS])
# For the code in which tests and fuzzers spend their time. libFuzzer sees which of its branches run
# and, with COMPARISONS, what they compare. That slows arithmetic several times over, so it is for
# code that reads input.
function(taut_instrument target)
  if(TAUT_SANITIZE AND "OPTIMIZED" IN_LIST ARGN)
    target_compile_options(${target} PRIVATE -O1)
  endif()
  if(TAUT_SANITIZE STREQUAL "address")
    target_compile_options(${target} PRIVATE -fsanitize-coverage=inline-8bit-counters,pc-table)
    if("COMPARISONS" IN_LIST ARGN)
      target_compile_options(${target} PRIVATE -fsanitize-coverage=trace-cmp)
    endif()
  endif()
endfunction()
