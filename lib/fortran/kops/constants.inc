! The headers' enumerators and constants. A RAW_ one is for the module's own use.

integer, parameter, public :: &
    KOPS_VERSION_MAJOR = 0, KOPS_VERSION_MINOR = 1, KOPS_VERSION_PATCH = 0

! kops_status
integer, parameter, public :: &
    KOPS_OK = 0, KOPS_ERR_ARGUMENT = 1, KOPS_ERR_SHAPE = 2, KOPS_ERR_DTYPE = 3, &
    KOPS_ERR_DEVICE = 4, KOPS_ERR_MEMORY = 5, KOPS_ERR_UNSUPPORTED = 6

! kops_dtype
integer, parameter, public :: &
    KOPS_BOOL = 1, KOPS_U8 = 2, KOPS_I8 = 3, KOPS_U16 = 4, KOPS_I16 = 5, KOPS_I32 = 6, &
    KOPS_I64 = 7, KOPS_F16 = 8, KOPS_BF16 = 9, KOPS_F32 = 10, KOPS_F64 = 11

! kops_math
integer, parameter, public :: &
    KOPS_MATH_DEFAULT = 0, KOPS_MATH_REPRODUCIBLE = 1, KOPS_MATH_FAST = 2, KOPS_MATH_BF16 = 3

! kops_op
integer, parameter, public :: &
    KOPS_OP_NONE = 0, KOPS_OP_NEG = 100, KOPS_OP_ABS = 101, KOPS_OP_SIGN = 102, &
    KOPS_OP_SQUARE = 103, KOPS_OP_RELU = 104, KOPS_OP_FLOOR = 105, KOPS_OP_CEIL = 106, &
    KOPS_OP_TRUNC = 107, KOPS_OP_RINT = 108, KOPS_OP_ISNAN = 109, KOPS_OP_ISFINITE = 110, &
    KOPS_OP_NOT = 111, KOPS_OP_BIT_NOT = 112, KOPS_OP_RECIPROCAL = 150, KOPS_OP_SQRT = 151, &
    KOPS_OP_RSQRT = 152, KOPS_OP_EXP = 153, KOPS_OP_EXPM1 = 154, KOPS_OP_LOG = 155, &
    KOPS_OP_LOG1P = 156, KOPS_OP_SIN = 157, KOPS_OP_COS = 158, KOPS_OP_TANH = 159, &
    KOPS_OP_ERF = 160, KOPS_OP_SIGMOID = 161, KOPS_OP_SILU = 162, KOPS_OP_GELU = 163, &
    KOPS_OP_GELU_TANH = 164, KOPS_OP_ADD = 200, KOPS_OP_SUB = 201, KOPS_OP_MUL = 202, &
    KOPS_OP_FLOOR_DIV = 203, KOPS_OP_MOD = 204, KOPS_OP_MINIMUM = 205, KOPS_OP_MAXIMUM = 206, &
    KOPS_OP_EQ = 207, KOPS_OP_NE = 208, KOPS_OP_LT = 209, KOPS_OP_LE = 210, KOPS_OP_GT = 211, &
    KOPS_OP_GE = 212, KOPS_OP_AND = 213, KOPS_OP_OR = 214, KOPS_OP_BIT_AND = 215, &
    KOPS_OP_BIT_OR = 216, KOPS_OP_BIT_XOR = 217, KOPS_OP_SHIFT_LEFT = 218, &
    KOPS_OP_SHIFT_RIGHT = 219, KOPS_OP_DIV = 250, KOPS_OP_POW = 251, KOPS_OP_ATAN2 = 252, &
    KOPS_OP_HYPOT = 253, KOPS_OP_FMIN = 254, KOPS_OP_FMAX = 255, KOPS_OP_FMA = 300, &
    KOPS_OP_WHERE = 301, KOPS_OP_CLAMP = 302, KOPS_OP_LERP = 350

! kops_reduction
integer, parameter, public :: &
    KOPS_SUM = 400, KOPS_PROD = 401, KOPS_MIN = 402, KOPS_MAX = 403, KOPS_ARGMIN = 404, &
    KOPS_ARGMAX = 405, KOPS_ANY = 406, KOPS_ALL = 407, KOPS_COUNT_NONZERO = 408, &
    KOPS_NORM1 = 409, KOPS_NORM_INF = 410, KOPS_NANSUM = 411, KOPS_NANMIN = 412, &
    KOPS_NANMAX = 413, KOPS_MEAN = 450, KOPS_NORM2 = 451, KOPS_LOGSUMEXP = 452, &
    KOPS_NANMEAN = 453

! kops_merge
integer, parameter, public :: &
    KOPS_MERGE_ADD = 0, KOPS_MERGE_LEAST_PAIR = 1

integer, parameter, public :: KOPS_MAX_DIMS = 12, KOPS_HOST = 0, KOPS_EXACT_WORDS = 160
integer, parameter :: RAW_FIRST_GPU = 256

! The dim argument stands for these,
integer(c_int64_t), parameter :: &
    RAW_NO_AXES = 4294967296_c_int64_t, RAW_ALL_AXES = 8589934591_c_int64_t
! and BLAS's letters for these. Without letter case, KOPS_ROW_MAJOR is the name of a view.
integer(c_int), parameter :: RAW_ROW_MAJOR = 101, RAW_COL_MAJOR = 102, &
    RAW_NO_TRANS = 111, RAW_TRANS = 112, RAW_CONJ_TRANS = 113

! The default of the layer, RMS and group norms, as in PyTorch's layer norm.
real(c_double), parameter :: LAYER_EPSILON = 1d-5
