add_library(hpcm_launcher STATIC
  deadlock_watch.cpp engine.cpp freeze_watch.cpp job.cpp line_merger.cpp local_ranks.cpp options.cpp
  placement.cpp process_group.cpp rendezvous.cpp run.cpp signals.cpp ../device/cpu/cores.cpp
  agent/agent.cpp agent/agent_options.cpp agent/shift.cpp agent/workplace.cpp
  hosts/cargo.cpp hosts/cluster.cpp hosts/dealing.cpp hosts/door.cpp hosts/fleet.cpp
  hosts/harvest.cpp hosts/remote_ranks.cpp
  link/connection.cpp link/incoming_file.cpp link/proof.cpp link/sockets.cpp
  restart/agreement.cpp restart/coordinator.cpp restart/folder_lock.cpp restart/input_replay.cpp
  restart/lease.cpp restart/output_ledger.cpp restart/recovery.cpp restart/store.cpp)
target_link_libraries(hpcm_launcher PUBLIC hpcm_bootstrap hpcm_checkpoint_format
                      PRIVATE hpcm_profiler ${CMAKE_DL_LIBS})

hpcm_add_tool(hpcm-run ../../tools/hpcm-run/main.cpp)
target_link_libraries(hpcm-run PRIVATE hpcm_launcher)
# An engine registers itself, so its files go into the command and not into a library. What else it
# needs of the build, it says in engines/NAME.cmake.
file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS engines/*.cpp)
target_sources(hpcm-run PRIVATE ${engine_sources})
file(GLOB engine_scripts CONFIGURE_DEPENDS engines/*.cmake)
foreach(script IN LISTS engine_scripts)
  include("${script}")
endforeach()
target_compile_definitions(hpcm-run PRIVATE HPCM_RELEASE="${PROJECT_VERSION}")
