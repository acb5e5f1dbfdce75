add_library(hpcm_launcher STATIC
  deadlock_watch.cpp engine.cpp
  freeze_watch.cpp line_merger.cpp local_job.cpp local_run.cpp options.cpp
  placement.cpp process_group.cpp rendezvous.cpp signals.cpp ../device/cpu/cores.cpp
  restart/agreement.cpp restart/coordinator.cpp restart/folder_lock.cpp restart/input_replay.cpp
  restart/output_ledger.cpp restart/recovery.cpp restart/store.cpp)
target_link_libraries(hpcm_launcher PUBLIC hpcm_bootstrap hpcm_checkpoint_format PRIVATE hpcm_profiler)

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
