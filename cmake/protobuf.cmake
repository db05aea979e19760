if(NOT TARGET protobuf::libprotobuf)
  find_package(Protobuf MODULE REQUIRED)
endif()
if(TAUT_BUILD_SERVICE)
  find_package(gRPC CONFIG REQUIRED)
endif()

# taut_proto_library(NAME [GRPC] [TYPE OBJECT] ROOT DIR FILES ...)
# Generates and compiles the messages of FILES, which are relative to ROOT, or with GRPC their stubs.
function(taut_proto_library name)
  cmake_parse_arguments(ARG "GRPC" "ROOT;TYPE" "FILES" ${ARGN})
  set(directory ${PROJECT_BINARY_DIR}/generated)
  file(MAKE_DIRECTORY ${directory})
  if(NOT ARG_TYPE)
    set(ARG_TYPE STATIC)
  endif()
  if(ARG_GRPC)
    set(suffix .grpc.pb)
    set(generator --grpc_out=${directory}
                  --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>)
    set(runtime gRPC::grpc++)
  else()
    set(suffix .pb)
    set(generator --cpp_out=${directory})
    set(runtime protobuf::libprotobuf)
  endif()

  list(TRANSFORM ARG_FILES PREPEND ${ARG_ROOT}/ OUTPUT_VARIABLE inputs)
  list(TRANSFORM ARG_FILES REPLACE "(.+)\\.proto$" "${directory}/\\1${suffix}.cc"
       OUTPUT_VARIABLE sources)
  list(TRANSFORM sources REPLACE "\\.cc$" ".h" OUTPUT_VARIABLE headers)
  set(protoc protobuf::protoc -I ${ARG_ROOT} -I ${Protobuf_INCLUDE_DIR})
  set(commands COMMAND ${protoc} ${generator} ${inputs})
  # If it is set, only the files that match have code for speed. The rest work by reflection.
  if(TAUT_HOT_MESSAGES)
    set(cold ${inputs})
    list(FILTER cold EXCLUDE REGEX "/(${TAUT_HOT_MESSAGES})\\.proto$")
    list(APPEND commands COMMAND ${protoc} --cpp_out=code_size:${directory} ${cold})
  endif()
  add_custom_command(OUTPUT ${sources} ${headers}
    ${commands}
    DEPENDS ${inputs}
    COMMENT "Generating ${name}"
    VERBATIM)

  add_library(${name} ${ARG_TYPE} ${sources} ${headers})
  target_include_directories(${name} SYSTEM PUBLIC $<BUILD_INTERFACE:${directory}>)
  target_link_libraries(${name} PUBLIC ${runtime})
  taut_quick_build(${name})
endfunction()
