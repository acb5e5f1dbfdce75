add_executable(messaging_test
  collective_test.cpp communicator_test.cpp datatype_test.cpp error_test.cpp
  header_test.c main.cpp point_to_point_test.cpp one_sided_test.cpp file_test.cpp
  intercommunicator_test.cpp topology_test.cpp introspection_test.cpp streaming_test.cpp
  broadcast_test.cpp)
target_link_libraries(messaging_test PRIVATE hpcm_ucx GTest::gtest)
target_compile_options(messaging_test PRIVATE -O0)
set_source_files_properties(header_test.c PROPERTIES COMPILE_OPTIONS "-std=gnu89;-pedantic-errors")
add_dependencies(messaging_test hpcm-run)

# The same suite runs on each transport, and with every message eager or none.
function(add_messaging_test ranks transport limit)
  set(name messaging.${ranks}-ranks.${transport}.eager-${limit})
  string(REPLACE default "" limit ${limit})
  add_test(NAME ${name} COMMAND hpcm-run -n ${ranks} -x HPCM_TRANSPORT=${transport}
                                -x HPCM_EAGER_LIMIT=${limit} $<TARGET_FILE:messaging_test> ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 180 FAIL_REGULAR_EXPRESSION "UCX +(WARN|ERROR)")
endfunction()

add_messaging_test(1 auto default --threads)
foreach(transport auto tcp)
  add_messaging_test(2 ${transport} default)
  add_messaging_test(3 ${transport} inf --threads)
  add_messaging_test(5 ${transport} 0 --threads)
  add_messaging_test(8 ${transport} default)
endforeach()
add_messaging_test(11 auto 0)

# Each rank is told the name of a host, so that they share them unevenly and out of order. With
# `auto`, what passes between these hosts takes UCX's own protocols, as on an RDMA network.
function(add_test_on_hosts name program transport)
  add_test(NAME ${name}.on-hosts.${transport}
           COMMAND hpcm-run -n 6 -x HPCM_TRANSPORT=${transport} ${ARGN} sh -c
                   "HPCM_LAUNCHER_HOST=host$((HPCM_RANK * HPCM_RANK % 6)) exec \"$0\""
                   $<TARGET_FILE:${program}>)
  set_tests_properties(${name}.on-hosts.${transport} PROPERTIES TIMEOUT 180
                       FAIL_REGULAR_EXPRESSION "UCX +(WARN|ERROR)")
endfunction()

add_test_on_hosts(messaging messaging_test auto)
add_test_on_hosts(messaging messaging_test tcp)

add_executable(streams_test streams_test.cpp ../../transport/streams.cpp)
target_link_libraries(streams_test PRIVATE hpcm_headers GTest::gtest_main)
add_test(NAME messaging.streams COMMAND streams_test)

# More ranks than an inbox has rings, and than an all-to-all's window.
add_test(NAME messaging.64-ranks
         COMMAND hpcm-run -n 64 $<TARGET_FILE:messaging_test> --gtest_filter=*Uneven*:*Selects*)
set_tests_properties(messaging.64-ranks PROPERTIES TIMEOUT 180)

add_executable(device_buffer_test device_buffer_test.cpp main.cpp)
target_link_libraries(device_buffer_test PRIVATE hpcm_ucx hpcm_cpu GTest::gtest)
add_dependencies(device_buffer_test hpcm-run hpcm_cpu_messages)

function(add_device_buffer_test ranks)
  string(REPLACE ";" "," name "device-buffers.${ranks}-ranks;${ARGN}")
  list(TRANSFORM ARGN PREPEND "-x;HPCM_")
  add_test(NAME ${name}
           COMMAND hpcm-run -n ${ranks} -x HPCM_CPU_STRICT=1 ${ARGN} $<TARGET_FILE:device_buffer_test>)
  set_tests_properties(${name} PROPERTIES TIMEOUT 180 FAIL_REGULAR_EXPRESSION "UCX +(WARN|ERROR)")
endfunction()

add_device_buffer_test(1 DEVICE_PACK=blocks)
add_device_buffer_test(2 DEVICE_REDUCE=device DEVICE_PACK=kernel EAGER_LIMIT=0)
add_device_buffer_test(2 DEVICE_PATH=staged DEVICE_PACK=strided CPU_STRICT=pages)
add_device_buffer_test(2 TRANSPORT=tcp EAGER_LIMIT=inf)
add_device_buffer_test(3 DEVICE_PATH=shared DEVICE_REDUCE=host)
add_device_buffer_test(3 DEVICE_PATH=network)
add_device_buffer_test(3 TRANSPORT=tcp)
add_device_buffer_test(5 DEVICE_PATH=auto)
add_test_on_hosts(device-buffers device_buffer_test tcp -x HPCM_CPU_STRICT=1)
