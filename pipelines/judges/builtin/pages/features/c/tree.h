/* The elements that hold a window's rows, numbered in the page's order. The first is the body. */
#ifndef PURIFY_TREE_H
#define PURIFY_TREE_H

#include "window.h"

enum { DEPTH = 48 }; /* How many of a line's ancestors count. */

typedef struct {
    int source; /* Its number in the markup. */
    int parent;
    int low, high; /* Its first row, and the end of its rows. */
    uint64_t label_hash;
} Element;

/* A row's ancestors from the inside out, without the body. */
typedef struct {
    int depth;
    int elements[DEPTH];
} Ancestors;

typedef struct {
    int count;
    Element *elements;
    Ancestors *ancestors;
} Tree;

/* Also gives `found` its elements' bounds and labels. */
Tree read_tree(const Window *window, const Markup *markup, Structure *found);

/* From 1 to 5 for the label of such a heading, and otherwise 0. */
int heading_level(Text label);

/* Whether the label's tag is div, td, article, section or main. */
bool holds_paragraphs(Text label);

static inline int ancestor(const Ancestors *ancestors, int level) {
    return level < ancestors->depth ? ancestors->elements[level] : 0;
}

static inline int lines_in(const Element *element) { return element->high - element->low; }

#endif
