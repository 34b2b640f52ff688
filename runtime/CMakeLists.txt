add_library(bip_runtime_needs INTERFACE)
target_link_libraries(bip_runtime_needs INTERFACE Boost::headers Eigen3::Eigen nlohmann_json::nlohmann_json)

if(BIP_KISSFFT)
  find_path(KISSFFT_FOLDER kissfft.hh PATH_SUFFIXES kissfft REQUIRED)
  target_include_directories(bip_runtime_needs SYSTEM INTERFACE ${KISSFFT_FOLDER})
  target_compile_definitions(bip_runtime_needs INTERFACE BIP_KISSFFT)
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
target_include_directories(bip_runtime_needs SYSTEM INTERFACE ${curl_INCLUDE_DIRS})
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

# What `bip --version` says.
set_property(DIRECTORY APPEND PROPERTY COMPILE_DEFINITIONS BIP_VERSION="${PROJECT_VERSION}" BIP_FFT="${fft}"
  BIP_PROCESSOR="$<IF:$<BOOL:${BIP_PORTABLE}>,any ${CMAKE_SYSTEM_PROCESSOR} processor,the processor that compiled it>")

# -O3 for the samplers' inner loops, -O2 for the loops around them, and -O1 for code that runs once for a model.
set(once_for_a_model plan/ problem cluster/ program/plane_
  "fields/(formula_breaks|graded_norms|norms|poles|seam|slopes|smoothness_norms|supremum|switches|trace)[.]"
  "fields/plane/(bases|computed|leftovers|norms|plane|quadrants|source|transects|transforms)[.]"
  "equations/(umbridge|http|externals)"
  "run/(folder|netcdf_|posterior_file|text_files|earlier_run|saved_run|plots_file|version)")
list(JOIN once_for_a_model "|" once_for_a_model)

function(bip_runtime_library name)
  bip_library(${name}
    set_up 1 "${once_for_a_model}"
    runs 2 "run/|sketch/|ask/|studies/|data/|program/(.*_numerics|discret|host|point_kernel)"
    kernels 3 kernels/
    operators 3 operators/
    models 3 .)
  target_compile_options(${name} PRIVATE ${ARGN})
  bip_sources(${name} indexes 2 ${indexes})
  target_link_libraries(${name} PUBLIC bip_compiler Threads::Threads PRIVATE bip_runtime_needs)
endfunction()

bip_runtime_library(bip_runtime)
foreach(level IN LISTS bip_levels)
  bip_runtime_library(bip_runtime_${level} -march=${level})
endforeach()
