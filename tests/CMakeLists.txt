find_package(Catch2 2.13 REQUIRED CONFIG)
find_package(rapidcheck REQUIRED CONFIG)

# The programs share the support library's precompiled header, so they need its flags.
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)

add_library(bip_test_support STATIC)
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
list(FILTER support_sources EXCLUDE REGEX "/main\\.cpp$")
bip_sources(bip_test_support support 1 ${support_sources})
target_sources(bip_test_support PRIVATE support/main.cpp)
target_link_libraries(bip_test_support PUBLIC bip_settings Catch2::Catch2 rapidcheck nlohmann_json::nlohmann_json)
target_compile_options(bip_test_support PUBLIC $<$<CONFIG:Release>:-O1>)
target_precompile_headers(bip_test_support PRIVATE ${common_headers} <catch2/catch.hpp>)
set_source_files_properties(support/main.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)

# One test program for each folder of tests: runtime/laws gives runtime_laws_tests.
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
if(NOT TARGET bip-mpi)
  list(FILTER test_sources EXCLUDE REGEX "^cli/cluster/")
endif()
list(TRANSFORM test_sources REPLACE "/[^/]*$" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  string(REPLACE "/" "_" target "${folder}_tests")
  add_executable(${target})
  file(GLOB sources ${folder}/*_test.cpp)
  bip_sources(${target} ${target} 1 ${sources})
  target_precompile_headers(${target} REUSE_FROM bip_test_support)
  target_link_libraries(${target} PRIVATE bip_test_support)
  if(folder STREQUAL "grammar")
    target_link_libraries(${target} PRIVATE bip_grammar)
  elseif(NOT folder STREQUAL "library")
    target_link_libraries(${target} PRIVATE bip_runtime Boost::headers)
  endif()
  if(folder MATCHES "^cli(/|$)")
    target_link_libraries(${target} PRIVATE bip_cli)
    target_compile_definitions(${target} PRIVATE BIP_PROGRAM="$<TARGET_FILE:bip>")
    add_dependencies(${target} bip)
  endif()
  add_test(NAME ${folder} COMMAND ${target} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${folder} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
endforeach()

if(TARGET bip-mpi)
  add_dependencies(cli_cluster_tests bip-mpi)
  target_compile_definitions(cli_cluster_tests PRIVATE BIP_MPIEXEC="${MPIEXEC_EXECUTABLE}")
  set_property(TEST cli/cluster APPEND PROPERTY ENVIRONMENT
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
    OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader)
endif()

add_test(NAME layers COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/layers)

# The library is tested as users meet it: through bip.hpp alone, and installed.
target_link_libraries(library_tests PRIVATE bip::bip)
add_subdirectory(../library/example example)
add_test(NAME install COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/install ${PROJECT_BINARY_DIR} ${CMAKE_CXX_COMPILER})
