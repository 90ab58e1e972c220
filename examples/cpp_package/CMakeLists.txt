cmake_minimum_required(VERSION 3.20)
project(birth_death LANGUAGES CXX)

find_package(cytobayes CONFIG REQUIRED)

add_library(colony MODULE colony.cpp)
target_link_libraries(colony PRIVATE cytobayes::headers)
install(TARGETS colony DESTINATION birth_death)
