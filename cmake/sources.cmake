# How source files become objects. Most of a file's compile time goes on headers and templates that its neighbours need too.

set(common_headers algorithm array cmath expected filesystem functional map memory mutex numbers numeric optional ranges
  span string unordered_map vector fmt/format.h)
list(TRANSFORM common_headers REPLACE ".+" "<\\0>")

# bip_sources(TARGET UNIT LEVEL FILE...): compiles the files at -O<LEVEL>; under BIP_UNITY, as one translation unit.
function(bip_sources target unit level)
  set(sources ${ARGN})
  if(BIP_UNITY)
    list(TRANSFORM ARGN REPLACE ".+" "#include \"\\0\"\n" OUTPUT_VARIABLE includes)
    list(TRANSFORM includes REPLACE "\"${PROJECT_SOURCE_DIR}/" "\"")
    set(sources ${CMAKE_CURRENT_BINARY_DIR}/units/${unit}.cpp)
    string(JOIN "" text ${includes})
    file(CONFIGURE OUTPUT ${sources} CONTENT "${text}" @ONLY)
    # This warning takes an included .cpp file for a header.
    set_property(SOURCE ${sources} PROPERTY COMPILE_FLAGS -Wno-subobject-linkage)
  endif()
  target_sources(${target} PRIVATE ${sources})
  set_property(SOURCE ${sources} PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O${level}>)
endfunction()

# bip_library(NAME [UNIT LEVEL PATTERN]...): a library of every .cpp file below this folder. A file joins the first unit
# whose regular expression matches the start of its path from here. The rest make one unit at -O1.
function(bip_library name)
  add_library(${name} STATIC)
  target_link_libraries(${name} PUBLIC bip_settings)
  if(NOT BIP_UNITY)
    target_precompile_headers(${name} PRIVATE ${common_headers})
  endif()
  file(GLOB_RECURSE left CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  list(FILTER left EXCLUDE REGEX "(^|/)main\\.cpp$")
  set(units ${ARGN} rest 1 .)
  while(units)
    list(POP_FRONT units unit level pattern)
    set(files ${left})
    list(FILTER files INCLUDE REGEX "^(${pattern})")
    list(FILTER left EXCLUDE REGEX "^(${pattern})")
    list(TRANSFORM files PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
    if(NOT BIP_UNITY AND level EQUAL 1)
      set(level 2) # or GCC refuses the precompiled header
    endif()
    if(files)
      bip_sources(${name} ${unit} ${level} ${files})
    endif()
  endwhile()
endfunction()
