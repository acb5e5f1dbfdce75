find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

add_library(hpcm_checkpoint_state OBJECT)
target_include_directories(hpcm_checkpoint_state SYSTEM PUBLIC "${XXHASH_INCLUDE_DIR}")
target_compile_definitions(hpcm_checkpoint_state PUBLIC XXH_INLINE_ALL)
target_link_libraries(hpcm_checkpoint_state PUBLIC hpcm_common)
target_sources(hpcm_checkpoint_state PRIVATE host_buffers.cpp)

# Programs run with this library, which stands in for some of the C library's functions.
add_library(hpcm_checkpoint_hooks SHARED)
target_link_libraries(hpcm_checkpoint_hooks PRIVATE hpcm_checkpoint_state ${CMAKE_DL_LIBS})

# They are linked against this one, which has its name and lacks those functions. Otherwise every
# program that calls `malloc` would seem to need it.
add_library(hpcm_checkpoint SHARED)
target_link_libraries(hpcm_checkpoint PRIVATE hpcm_checkpoint_state ${CMAKE_DL_LIBS})
set_target_properties(hpcm_checkpoint PROPERTIES NO_SONAME ON)
target_link_options(hpcm_checkpoint PRIVATE LINKER:-soname,libhpcm_checkpoint_hooks.so)
add_dependencies(hpcm_checkpoint hpcm_checkpoint_hooks)
install(TARGETS hpcm_checkpoint hpcm_checkpoint_hooks LIBRARY DESTINATION lib)

# The program's memory
target_sources(hpcm_checkpoint_state PRIVATE api.cpp heap.cpp lifetimes.cpp user_hooks.cpp
  memory/baseline.cpp memory/plan.cpp memory/regions.cpp memory/restore.cpp memory/roots.cpp
  memory/save.cpp memory/survey.cpp memory/symbols.cpp)
target_sources(hpcm_checkpoint_hooks PRIVATE heap_hooks.cpp)

# Agreement, and the format
add_library(hpcm_checkpoint_format STATIC
  format/disk_file.cpp format/encoding.cpp format/manifest.cpp format/part_file.cpp protocol.cpp)
target_include_directories(hpcm_checkpoint_format SYSTEM PRIVATE "${XXHASH_INCLUDE_DIR}")
target_compile_definitions(hpcm_checkpoint_format PRIVATE XXH_INLINE_ALL)
target_link_libraries(hpcm_checkpoint_format PUBLIC hpcm_bootstrap)
target_link_libraries(hpcm_checkpoint_state PUBLIC hpcm_checkpoint_format)
target_sources(hpcm_checkpoint_state PRIVATE
  coordinator_link.cpp folder.cpp launch.cpp progress.cpp standard_input.cpp)

# Files and hidden state
target_sources(hpcm_checkpoint_state PRIVATE handle_keeper.cpp library_keeper.cpp
  files/carried.cpp files/descriptors.cpp files/history.cpp files/journal.cpp
  files/journal_rollback.cpp files/journal_saves.cpp files/journal_set_up.cpp files/keeper.cpp
  files/lease.cpp files/notes.cpp files/open_files.cpp files/paths.cpp files/reopening.cpp
  files/shared_log.cpp files/streams.cpp)
target_sources(hpcm_checkpoint_hooks PRIVATE files/hooks.cpp)
