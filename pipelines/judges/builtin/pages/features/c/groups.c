/* Finds equal keys, with a hash table. */
#include "window.h"

Groups group(Scratch *scratch, const uint64_t *keys, int count) {
    int bits = 2;
    while ((1 << bits) < 2 * count)
        bits++;
    /* The table's address is its salt, so that no text can be written to make its keys collide.
     * The groups' numbers do not depend on it. */
    int *slots = ZEROS(scratch, int, 1 << bits); /* A group's number plus one. */
    uint64_t salt = (uintptr_t)slots, *group_keys = EMPTY(scratch, uint64_t, count);
    Groups groups = {EMPTY(scratch, int, count), ZEROS(scratch, int, count), 0};
    for (int n = 0; n < count; n++) {
        int slot = (mix(keys[n], salt) * MIXER) >> (64 - bits);
        while (slots[slot] && group_keys[slots[slot] - 1] != keys[n])
            slot = (slot + 1) & ((1 << bits) - 1);
        if (!slots[slot]) {
            group_keys[groups.count] = keys[n];
            slots[slot] = ++groups.count;
        }
        groups.of[n] = slots[slot] - 1;
        groups.sizes[groups.of[n]]++;
    }
    return groups;
}
