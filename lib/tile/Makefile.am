# Tiles, and the host's elementwise driver.

libkops_a_SOURCES += \
	lib/tile/kernels.h lib/tile/transfer.c lib/tile/runs.h lib/tile/transpose.h \
	lib/tile/map.h lib/tile/map.c lib/tile/map_tiling.c lib/tile/map_row.c \
	lib/tile/copy.h lib/tile/copy.c \
	lib/tile/box.h lib/tile/box.c lib/tile/tiling.h lib/tile/tiling.c

kernel_sources += lib/tile/convert_kernels.c lib/tile/move_kernels.c
