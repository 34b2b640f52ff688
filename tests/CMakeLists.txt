find_package(Catch2 2.13 REQUIRED CONFIG)
find_package(rapidcheck REQUIRED CONFIG)

# The programs share the support library's precompiled header, so they need its flags.
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)

add_library(bip_test_support STATIC)
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
bip_sources(bip_test_support support g ${support_sources})
target_link_libraries(bip_test_support PUBLIC bip_settings Catch2::Catch2WithMain rapidcheck nlohmann_json::nlohmann_json)
target_compile_options(bip_test_support PUBLIC $<$<CONFIG:Release>:-Og>)
target_precompile_headers(bip_test_support PRIVATE ${common_headers} <catch2/catch.hpp>)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
if(NOT TARGET bip-mpi)
  list(FILTER test_sources EXCLUDE REGEX "^cli/cluster/")
endif()

# One test program for each top folder, and for each of the runtime's: runtime/laws gives runtime_laws_tests.
list(TRANSFORM test_sources REPLACE "^(runtime/[^/]+|[^/]+)/.*" "\\1" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  string(REPLACE "/" "_" target "${folder}_tests")
  set(sources ${test_sources})
  list(FILTER sources INCLUDE REGEX "^${folder}/")
  add_executable(${target})
  # Each file is one test, which its name picks out of the program.
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM stem)
    string(REPLACE "_test.cpp" "" name ${source})
    add_test(NAME ${name} COMMAND ${target} --warn NoTests --filenames-as-tags "[#${stem}]"
      WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
  endforeach()
  list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  bip_sources(${target} ${target} g ${sources})
  target_precompile_headers(${target} REUSE_FROM bip_test_support)
  target_link_libraries(${target} PRIVATE bip_test_support)
  if(folder STREQUAL "grammar")
    target_link_libraries(${target} PRIVATE bip_grammar)
  elseif(NOT folder STREQUAL "library")
    target_link_libraries(${target} PRIVATE bip_runtime Boost::headers)
  endif()
endforeach()

target_link_libraries(cli_tests PRIVATE bip_cli)
target_compile_definitions(cli_tests PRIVATE BIP_PROGRAM="$<TARGET_FILE:bip>")
add_dependencies(cli_tests bip)

if(TARGET bip-mpi)
  add_dependencies(cli_tests bip-mpi)
  target_compile_definitions(cli_tests PRIVATE BIP_MPIEXEC="${MPIEXEC_EXECUTABLE}")
  set_property(TEST cli/cluster/mpi APPEND PROPERTY ENVIRONMENT
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
    OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
    OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_odls_base_sigkill_timeout=0)
endif()

add_test(NAME layers COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/layers)

# The library is tested as users meet it: through bip.hpp alone, and installed.
target_link_libraries(library_tests PRIVATE bip::bip)
add_subdirectory(../library/example example)
add_test(NAME install COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/install ${PROJECT_BINARY_DIR} ${CMAKE_CXX_COMPILER})
