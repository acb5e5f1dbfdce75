#include <hpcm/call_site.h>

__thread const char *hpcm_call_site = nullptr;
