/* The elementary functions, for lanes of f32 or f64; doc/functions.md has their errors and methods.
 *
 * Each gives the same bits on every target, NaN payloads aside, and whatever the other lanes hold.
 * So every multiply-add is fused, and no instruction that only approximates is used. */
#ifndef KOPS_SIMD_MATH_H
#define KOPS_SIMD_MATH_H

#include "simd/algebra.h"
#include "simd/erf.h"
#include "simd/exp.h"
#include "simd/log.h"
#include "simd/pow.h"
#include "simd/sigmoid.h"
#include "simd/trig.h"

#endif
