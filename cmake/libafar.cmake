# libafar, shared and static, from the objects of the program, and its install rules.
# Components: "library" is what programs need to run, "development" what they need to be built.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Raised only if a released symbol has to change.
set(abi_version 0)
set(version_script ${PROJECT_SOURCE_DIR}/src/api/libafar.map)

file(GLOB api_sources CONFIGURE_DEPENDS src/api/*.c)
add_library(afar_api OBJECT ${api_sources})
target_include_directories(afar_api PUBLIC include)
target_link_libraries(afar_api PRIVATE afar_core)

add_library(afar_shared SHARED $<TARGET_OBJECTS:afar_api>)
target_link_libraries(afar_shared PRIVATE afar_core)
target_include_directories(afar_shared INTERFACE include)
target_link_options(afar_shared PRIVATE LINKER:--version-script=${version_script})
if(NOT AFAR_SANITIZE)
  target_link_options(afar_shared PRIVATE LINKER:--no-undefined)
endif()
set_target_properties(afar_shared PROPERTIES OUTPUT_NAME afar VERSION ${PROJECT_VERSION}
                      SOVERSION ${abi_version} LINK_DEPENDS ${version_script})

# One object in which all but the public names are local, so that they cannot clash with a user's.
# With Clang, CMake would choose lld, which cannot dissolve section groups.
find_program(GNU_LINKER NAMES ld.bfd ld REQUIRED)
add_custom_command(OUTPUT libafar.o
  COMMAND ${GNU_LINKER} -r --force-group-allocation -o libafar.o $<TARGET_OBJECTS:afar_api>
          $<TARGET_FILE:afar_core> ${IBERTY_LIBRARY}
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=afar_* libafar.o
  DEPENDS afar_api afar_core $<TARGET_OBJECTS:afar_api>
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(afar_static STATIC ${PROJECT_BINARY_DIR}/libafar.o)
set_target_properties(afar_static PROPERTIES OUTPUT_NAME afar LINKER_LANGUAGE C)
set(static_dependencies zstd lzma deflate pthread m ${CMAKE_DL_LIBS})

add_custom_target(libafar DEPENDS afar_shared afar_static)

# Both descriptions find the files from their own place, so an installed tree can be moved.
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/afar)
file(RELATIVE_PATH headers_from_libraries ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN static_dependencies " -l" static_flags)
configure_file(cmake/afar.pc.in package-files/afar.pc @ONLY)
configure_file(cmake/afarConfig.cmake.in package-files/afarConfig.cmake @ONLY)
write_basic_package_version_file(package-files/afarConfigVersion.cmake COMPATIBILITY AnyNewerVersion)

install(TARGETS afar_shared afar_static
        LIBRARY COMPONENT library NAMELINK_COMPONENT development
        ARCHIVE COMPONENT development)
install(DIRECTORY include/afar TYPE INCLUDE COMPONENT development)
install(FILES ${PROJECT_BINARY_DIR}/package-files/afar.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT development)
install(FILES ${PROJECT_BINARY_DIR}/package-files/afarConfig.cmake
              ${PROJECT_BINARY_DIR}/package-files/afarConfigVersion.cmake
        DESTINATION ${package_folder} COMPONENT development)
