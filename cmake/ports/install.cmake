# `cmake --install` for the C library. What it installs may be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

get_directory_property(release DIRECTORY ${taut_SOURCE_DIR} DEFINITION PROJECT_VERSION)

install(TARGETS taut_c EXPORT taut-c INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/taut TYPE INCLUDE)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/taut-c)
install(EXPORT taut-c NAMESPACE taut:: FILE taut-c-config.cmake DESTINATION ${package_directory})
write_basic_package_version_file(taut-c-config-version.cmake VERSION ${release}
                                 COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/taut-c-config-version.cmake DESTINATION ${package_directory})

cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
           OUTPUT_VARIABLE prefix_from_pkgconfig)
configure_file(taut.pc.in taut.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/taut.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
