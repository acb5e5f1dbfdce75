// RUN: hpcm-opt %s --split-input-file --verify-diagnostics

%0 = hpc.constant 0 : si32
// expected-error @+1 {{has 2 operands, but MPI_Barrier takes 1}}
%1 = hpc.barrier(%0, %0) : (si32, si32) -> si32

// -----

%0 = hpc.constant 0 : si32
// expected-error @+1 {{operand #0 must be a pointer}}
%1 = hpc.send(%0, %0, %0, %0, %0, %0) : (si32, si32, si32, si32, si32, si32) -> si32

// -----

// expected-error @+1 {{names 'MPI_Send', which is no constant of the API table}}
%0 = hpc.api_constant("MPI_Send") : si32

// -----

hpc.unit "a.c" {
  hpc.func @f() attributes {source_name = "f"} {
    // expected-error @+1 {{calls @g, which is no function of the unit}}
    hpc.call @g() : () -> ()
  }
}

// -----

hpc.unit "a.cu" {
  // expected-error @+1 {{has an unknown CPU form 'fast'}}
  hpc.kernel private @k() attributes {source_name = "k", cpu_form = "fast"}
}
