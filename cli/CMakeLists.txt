find_package(CLI11 REQUIRED CONFIG)
pkg_check_modules(LIBEDIT REQUIRED IMPORTED_TARGET libedit)
find_package(PNG REQUIRED)

bip_library(bip_cli)
target_link_libraries(bip_cli PUBLIC bip_runtime PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json PkgConfig::LIBEDIT PNG::PNG)
target_link_libraries(bip_dependencies INTERFACE PkgConfig::LIBEDIT)

# A portable program is only a `main`, so that the loader can choose the rest.
function(bip_program name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE bip_settings $<IF:$<BOOL:${BIP_PORTABLE}>,bip_library,bip_cli>)
  target_link_options(${name} PRIVATE $<$<BOOL:${BIP_PORTABLE}>:-static-libstdc++>)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endfunction()

bip_program(bip program/main.cpp)

if(BIP_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI 3 COMPONENTS CXX)
endif()
if(MPI_CXX_FOUND)
  bip_program(bip-mpi mpi/main.cpp)
  target_link_libraries(bip-mpi PRIVATE MPI::MPI_CXX)
endif()
