/* What goes into the reading of a window's features, and what comes out.
 *
 * lines.py describes the fields of `Features` and `Structure`, which it holds as arrays.
 */
#ifndef PURIFY_READING_H
#define PURIFY_READING_H

#include <stdbool.h>

#include "names.h"
#include "scratch.h"

#define AS_ENUM(name) name,
#define AS_FIELD(name) float name;
#define AS_TEXT(name) #name " "

enum { TOKEN_KINDS(AS_ENUM) KINDS };
enum { BUCKET_BITS = 20, SPANS = 3, ENDS = 4, PLANE = 0x10000 };

typedef struct {
    float share_of[KINDS], starts_with[KINDS], ends_with[KINDS];
    LINE_FEATURES(AS_FIELD)
} LineFeatures;

typedef struct {
    MARKUP_FEATURES(AS_FIELD)
} MarkupFeatures;

typedef struct {
    ELEMENT_FEATURES(AS_FIELD)
} ElementFeatures;

enum {
    LINE_FLOATS = sizeof(LineFeatures) / sizeof(float),
    MARKUP_FLOATS = sizeof(MarkupFeatures) / sizeof(float),
    ELEMENT_FLOATS = sizeof(ElementFeatures) / sizeof(float),
};

#define KIND_NAMES TOKEN_KINDS(AS_TEXT)
#define LINE_NAMES LINE_FEATURES(AS_TEXT)
#define MARKUP_NAMES MARKUP_FEATURES(AS_TEXT)
#define ELEMENT_NAMES ELEMENT_FEATURES(AS_TEXT)

/* A Python string's characters, each of 1, 2 or 4 bytes. */
typedef struct {
    const void *data;
    int length, character_size;
} Text;

/* For each code point of the basic plane: its kind, its lower case, and a byte for that. */
typedef struct {
    uint8_t kind[PLANE];
    uint16_t lower[PLANE];
    uint8_t byte[PLANE];
} Alphabet;

/* As in markup.py, cut to the window. Every owner and parent is below `elements`. */
typedef struct {
    Text title;
    int elements;
    const Text *labels;
    const uint64_t *label_keys; /* Equal for equal labels. */
    const int32_t *parents;
    const int32_t *owners, *linked, *pieces, *flags, *code;
} Markup;

typedef struct {
    int elements, distinct_labels, words;
    MarkupFeatures *lines;
    ElementFeatures *numeric;
    int64_t *bounds; /* [2][elements] */
    int64_t *labels, *grams, *starts;
} Structure;

typedef struct {
    int rows, tokens;
    int64_t *places, *words, *starts;
    LineFeatures *numeric;
    int64_t *grams; /* [tokens][2] */
    int64_t *ends;  /* [rows][ENDS] */
    int64_t *spans; /* [2][rows][SPANS] */
    float *line_weights;
    Structure structure; /* It has no elements if there is no markup. */
} Features;

/* Call once, before any other. */
void prepare_features(const Alphabet *alphabet);

/* False if memory ran out. `markup` may be NULL. The arrays of `found` lie in `scratch`. */
bool read_features(
    Scratch *scratch, const Text *lines, int count, const Markup *markup, Features *found);

#endif
