/* It counts on cuda.h to declare atof and uint32_t. */
#include <cuda.h>
#include "state.h"

void set_scale(const char *text)
{
    uint32_t twice = 2;
    scale = twice * atof(text);
}
