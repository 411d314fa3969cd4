/* The version of these headers. kops_version() gives that of the library. */
#ifndef KOPS_VERSION_H
#define KOPS_VERSION_H

#define KOPS_VERSION_MAJOR 0
#define KOPS_VERSION_MINOR 1
#define KOPS_VERSION_PATCH 0

/* For #if, too. */
#define KOPS_VERSION_AT_LEAST(major, minor, patch)                  \
    (KOPS_VERSION_MAJOR != (major)   ? KOPS_VERSION_MAJOR > (major) \
     : KOPS_VERSION_MINOR != (minor) ? KOPS_VERSION_MINOR > (minor) \
                                     : KOPS_VERSION_PATCH >= (patch))

#endif
