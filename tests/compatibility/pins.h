/* Pins of the public interface, which compile only while it is as they say. A release may add pins.
 * To change one breaks programs that were written against an earlier release. */
#ifndef TESTS_COMPATIBILITY_PINS_H
#define TESTS_COMPATIBILITY_PINS_H

#include <kops.h>
#include <kops/dltensor.h>

#if __has_include(<dlpack/dlpack.h>)
#include <kops_dlpack.h>
#endif
#ifdef WITH_MPI
#include <kops_mpi.h>
#endif

#define VALUE(name, value) _Static_assert((name) == (value), #name " has changed")
#define SIZE(name, bytes) VALUE(sizeof(name), bytes)
#define TYPE(name, type) VALUE(__builtin_types_compatible_p(__typeof__(name), type), 1)
#define OPAQUE(name) TYPE(name *, struct name *)
#define FIELD(name, field, offset, type)  \
    VALUE(offsetof(name, field), offset); \
    TYPE(((name *)0)->field, type)

/* The library defines each FUNCTION, and a header each INLINE one. */
#define FUNCTION(name, result, ...) TYPE(name, result(__VA_ARGS__))
#define INLINE FUNCTION

#endif
