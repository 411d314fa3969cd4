/* kops: tensor kernels for HPC codes.
 *
 * Rules for every operation
 *   Order       Context, outputs, inputs, options. A NULL context is the default one.
 *   Shapes      Inputs broadcast as in NumPy, last axes aligned; an elementwise input broadcasts to
 *               the output's shape. Any strides work: permuted, gapped, negative, and 0 on inputs.
 *               An extent may be 0 or past 2^32. Data needs only its dtype's alignment.
 *   Scalars     A rank-0 host input is a scalar. It is converted straight to the compute type,
 *               never to the other operands' dtype, and may join operands on any device. Every
 *               other operand, outputs too, is an array.
 *   Arithmetic  Work is in int64, wrapping, unless an input is floating or the operation is marked
 *               (F). Floating work is in f32 if the widest floating array is f16, bf16 or f32, and
 *               in f64 if it is f64 or there is none. "Epsilon" is that of this compute type:
 *               2^-23 or 2^-52. A bool input that is not 0 counts as 1.
 *   Stores      One rounding from the compute type to the output's dtype. Floating to integer
 *               rounds ties to even and saturates, and NaN gives 0. Integer to integer wraps.
 *               Anything non-zero, NaN too, is true, and true is stored as 1.
 *   Overlap     The result is as if every input were read before any output is written. Outside
 *               GEMM and reductions, working in place on one view costs no copy. Outputs may not
 *               overlap themselves or each other; only a stride of 0 is sure to be caught.
 *   Errors      A refused call changes no output, and kops_last_error() names the argument and the
 *               cause. Only a CUDA failure can leave outputs half written. The library never
 *               aborts, and prints only under KOPS_VERBOSE.
 *   Devices     All arrays of a call are on one device, kops_copy aside. CUDA work is queued on the
 *               context's stream, and a call waits only if it writes host memory. Descriptors,
 *               options and host data may go when it returns, and anything may be freed or
 *               destroyed while work is queued.
 *   Threads     Any number of threads may call at once, and may share a context while nobody
 *               changes it. Inside an OpenMP region a call runs on its own thread. Host calls
 *               work in a child after fork(), on one thread.
 *   FP state    The caller's flush-to-zero, rounding mode and traps neither affect a result nor
 *               fire, and are as they were on return.
 */
#ifndef KOPS_H
#define KOPS_H

#include "kops/context.h"
#include "kops/elementwise.h"
#include "kops/exact.h"
#include "kops/gemm.h"
#include "kops/global.h"
#include "kops/normalize.h"
#include "kops/reduce.h"
#include "kops/status.h"
#include "kops/tensor.h"
#include "kops/version.h"

#endif
