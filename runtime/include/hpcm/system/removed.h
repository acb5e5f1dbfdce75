/* The MPI-1 names that current libraries have removed or deprecated, on top of those that replaced
 * them. */
#ifndef HPCM_SYSTEM_REMOVED_H
#define HPCM_SYSTEM_REMOVED_H

#include <hpcm/call_site.h>
#include <mpi.h>
#include <stdlib.h>

#undef HPCM_Address
#define HPCM_Address MPI_Get_address
#undef HPCM_Type_hvector
#define HPCM_Type_hvector MPI_Type_create_hvector
#undef HPCM_Type_hindexed
#define HPCM_Type_hindexed MPI_Type_create_hindexed
#undef HPCM_Errhandler_create
#define HPCM_Errhandler_create MPI_Comm_create_errhandler
#undef HPCM_Errhandler_set
#define HPCM_Errhandler_set MPI_Comm_set_errhandler
#undef HPCM_Errhandler_get
#define HPCM_Errhandler_get MPI_Comm_get_errhandler
#undef HPCM_Keyval_create
#define HPCM_Keyval_create MPI_Comm_create_keyval
#undef HPCM_Keyval_free
#define HPCM_Keyval_free MPI_Comm_free_keyval
#undef HPCM_Attr_put
#define HPCM_Attr_put MPI_Comm_set_attr
#undef HPCM_Attr_get
#define HPCM_Attr_get MPI_Comm_get_attr
#undef HPCM_Attr_delete
#define HPCM_Attr_delete MPI_Comm_delete_attr
#undef HPCM_Handler_function
#define HPCM_Handler_function MPI_Comm_errhandler_function
#undef HPCM_Comm_errhandler_fn
#define HPCM_Comm_errhandler_fn MPI_Comm_errhandler_function

/* No library uses these values. They mean something only among the members of a struct type. */
#undef HPCM_LB
#define HPCM_LB ((MPI_Datatype)1)
#undef HPCM_UB
#define HPCM_UB ((MPI_Datatype)2)

#undef HPCM_Type_extent
HPCM_INLINE int HPCM_Type_extent(MPI_Datatype type, MPI_Aint *extent) {
  MPI_Aint lower;
  return MPI_Type_get_extent(type, &lower, extent);
}

#undef HPCM_Type_lb
HPCM_INLINE int HPCM_Type_lb(MPI_Datatype type, MPI_Aint *lower) {
  MPI_Aint extent;
  return MPI_Type_get_extent(type, lower, &extent);
}

#undef HPCM_Type_ub
HPCM_INLINE int HPCM_Type_ub(MPI_Datatype type, MPI_Aint *upper) {
  MPI_Aint lower = 0, extent = 0;
  int code = MPI_Type_get_extent(type, &lower, &extent);
  *upper = lower + extent;
  return code;
}

/* Markers become empty members, and the type is then resized to them. */
#undef HPCM_Type_struct
#define HPCM_Type_struct HPCM_Type_create_struct
#undef HPCM_Type_create_struct
HPCM_INLINE int HPCM_Type_create_struct(int count, const int lengths[], const MPI_Aint places[],
                                        const MPI_Datatype types[], MPI_Datatype *result) {
  int member, code, hasLower = 0, hasUpper = 0;
  MPI_Aint lower = 0, upper = 0, dataLower = 0, dataUpper = 0;
  MPI_Datatype plain, *dataTypes;
  int *dataLengths;
  for (member = 0; member < count; ++member) {
    if (types[member] == HPCM_LB && (!hasLower++ || places[member] < lower))
      lower = places[member];
    if (types[member] == HPCM_UB && (!hasUpper++ || places[member] > upper))
      upper = places[member];
  }
  if (!hasLower && !hasUpper)
    return MPI_Type_create_struct(count, lengths, places, types, result);

  dataTypes = (MPI_Datatype *)malloc(count * (sizeof *dataTypes + sizeof *dataLengths));
  if (!dataTypes) {
    MPI_Comm_call_errhandler(MPI_COMM_WORLD, MPI_ERR_NO_MEM);
    return MPI_ERR_NO_MEM;
  }
  dataLengths = (int *)(dataTypes + count);
  for (member = 0; member < count; ++member) {
    const int isMarker = types[member] == HPCM_LB || types[member] == HPCM_UB;
    dataTypes[member] = isMarker ? MPI_BYTE : types[member];
    dataLengths[member] = isMarker ? 0 : lengths[member];
  }
  code = MPI_Type_create_struct(count, dataLengths, places, dataTypes, &plain);
  free(dataTypes);
  if (code != MPI_SUCCESS)
    return code;
  HPCM_Type_lb(plain, &dataLower);
  HPCM_Type_ub(plain, &dataUpper);
  lower = hasLower ? lower : dataLower;
  code = MPI_Type_create_resized(plain, lower, (hasUpper ? upper : dataUpper) - lower, result);
  MPI_Type_free(&plain);
  return code;
}

#endif
