cmake_minimum_required(VERSION 3.18)
file(STRINGS VERSION version)
project(afar VERSION ${version} LANGUAGES C)

option(AFAR_WERROR "Treat warnings as errors" OFF)
option(AFAR_TESTS "Build the unit tests" OFF)
option(AFAR_FUZZ "Build the libFuzzer targets (clang only)" OFF)
set(AFAR_SANITIZE "" CACHE STRING "A list for -fsanitize=")

set(CMAKE_C_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The program and the library are made of the same objects.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()

file(STRINGS cmake/flags.txt shared_flags)
add_compile_options(${shared_flags})
if(AFAR_WERROR)
  add_compile_options(-Werror)
endif()
if(AFAR_SANITIZE)
  add_compile_options(-fsanitize=${AFAR_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${AFAR_SANITIZE})
endif()
if(AFAR_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(COMPRESSION REQUIRED IMPORTED_TARGET libzstd liblzma)
find_library(DEFLATE_LIBRARY deflate REQUIRED)
find_library(IBERTY_LIBRARY iberty REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
list(FILTER sources EXCLUDE REGEX "/src/cmd/main\\.c$|/src/api/[^/]*$")

# The web report's files go into the program as they are, so building it needs no npm.
file(GLOB web_files CONFIGURE_DEPENDS web/page.html web/style.css web/src/*.js)
add_custom_command(OUTPUT web_files.c DEPENDS ${web_files} cmake/embed-web.cmake VERBATIM
                   COMMAND ${CMAKE_COMMAND} -DOUTPUT=web_files.c "-DFILES=${web_files}"
                           -P ${PROJECT_SOURCE_DIR}/cmake/embed-web.cmake)
list(APPEND sources ${PROJECT_BINARY_DIR}/web_files.c)

add_library(afar_core STATIC ${sources})
target_include_directories(afar_core PUBLIC src)
target_compile_definitions(afar_core PUBLIC AFAR_VERSION="${PROJECT_VERSION}")
target_link_libraries(afar_core PUBLIC PkgConfig::COMPRESSION ${DEFLATE_LIBRARY} ${IBERTY_LIBRARY}
                                       Threads::Threads m ${CMAKE_DL_LIBS})

file(GLOB perf_script_modules CONFIGURE_DEPENDS python/perf_scripts/*.py)
set_source_files_properties(src/cmd/script_python.c PROPERTIES
  OBJECT_DEPENDS "${perf_script_modules}"
  COMPILE_DEFINITIONS PERF_SCRIPT_MODULES="${PROJECT_SOURCE_DIR}/python/perf_scripts")

add_executable(afar src/cmd/main.c)
target_link_libraries(afar PRIVATE afar_core)

include(cmake/libafar.cmake)
include(cmake/install.cmake)

if(AFAR_TESTS OR AFAR_FUZZ)
  enable_testing()
  add_subdirectory(tests)
endif()
