cmake_minimum_required(VERSION 4.4)
project(cooling LANGUAGES CXX)

# Installed, or from FetchContent_MakeAvailable(bip).
if(NOT TARGET bip::bip)
  find_package(bip 0.1 REQUIRED)
endif()

add_executable(cooling main.cpp)
target_link_libraries(cooling PRIVATE bip::bip)
