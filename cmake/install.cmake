# `cmake --install`, and the two Debian packages that `cpack` makes of its components.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(libraries solver)
set(headers solver/include/taut)
if(TAUT_BUILD_SIMULATION)
  list(APPEND libraries proto simulation store_proto)
  list(APPEND headers server/simulation/include/taut)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/generated/taut/v1
          DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/taut COMPONENT libraries
          FILES_MATCHING PATTERN "*.h")
endif()
if(TAUT_BUILD_SERVICE)
  list(APPEND libraries client grpc importer scene_file)
  list(APPEND headers client/cpp/include/taut client/import/include/taut
                      server/scene_file/include/taut)

  # `taut view` looks for its page at ../share/taut/viewer from itself.
  install(TARGETS taut tautd DESTINATION bin COMPONENT programs)
  if(TAUT_BUILD_VIEWER)
    install(DIRECTORY ${PROJECT_BINARY_DIR}/share/taut DESTINATION share COMPONENT programs)
  endif()
  install(DIRECTORY proto/taut/v1 DESTINATION share/taut/proto/taut COMPONENT programs)
  file(GLOB scenes CONFIGURE_DEPENDS client/examples/*.json)
  install(FILES ${scenes} DESTINATION share/taut/examples COMPONENT programs)
  install(FILES deploy/tautd.service DESTINATION lib/systemd/system COMPONENT programs)
  install(FILES deploy/prometheus/alerts.yaml DESTINATION share/taut COMPONENT programs)
  install(FILES CHANGELOG.md README.md DESTINATION share/doc/taut COMPONENT programs)
  install(DIRECTORY docs DESTINATION share/doc/taut COMPONENT programs)
endif()

foreach(library IN LISTS libraries)
  set_target_properties(taut_${library} PROPERTIES EXPORT_NAME ${library})
  install(TARGETS taut_${library} EXPORT taut
          ARCHIVE COMPONENT libraries INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
endforeach()
install(DIRECTORY ${headers} TYPE INCLUDE COMPONENT libraries PATTERN embed EXCLUDE)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/taut)
install(EXPORT taut NAMESPACE taut:: FILE taut-targets.cmake
        DESTINATION ${package_directory} COMPONENT libraries)
configure_file(cmake/taut-config.cmake.in taut-config.cmake @ONLY)
# A program written against one release builds with every later one.
write_basic_package_version_file(taut-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/taut-config.cmake ${PROJECT_BINARY_DIR}/taut-config-version.cmake
        DESTINATION ${package_directory} COMPONENT libraries)

if(NOT TAUT_BUILD_SERVICE)
  return()
endif()
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Taut project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Deterministic rigid-body physics service")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_NAME taut)
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PROGRAMS_DESCRIPTION "The tautd server, the taut command and its viewer.")
set(CPACK_DEBIAN_LIBRARIES_PACKAGE_NAME libtaut-dev)
set(CPACK_DEBIAN_LIBRARIES_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARIES_DESCRIPTION "Static libraries and headers, for find_package(taut).")
set(needed libabsl-dev libdraco-dev libgrpc++-dev libhwy-dev libmeshoptimizer-dev libprotobuf-dev
           libtbb-dev libtinyxml-dev libunistring-dev liburdfdom-dev libxxhash-dev pkgconf
           protobuf-compiler protobuf-compiler-grpc)
list(JOIN needed ", " CPACK_DEBIAN_LIBRARIES_PACKAGE_DEPENDS)
set(CPACK_DEBIAN_LIBRARIES_PACKAGE_RECOMMENDS taut)
include(CPack)
