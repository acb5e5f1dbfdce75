// RUN: hpcm-opt %s --mlir-print-debuginfo=false | hpcm-opt --mlir-print-debuginfo=false | FileCheck %s

// CHECK: hpc.unit "a.cu" device incomplete {
hpc.unit "a.cu" device incomplete {
  // CHECK: hpc.file "a.cu" checksum "00" inactive [3, 9]
  hpc.file "a.cu" checksum "00" inactive [3, 9]
  // CHECK: hpc.global shared @tile "tile" type !hpc.array<f32, 16>
  hpc.global shared @tile "tile" type !hpc.array<f32, 16>

  // CHECK: hpc.kernel @fill(%{{.*}}: !hpc.ptr<ui32>)
  hpc.kernel @fill(%data: !hpc.ptr<ui32>) attributes {source_name = "fill"} {
    // CHECK: %[[I:.*]] = hpc.thread_id x : ui32
    %i = hpc.thread_id x : ui32
    // CHECK: %[[E:.*]] = hpc.subscript %{{.*}}[%[[I]]]
    %e = hpc.subscript %data[%i] : (!hpc.ptr<ui32>, ui32) -> !hpc.ref<ui32>
    // CHECK: hpc.assign volatile %[[E]] "+=" %[[I]]
    %0 = hpc.assign volatile %e "+=" %i : (!hpc.ref<ui32>, ui32) -> !hpc.ref<ui32>
    // CHECK: hpc.assign %[[E]] "++" postfix
    %1 = hpc.assign %e "++" postfix : (!hpc.ref<ui32>) -> ui32
    // CHECK: hpc.thread.__syncthreads() : () -> ()
    hpc.thread.__syncthreads() : () -> ()
  }

  hpc.func @main() attributes {source_name = "main"} {
    // CHECK: %[[WORLD:.*]] = hpc.api_constant("MPI_COMM_WORLD") : si32
    %world = hpc.api_constant("MPI_COMM_WORLD") : si32
    // CHECK: hpc.barrier(%[[WORLD]]) : (si32) -> si32
    %0 = hpc.barrier(%world) : (si32) -> si32
    // CHECK: hpc.constant "text" : !hpc.ref<!hpc.array<si8, 5>>
    %1 = hpc.constant "text" : !hpc.ref<!hpc.array<si8, 5>>
    // CHECK: hpc.loop body_first while {
    hpc.loop body_first while {
      %no = hpc.constant false
      hpc.yield %no : i1
    } do {
      // CHECK: hpc.break
      hpc.break
    }
  }
}
