find_package(Boost 1.74 CONFIG REQUIRED)

add_library(hpcm_ucx SHARED
  attribute.cpp basic_datatypes.cpp buffer.cpp buffered_send.cpp communicator.cpp datatype.cpp
  error.cpp error_handler.cpp group.cpp mailbox.cpp process.cpp progress.cpp reduction.cpp
  request.cpp settings.cpp task.cpp transfer.cpp
  in_flight.cpp
  buffering.cpp flow_control.cpp note.cpp recalls.cpp stall_report.cpp stall_watch.cpp threads.cpp
  api/attributes.cpp api/cartesian.cpp api/communicators.cpp api/completion.cpp api/datatypes.cpp
  api/envelope.cpp api/environment.cpp api/errors.cpp api/groups.cpp api/info.cpp api/movement.cpp
  api/point_to_point.cpp api/probe.cpp api/reductions.cpp api/removed.cpp
  collective/allgather.cpp collective/alltoall.cpp collective/broadcast.cpp collective/gather.cpp
  collective/halving.cpp collective/pipeline.cpp collective/reduce.cpp
  collective/reduction_tree.cpp collective/scan.cpp
  one_sided/server.cpp one_sided/window_memory.cpp
  one_sided/window.cpp api/windows.cpp api/window_epochs.cpp api/window_access.cpp io/view.cpp
  io/file.cpp api/files.cpp api/file_access.cpp derivation.cpp collective/exchange.cpp
  collective/across.cpp api/graphs.cpp api/neighbourhood.cpp api/array_types.cpp api/decoding.cpp
  api/packing.cpp external32.cpp device/paths.cpp device/pieces.cpp device/side.cpp
  background.cpp bundles.cpp deferred/collectives.cpp deferred/deferred_call.cpp
  deferred/point_to_point.cpp deferred/waits.cpp unstaged.cpp)
target_link_libraries(hpcm_ucx PUBLIC hpcm_common
                               PRIVATE hpcm_bootstrap hpcm_transport Boost::headers)
target_compile_definitions(hpcm_ucx PRIVATE HPCM_NO_CALL_SITES HPCM_RELEASE="${PROJECT_VERSION}")
# Without contraction, the vector and scalar parts of a reduction's loop round alike.
target_compile_options(hpcm_ucx PRIVATE -fopenmp-simd -ffp-contract=off
                                        $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)
set_target_properties(hpcm_ucx PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
install(TARGETS hpcm_ucx LIBRARY DESTINATION lib)
target_sources(hpcm_ucx PRIVATE link_check.cpp)
target_sources(hpcm_ucx PRIVATE saved/keeper.cpp saved/objects.cpp)
