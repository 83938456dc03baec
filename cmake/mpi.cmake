# leeway-mpi is the program's commands with another main. Nothing else links MPI.
find_package(MPI QUIET COMPONENTS C)
if(MPI_C_FOUND)
  add_executable(leeway-mpi src/interfaces/mpi/main.c)
  target_link_libraries(leeway-mpi PRIVATE leeway-commands MPI::MPI_C)
else()
  message(STATUS "MPI is not found, so leeway-mpi is not built")
endif()
