/* Finds equal keys, with a hash table. */
#include "window.h"

Groups group(Scratch *scratch, const uint64_t *keys, int count) {
    int bits = 2;
    while ((1 << bits) < 4 * count)
        bits++;
    /* The table's address is its salt, so that no text can be written to make its keys collide.
     * The groups' numbers do not depend on it. */
    int *slots = ZEROS(scratch, int, 1 << bits); /* A group's number plus one. */
    uint64_t salt = (uintptr_t)slots, *group_keys = EMPTY(scratch, uint64_t, count + 1);
    Groups groups = {EMPTY(scratch, int, count), ZEROS(scratch, int, count), 0};
    /* Whether a key is new cannot be predicted, so no branch asks: an empty slot matches any. */
    for (int n = 0; n < count; n++) {
        int slot = (mix(keys[n], salt) * MIXER) >> (64 - bits);
        group_keys[0] = keys[n];
        while (group_keys[slots[slot]] != keys[n])
            slot = (slot + 1) & ((1 << bits) - 1);
        int is_new = !slots[slot];
        groups.count += is_new;
        int number = slots[slot] += groups.count & -is_new;
        group_keys[number] = keys[n];
        groups.of[n] = number - 1;
        groups.sizes[number - 1]++;
    }
    return groups;
}
