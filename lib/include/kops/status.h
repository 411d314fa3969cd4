/* How calls report failure. */
#ifndef KOPS_STATUS_H
#define KOPS_STATUS_H

#ifdef __cplusplus
extern "C" {
#endif

typedef enum kops_status {
    KOPS_OK = 0,
    KOPS_ERR_ARGUMENT, /* NULL, out of range, a malformed or overflowing tensor, a bad formula */
    KOPS_ERR_SHAPE,    /* shapes or axes that do not fit together */
    KOPS_ERR_DTYPE,    /* a dtype that the operation has no meaning for */
    KOPS_ERR_DEVICE,   /* mixed or missing devices, or a device failure */
    KOPS_ERR_MEMORY,
    KOPS_ERR_UNSUPPORTED /* not in this build, or not on this processor */
} kops_status;

/* The calling thread's latest failure, as one line. Never NULL. */
const char *kops_last_error(void);
const char *kops_version(void);

#ifdef __cplusplus
}
#endif
#endif
