find_package(OpenSSL REQUIRED)

add_library(taut_access STATIC
  authenticator.cc
  credential_files.cc
  file_watch.cc
  identity.cc
  tokens.cc)
taut_warnings(taut_access)
taut_quick_build(taut_access)
target_compile_features(taut_access PUBLIC cxx_std_20)
target_include_directories(taut_access PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/solver/include)
target_link_libraries(taut_access
  PUBLIC absl::status absl::statusor absl::strings absl::time
  PRIVATE OpenSSL::SSL taut_log)
