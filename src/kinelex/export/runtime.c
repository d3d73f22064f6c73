// What Numba's own runtime does for the kernels in Python, where sizes are 64 bits wide too; and a help for loading.

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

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

// Turn 16-bit steps, which lie in the second half of the weights' own room, into those weights.
void widen(float *weights, int32_t count, double step) {
    const char *steps = (char *)weights + count * sizeof(int16_t);
    for (int32_t index = 0; index < count; index++) {
        int16_t number;
        memcpy(&number, steps + index * sizeof number, sizeof number);
        weights[index] = number * step;
    }
}
