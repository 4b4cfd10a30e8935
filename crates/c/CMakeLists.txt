# Has cargo build the libraries, and installs them with the header and the CMake and pkg-config files.
cmake_minimum_required(VERSION 3.20)

get_filename_component(workspace "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)
file(STRINGS "${workspace}/Cargo.toml" version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version}")
project(Bunchwire VERSION ${version} DESCRIPTION "Unreal-style game networking for any engine" LANGUAGES C)

if(NOT UNIX)
    message(FATAL_ERROR "This install step is for Unix. Run `cargo build --release -p bunchwire-c`, "
                        "and link what it makes in target/release.")
endif()

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
find_program(CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" REQUIRED)
set(BUNCHWIRE_TARGET_DIR "${workspace}/target" CACHE PATH "Where cargo builds")

if(CMAKE_BUILD_TYPE STREQUAL "Debug")
    set(profile dev)
    set(built "${BUNCHWIRE_TARGET_DIR}/debug")
else()
    set(profile release)
    set(built "${BUNCHWIRE_TARGET_DIR}/release")
endif()
# Cargo optimises across crates only if it is not making a Rust library as well.
add_custom_target(libraries ALL
    COMMAND "${CARGO}" rustc --locked -p bunchwire-c --lib --crate-type staticlib,cdylib
            --profile ${profile} --target-dir "${BUNCHWIRE_TARGET_DIR}"
    WORKING_DIRECTORY "${workspace}"
    USES_TERMINAL VERBATIM)

set(shared "libbunchwire_c${CMAKE_SHARED_LIBRARY_SUFFIX}")
set(static "libbunchwire_c${CMAKE_STATIC_LIBRARY_SUFFIX}")
# What Rust's standard library needs beside the static library.
set(system_libraries pthread m ${CMAKE_DL_LIBS})

set(cmake_dir "${CMAKE_INSTALL_LIBDIR}/cmake/Bunchwire")
configure_package_config_file(package/BunchwireConfig.cmake.in BunchwireConfig.cmake
    INSTALL_DESTINATION "${cmake_dir}"
    PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(BunchwireConfigVersion.cmake COMPATIBILITY AnyNewerVersion)

# Relative to the .pc file, so that `cmake --install --prefix` and moving the folder both work.
file(RELATIVE_PATH pc_to_headers "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
list(JOIN system_libraries " -l" pc_system_libraries)
configure_file(package/bunchwire.pc.in bunchwire.pc @ONLY)

install(FILES include/bunchwire.h TYPE INCLUDE)
install(FILES "${built}/${static}" TYPE LIB)
install(PROGRAMS "${built}/${shared}" TYPE LIB)
install(FILES "${PROJECT_BINARY_DIR}/BunchwireConfig.cmake" "${PROJECT_BINARY_DIR}/BunchwireConfigVersion.cmake"
    DESTINATION "${cmake_dir}")
install(FILES package/bunchwire.supp DESTINATION "${CMAKE_INSTALL_DATADIR}/bunchwire")
install(FILES "${PROJECT_BINARY_DIR}/bunchwire.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
