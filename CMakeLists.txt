cmake_minimum_required(VERSION 4.4)
project(bip VERSION 0.1.0 DESCRIPTION "A language for Bayesian inverse problems" LANGUAGES CXX)

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU" OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "bip needs GCC 16 or later, not ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
endif()

option(BIP_PORTABLE "Build for any x86-64 machine, not for this processor and these GCC libraries" OFF)
option(BIP_MPI "Build bip-mpi too, if MPI is found" ${PROJECT_IS_TOP_LEVEL})
option(BIP_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(BIP_UNITY "Compile many files together: faster from nothing, slower after one edit" ON)
option(BIP_KISSFFT "Use KISS FFT (BSD) in place of FFTW (GPL)" OFF)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
elseif(NOT CMAKE_BUILD_TYPE)
  string(APPEND CMAKE_CXX_FLAGS " -O2 -DNDEBUG")
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_FLAGS_SANITIZE
  "-Og -D_GLIBCXX_ASSERTIONS -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all")

find_program(CCACHE ccache)
if(CCACHE)
  # Checkouts share one cache. PCG's headers name __TIME__, in a seed that bip does not use.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=time_macros,pch_defines,include_file_mtime,include_file_ctime
    CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

find_package(Boost 1.74 REQUIRED CONFIG)
find_package(Eigen3 3.4 REQUIRED CONFIG)
find_package(fmt REQUIRED CONFIG)
find_package(nlohmann_json 3 REQUIRED CONFIG)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

# No -ffast-math: NaN and infinity carry meaning here.
add_library(bip_settings INTERFACE)
target_include_directories(bip_settings INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(bip_settings INTERFACE
  -Wall -Wextra -Wno-missing-field-initializers -fno-math-errno -fno-trapping-math -fopenmp-simd
  $<$<NOT:$<BOOL:${BIP_PORTABLE}>>:-march=native>)
target_link_options(bip_settings INTERFACE LINKER:--as-needed)
target_link_libraries(bip_settings INTERFACE fmt::fmt)

# What the code is linked with, gathered from each folder.
add_library(bip_dependencies INTERFACE)
target_link_libraries(bip_dependencies INTERFACE fmt::fmt Threads::Threads)

# A portable build compiles the runtime again for each of these.
set(bip_levels)
if(BIP_PORTABLE AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set(bip_levels x86-64-v3 x86-64-v4)
endif()

include(cmake/sources.cmake)

# Ninja starts the units in this order, so the short ones come last and no core waits at the end.
add_subdirectory(cli)
add_subdirectory(runtime)
add_subdirectory(compiler)
add_subdirectory(grammar)
add_subdirectory(library)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/install.cmake)
endif()

if(BIP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
