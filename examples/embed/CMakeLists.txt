# Takes leeway from the git repository LEEWAY_GIT if that is set, and else from where it is installed.
cmake_minimum_required(VERSION 3.21)
project(embed C)

if(LEEWAY_GIT)
  include(FetchContent)
  set(LEEWAY_GIT_TAG main CACHE STRING "The branch, tag or commit of leeway")
  FetchContent_Declare(leeway GIT_REPOSITORY ${LEEWAY_GIT} GIT_TAG ${LEEWAY_GIT_TAG})
  FetchContent_MakeAvailable(leeway)
else()
  find_package(leeway 0.1 REQUIRED COMPONENTS ${LEEWAY_COMPONENTS})
endif()

add_executable(embed main.c)
if("static" IN_LIST LEEWAY_COMPONENTS)
  target_link_libraries(embed PRIVATE leeway::static)
else()
  target_link_libraries(embed PRIVATE leeway::leeway)
endif()
