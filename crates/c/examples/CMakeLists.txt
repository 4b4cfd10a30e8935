# A project of its own: copy this folder anywhere, and give CMAKE_PREFIX_PATH the place of the install.
cmake_minimum_required(VERSION 3.20)
project(BunchwireExamples LANGUAGES C CXX)

find_package(Bunchwire 0.2 REQUIRED)
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
add_compile_options(-Wall -Wextra -Wpedantic -Werror)

add_executable(client client.cpp)
target_link_libraries(client PRIVATE Bunchwire::shared)

add_executable(server server.c)
target_link_libraries(server PRIVATE Bunchwire::static m)
