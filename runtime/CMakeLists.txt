add_library(bip_runtime_needs INTERFACE)
target_link_libraries(bip_runtime_needs INTERFACE Boost::headers Eigen3::Eigen nlohmann_json::nlohmann_json)

if(BIP_KISSFFT)
  find_path(KISSFFT_FOLDER kissfft.hh PATH_SUFFIXES kissfft REQUIRED)
  set_source_files_properties(operators/fft.cpp PROPERTIES
    COMPILE_DEFINITIONS BIP_KISSFFT INCLUDE_DIRECTORIES ${KISSFFT_FOLDER})
  set(fft "KISS FFT")
else()
  pkg_check_modules(fftw REQUIRED IMPORTED_TARGET fftw3)
  target_link_libraries(bip_runtime_needs INTERFACE PkgConfig::fftw)
  set(fft "FFTW ${fftw_VERSION}")
endif()

pkg_check_modules(netcdf REQUIRED IMPORTED_TARGET netcdf)
pkg_search_module(hdf5 REQUIRED IMPORTED_TARGET hdf5-serial hdf5)
target_link_libraries(bip_runtime_needs INTERFACE PkgConfig::netcdf PkgConfig::hdf5)

find_package(PNG REQUIRED)
find_package(TIFF 4.5 REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(archives REQUIRED matio libzip)
target_include_directories(bip_runtime_needs SYSTEM INTERFACE ${archives_matio_INCLUDEDIR} ${archives_libzip_INCLUDEDIR})
target_link_libraries(bip_runtime_needs INTERFACE PNG::PNG TIFF::TIFF ZLIB::ZLIB ${archives_LINK_LIBRARIES})

pkg_check_modules(curl REQUIRED libcurl>=7.78)
set_source_files_properties(equations/http.cpp PROPERTIES INCLUDE_DIRECTORIES "${curl_INCLUDE_DIRS}")
target_link_libraries(bip_runtime_needs INTERFACE ${curl_LINK_LIBRARIES})
target_link_libraries(bip_dependencies INTERFACE bip_runtime_needs)

# Each file NAME_KIND.cpp below FOLDER defines `std::vector<TYPE> NAME_KIND()`. This writes `all_KIND()`, which joins them, so
# that a new file needs no other edit.
function(bip_index folder kind type header)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${folder}/*_${kind}.cpp)
  set(text "#include \"runtime/${folder}/${header}\"\n\nnamespace bip {\n\n")
  foreach(file IN LISTS files)
    cmake_path(GET file STEM name)
    string(APPEND text "std::vector<${type}> ${name}();\n")
    string(APPEND calls "    all.append_range(${name}());\n")
  endforeach()
  string(APPEND text "\nstd::vector<${type}> all_${kind}() {\n    std::vector<${type}> all;\n${calls}    return all;\n}\n\n}\n")
  file(CONFIGURE OUTPUT ${kind}_index.cpp CONTENT "${text}")
  set(indexes ${indexes} ${CMAKE_CURRENT_BINARY_DIR}/${kind}_index.cpp PARENT_SCOPE)
endfunction()

bip_index(laws laws LawFamily families.hpp)
bip_index(program numerics Numerics numerics.hpp)

function(bip_runtime_library name)
  bip_library(${name})
  target_sources(${name} PRIVATE ${indexes})
  target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-O3> ${ARGN})
  target_link_libraries(${name} PUBLIC bip_compiler Threads::Threads PRIVATE bip_runtime_needs)
endfunction()

bip_runtime_library(bip_runtime)
foreach(level IN LISTS bip_levels)
  bip_runtime_library(bip_runtime_${level} -march=${level})
endforeach()

# Code that runs once for a model builds in half the time at -O1.
file(GLOB once CONFIGURE_DEPENDS problem.cpp cluster/*.cpp plan/*.cpp program/*_numerics.cpp program/discret*.cpp program/host.cpp
  program/point_kernel.cpp program/plane_differences.cpp fields/plane/bases.cpp fields/plane/computed.cpp fields/plane/norms.cpp
  fields/plane/plane.cpp fields/plane/quadrants.cpp fields/plane/source.cpp fields/plane/transforms.cpp
  equations/rate_compiler.cpp equations/umbridge.cpp run/folder.cpp run/netcdf_*.cpp run/posterior_file.cpp run/text_files.cpp)
set_source_files_properties(${once} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1> SKIP_PRECOMPILE_HEADERS ON)

set_property(SOURCE run/version.cpp PROPERTY COMPILE_DEFINITIONS BIP_VERSION="${PROJECT_VERSION}" BIP_FFT="${fft}"
  BIP_PROCESSOR="$<IF:$<BOOL:${BIP_PORTABLE}>,any ${CMAKE_SYSTEM_PROCESSOR} processor,the processor that compiled it>")
