# The program's install rules, the files made from its option tables, and the Debian package.
set(generated ${PROJECT_BINARY_DIR}/generated)

file(GLOB generator_sources CONFIGURE_DEPENDS packaging/*.c)
add_executable(generate ${generator_sources})
target_link_libraries(generate PRIVATE afar_core)
target_compile_definitions(generate PRIVATE DOCUMENTS_FOLDER="${CMAKE_INSTALL_DOCDIR}")
add_custom_command(OUTPUT ${generated}/_afar DEPENDS generate VERBATIM
                   COMMAND ${CMAKE_COMMAND} -E rm -rf ${generated}
                   COMMAND ${CMAKE_COMMAND} -E make_directory ${generated}/man1
                   COMMAND generate ${generated})
add_custom_target(manual ALL DEPENDS ${generated}/_afar)
add_custom_target(installable DEPENDS afar libafar manual)

install(TARGETS afar)
# The board builds that `make target` has left by then, where --host looks for them.
install(CODE "
  file(GLOB boards RELATIVE [[${PROJECT_BINARY_DIR}]] [[${PROJECT_BINARY_DIR}/*/board_features.h]])
  foreach(board \${boards})
    get_filename_component(board \${board} DIRECTORY)
    file(INSTALL \"${PROJECT_BINARY_DIR}/\${board}/afar\" OPTIONAL TYPE PROGRAM
         DESTINATION \"\${CMAKE_INSTALL_PREFIX}/lib/afar/\${board}\")
  endforeach()")
install(DIRECTORY ${generated}/man1 TYPE MAN)
install(FILES ${generated}/afar DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${generated}/_afar DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(FILES examples/count-faults.c examples/print-stacks.c DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)

# Debian has places of its own for these two. Elsewhere, pip installs the Python package.
option(AFAR_DEBIAN "Lay the files out for the Debian package" OFF)
if(NOT AFAR_DEBIAN)
  return()
endif()
install(FILES ${generated}/_afar DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
install(DIRECTORY python/afar DESTINATION lib/python3/dist-packages PATTERN __pycache__ EXCLUDE)

# dpkg-shlibdeps does not see the libraries that are loaded on first use.
pkg_check_modules(CAPSTONE REQUIRED capstone)
string(REGEX MATCH "^[0-9]+" capstone_major ${CAPSTONE_VERSION})
set(loaded_libraries "libarchive13 | libarchive13t64" "libcapstone${capstone_major}"
                     "libcurl4 | libcurl4t64" "libdebuginfod1 | libdebuginfod1t64" libjansson4 libncursesw6 libpfm4 zlib1g)
list(JOIN loaded_libraries ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "binutils-multiarch, python3")
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The afar maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Linux profiler for recording on one machine and looking on another")
set(CPACK_PACKAGE_DESCRIPTION "It takes the commands, flags and files of perf. With libafar and its Python package.")
include(CPack)
