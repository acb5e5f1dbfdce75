add_library(hpcm_launcher STATIC
  deadlock_watch.cpp freeze_watch.cpp line_merger.cpp local_job.cpp local_run.cpp options.cpp
  placement.cpp process_group.cpp rendezvous.cpp signals.cpp ../device/cpu/cores.cpp
  restart/agreement.cpp restart/coordinator.cpp restart/folder_lock.cpp restart/input_replay.cpp
  restart/output_ledger.cpp restart/recovery.cpp restart/store.cpp)
target_link_libraries(hpcm_launcher PUBLIC hpcm_bootstrap hpcm_checkpoint_format PRIVATE hpcm_profiler)

hpcm_add_tool(hpcm-run ../../tools/hpcm-run/main.cpp)
target_link_libraries(hpcm-run PRIVATE hpcm_launcher)
target_compile_definitions(hpcm-run PRIVATE HPCM_RELEASE="${PROJECT_VERSION}")
