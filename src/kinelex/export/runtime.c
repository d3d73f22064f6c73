// What Numba's own runtime does for the kernels in Python. Sizes are 64 bits wide, as they are there.

#include <stdint.h>
#include <stdlib.h>

typedef struct Block {
    struct Block *older;
    _Alignas(16) char data[];
} Block;

static Block *newest;

void *NRT_MemInfo_alloc_aligned(int64_t size, int32_t alignment) {
    Block *block = malloc(sizeof(Block) + size);
    if (!block) return NULL;
    block->older = newest;
    newest = block;
    return block->data;
}

// Free every array that the last call made.
void release(void) {
    while (newest) {
        Block *older = newest->older;
        free(newest);
        newest = older;
    }
}

// Numba reshapes only contiguous arrays, so this need only work out the new strides.
int32_t numba_attempt_nocopy_reshape(
    int64_t old_count, const int64_t *old_shape, const int64_t *old_strides,
    int64_t count, const int64_t *shape, int64_t *strides, int64_t stride, int32_t fortran
) {
    for (int64_t axis = count - 1; axis >= 0; axis--) {
        strides[axis] = stride;
        stride *= shape[axis];
    }
    return !fortran;
}
