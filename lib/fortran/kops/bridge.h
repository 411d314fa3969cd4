/* What the module cannot do in Fortran: read descriptors, and keep a message for each thread. */
#ifndef KOPS_FORTRAN_BRIDGE_H
#define KOPS_FORTRAN_BRIDGE_H

enum { KOPS_FORTRAN_MESSAGE_SIZE = 1024 };

/* How a call's C axes relate to the caller's dimensions. */
typedef enum kops_fortran_layout {
    KOPS_FORTRAN_NO_TENSORS,
    KOPS_FORTRAN_REVERSED,
    KOPS_FORTRAN_FACTORS_SWAPPED, /* reversed, but for the rows and columns of a and b */
    KOPS_FORTRAN_ALL_SWAPPED      /* the same for every operand of a product */
} kops_fortran_layout;

/* The calling thread's latest failure. */
const char *kops_fortran_message(void);
void kops_fortran_set_message(const char *text);

/* Takes over kops_last_error(), in the caller's terms. Its axes are those of an input of `rank`. */
void kops_fortran_restate(int rank, kops_fortran_layout layout);

/* Keeps the latest message, to explain the failure of a call that is given the refused view. */
void kops_fortran_blame_view(void);

#endif
