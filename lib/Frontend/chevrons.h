// Only this file is lexed as CUDA, which makes each chevron one token. The chevrons of the user's
// files are replaced with these macros before Clang reads them.
// clang-format off
#define HPCM_OPEN_LAUNCH <<<
#define HPCM_CLOSE_LAUNCH >>>
// clang-format on
