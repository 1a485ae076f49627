/* Finds the elements that hold a window's rows, and the words of their labels. */
#include "tree.h"

enum { LABEL_CHARACTERS = 80 };

static Tree find_elements(const Window *window, const Markup *markup) {
    Scratch *scratch = window->scratch;
    Tree tree = {.ancestors = EMPTY(scratch, Ancestors, window->row_count)};
    /* First 1 for each element of the markup that holds a row, then each one's new number. */
    int *numbers = ZEROS(scratch, int, markup->elements);
    numbers[0] = 1;
    for (int n = 0; n < window->row_count; n++) {
        int depth = 0, at = markup->owners[window->rows[n].place];
        for (; at && depth < DEPTH; at = markup->parents[at]) {
            tree.ancestors[n].elements[depth++] = at;
            numbers[at] = 1;
        }
        tree.ancestors[n].depth = depth;
    }
    tree.elements = EMPTY(scratch, Element, LEAST(markup->elements, window->row_count * DEPTH + 1));
    for (int at = 0; at < markup->elements; at++) {
        if (numbers[at])
            tree.elements[tree.count++] = (Element){.source = at, .low = window->row_count};
        numbers[at] = tree.count - 1;
    }
    for (int n = 0; n < tree.count; n++)
        tree.elements[n].parent = numbers[markup->parents[tree.elements[n].source]];
    for (int n = 0; n < window->row_count; n++)
        for (int level = 0; level < tree.ancestors[n].depth; level++) {
            int *at = &tree.ancestors[n].elements[level];
            *at = numbers[*at];
            tree.elements[*at].low = LEAST(tree.elements[*at].low, n);
            tree.elements[*at].high = n + 1;
        }
    tree.elements[0].low = 0;
    tree.elements[0].high = window->row_count;
    return tree;
}

static uint32_t character(Text text, int at) {
    if (at >= text.length)
        return 0;
    return text.character_size == 1   ? ((const uint8_t *)text.data)[at]
           : text.character_size == 2 ? ((const uint16_t *)text.data)[at]
                                      : ((const uint32_t *)text.data)[at];
}

static int heading_level(Text label) {
    uint32_t level = character(label, 1) - '0';
    return character(label, 0) == 'h' && level <= 5 ? level : 0;
}

static bool holds_paragraphs(Text label) {
    static const char *const TAGS[] = {"div", "td", "article", "section", "main"};
    for (int tag = 0; tag < 5; tag++) {
        int at = 0;
        while (TAGS[tag][at] && character(label, at) == (uint32_t)TAGS[tag][at])
            at++;
        if (!TAGS[tag][at] && character(label, at) <= ' ')
            return true;
    }
    return false;
}

/* Digits are all alike to the tokens, so a heading's level is spelled out before its tag. */
static const char *prefix_of(Text label) {
    static const char *const HEADINGS[] = {"", "title", "heading", "subheading", "minor", "minor"};
    return HEADINGS[heading_level(label)];
}

/* Appends the buckets of the label's tag and words to `found`. */
static Label read_label(Scratch *scratch, Text label, Structure *found) {
    size_t used = scratch->used;
    Token *tokens;
    label.length = LEAST(label.length, LABEL_CHARACTERS);
    int count = tokenise_text(scratch, prefix_of(label), label, &tokens);
    if (!count)
        count = tokenise_text(scratch, "x", label, &tokens);
    uint64_t whole = 0;
    found->starts[found->distinct_labels++] = found->words;
    for (int n = 0; n < count; n++) {
        int kind = tokens[n].kind, is_tag = n == 0; /* A tag differs from a class of its name. */
        if (is_tag || kind == LOWER || kind == UPPER || kind == SHOUT) {
            uint64_t hash = mix(tokens[n].hash + is_tag, 7);
            found->grams[found->words++] = bucket(hash, 0);
            whole += hash;
        }
    }
    scratch->used = used;
    return (Label){whole, heading_level(label), holds_paragraphs(label)};
}

Tree read_tree(const Window *window, const Markup *markup, Structure *found) {
    Scratch *scratch = window->scratch;
    Tree tree = find_elements(window, markup);
    uint64_t *keys = EMPTY(scratch, uint64_t, tree.count);
    for (int n = 0; n < tree.count; n++)
        keys[n] = markup->label_keys[tree.elements[n].source];
    Groups labels = group(scratch, keys, tree.count);
    Label *distinct = EMPTY(scratch, Label, labels.count);
    *found = (Structure){
        .elements = tree.count,
        .bounds = EMPTY(scratch, int64_t, 2 * tree.count),
        .labels = EMPTY(scratch, int64_t, tree.count),
        .grams = EMPTY(scratch, int64_t, (size_t)labels.count * LABEL_CHARACTERS),
        .starts = EMPTY(scratch, int64_t, labels.count),
    };
    for (int n = 0; n < tree.count; n++) {
        Element *element = &tree.elements[n];
        int label = found->labels[n] = labels.of[n];
        if (label == found->distinct_labels)
            distinct[label] = read_label(scratch, markup->labels[element->source], found);
        element->label = distinct[label];
        found->bounds[n] = element->low;
        found->bounds[tree.count + n] = element->high;
    }
    return tree;
}
