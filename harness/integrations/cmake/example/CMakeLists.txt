# cmake -B build && cmake --build build && ctest --test-dir build -j8
cmake_minimum_required(VERSION 4.4)
project(accounts LANGUAGES CXX)

find_package(doctest REQUIRED)
find_package(PostgreSQL REQUIRED)
find_package(mayfly REQUIRED)
enable_testing()

add_executable(accounts_test accounts_test.cpp)
target_link_libraries(accounts_test PRIVATE doctest::doctest PostgreSQL::PostgreSQL mayfly::client)

# One server for all of them, and a fresh database for each.
foreach(case IN ITEMS deposit overdraft closing migration replica)
  mayfly_add_test(NAME ${case} COMMAND accounts_test --test-case=${case} FIXTURES schema.sql)
endforeach()
