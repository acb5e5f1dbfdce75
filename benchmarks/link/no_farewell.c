/* Preloaded into MPICH's ranks. In MPI_Finalize, MPICH 4.0 waits for its peers to acknowledge the
 * end of each connection, and then stops answering. With a delay, the slower rank waits for ever.
 * Here the connections just end with the process. */
#include <stddef.h>

void *ucp_disconnect_nb(void *endpoint) {
  (void)endpoint;
  return NULL;
}
