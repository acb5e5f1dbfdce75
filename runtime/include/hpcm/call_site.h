/* What every generated declaration needs: linkage, and the source line of the call in progress. */
#ifndef HPCM_CALL_SITE_H
#define HPCM_CALL_SITE_H

#ifdef __cplusplus
#define HPCM_BEGIN_C extern "C" {
#define HPCM_END_C }
#define HPCM_DEFAULT(value) = value
#define HPCM_INLINE inline
#else
#define HPCM_BEGIN_C
#define HPCM_END_C
#define HPCM_DEFAULT(value)
#define HPCM_INLINE static __inline__
#endif

#define HPCM_EXPORT __attribute__((visibility("default")))

#define HPCM_QUOTE_(text) #text
#define HPCM_QUOTE(text) HPCM_QUOTE_(text)
#define HPCM_SITE __FILE__ ":" HPCM_QUOTE(__LINE__)

HPCM_BEGIN_C
/* "FILE:LINE" of the call that this thread is in; null for a call through a function pointer. */
extern HPCM_EXPORT __thread const char *hpcm_call_site __attribute__((tls_model("initial-exec")));
HPCM_END_C

#endif
